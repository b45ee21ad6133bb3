#include "look_cache.hpp"

#include <bit>
#include <numeric>

namespace gimbal::link {

render::Mesh creased(const render::Mesh& mesh, float angle) {
  constexpr std::size_t most_faces_smoothed = 64;  // At one point. More than that stay flat, to bound the work.
  const std::size_t count = (mesh.indices.empty() ? mesh.positions.size() : mesh.indices.size()) / 3 * 3;
  const auto vertex = [&](std::size_t corner) { return mesh.indices.empty() ? corner : mesh.indices[corner]; };
  const auto at = [&](std::size_t corner) { return mesh.positions[vertex(corner)]; };
  const auto place = [&](std::size_t corner) {
    return std::bit_cast<std::array<std::uint32_t, 3>>(at(corner) + Vec3{});
  };

  std::vector<Vec3> areas(count / 3);
  for (std::size_t i = 0; i < count; i += 3) areas[i / 3] = cross(at(i + 1) - at(i), at(i + 2) - at(i));
  std::vector<std::uint32_t> corners(count);
  std::iota(corners.begin(), corners.end(), 0U);
  std::ranges::stable_sort(corners, {}, place);

  render::Mesh result;
  result.indices.resize(count);
  const float least_cosine = std::cos(angle);
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && place(corners[end]) == place(corners[first])) ++end;
    const auto meeting = std::span(corners).subspan(first, end - first);
    const bool crowded = meeting.size() > most_faces_smoothed;
    const std::size_t first_made = result.positions.size();
    for (const std::uint32_t& corner : meeting) {
      const Vec3 own = normalize(areas[corner / 3]);
      Vec3 sum;
      for (const std::uint32_t other : crowded ? std::span<const std::uint32_t>(&corner, 1) : meeting)
        if (dot(own, normalize(areas[other / 3])) >= least_cosine) sum += areas[other / 3];
      const Vec3 normal = sum == Vec3{} ? Vec3{0, 1, 0} : normalize(sum);
      const auto same = [&](std::size_t made) {
        return result.normals[made] == normal && (mesh.uvs.empty() || result.uvs[made] == mesh.uvs[vertex(corner)]);
      };
      std::size_t index = crowded ? result.positions.size() : first_made;
      while (index < result.positions.size() && !same(index)) ++index;
      result.indices[corner] = static_cast<std::uint32_t>(index);
      if (index < result.positions.size()) continue;
      result.positions.push_back(at(corner));
      result.normals.push_back(normal);
      if (!mesh.uvs.empty()) result.uvs.push_back(mesh.uvs[vertex(corner)]);
    }
  }
  return result;
}

}  // namespace gimbal::link

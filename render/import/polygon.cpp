#include "polygon.hpp"

#include <numeric>

#include "checks.hpp"

namespace gimbal::render::detail {

Vec3 area_normal(std::span<const Vec3> polygon) {
  Vec3 sum;
  for (std::size_t i = 2; i < polygon.size(); ++i) sum += cross(polygon[i - 1] - polygon[0], polygon[i] - polygon[0]);
  return sum;
}

// Cuts off one corner after another whose triangle holds no corner that turns inwards.
void triangulate(std::span<const Vec3> polygon, std::vector<std::uint32_t>& corners) {
  constexpr std::size_t most_concave_corners = 10'000;
  const Vec3 up = normalize(area_normal(polygon));
  const auto turn = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return dot(cross(polygon[b] - polygon[a], polygon[c] - polygon[a]), up);
  };
  const auto count = static_cast<std::uint32_t>(polygon.size());
  std::vector<std::uint32_t> inward;
  for (std::uint32_t i = 0; i < count && count > 3; ++i)
    if (turn((i + count - 1) % count, i, (i + 1) % count) < 0) inward.push_back(i);

  corners.clear();
  if (inward.empty()) {
    for (std::uint32_t i = 2; i < count; ++i) corners.insert(corners.end(), {0, i - 1, i});
    return;
  }
  require(count <= most_concave_corners, "a concave face has {} corners; the limit is {}", count, most_concave_corners);

  std::vector<std::uint32_t> left(count);
  std::iota(left.begin(), left.end(), 0);
  bool tangled = false;  // An outline that crosses itself may have no such corner. Then any will do.
  for (std::size_t at = 0, misses = 0; left.size() > 2; at = (at + 1) % left.size()) {
    const std::uint32_t a = left[(at + left.size() - 1) % left.size()], b = left[at], c = left[(at + 1) % left.size()];
    const auto is_inside = [&](std::uint32_t i) {
      const bool is_corner = polygon[i] == polygon[a] || polygon[i] == polygon[b] || polygon[i] == polygon[c];
      return !is_corner && turn(a, b, i) >= 0 && turn(b, c, i) >= 0 && turn(c, a, i) >= 0;
    };
    tangled = tangled || misses++ > left.size();
    if (!tangled && (turn(a, b, c) < 0 || std::ranges::any_of(inward, is_inside))) continue;

    corners.insert(corners.end(), {a, b, c});
    left.erase(left.begin() + static_cast<std::ptrdiff_t>(at));
    std::erase(inward, b);
    misses = 0;
  }
}

}  // namespace gimbal::render::detail

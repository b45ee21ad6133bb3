#pragma once

#include <gimbal/hal/math.hpp>

#include <algorithm>
#include <map>
#include <span>
#include <vector>

// References for meshes of triangles, which share nothing with the solvers.
namespace gimbal::particles::fixtures {

inline double enclosed_volume(std::span<const Vec3> at, std::span<const std::uint32_t> corners) {
  double sum = 0;
  for (std::size_t i = 0; i < corners.size(); i += 3)
    sum += dot(cross(at[corners[i]], at[corners[i + 1]]), at[corners[i + 2]]);
  return sum / 6;
}

/// The sides that are not run along exactly once in each direction.
inline std::size_t open_sides(std::span<const std::uint32_t> corners) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, int> uses;
  for (std::size_t i = 0; i < corners.size(); ++i) ++uses[{corners[i], corners[i % 3 == 2 ? i - 2 : i + 1]}];
  return std::ranges::count_if(uses, [&](const auto& side) {
    return side.second != 1 || !uses.contains({side.first.second, side.first.first});
  });
}

/// Whether a volume is positive, negative or zero, with no rounding. The points lie on a grid of 2^-18 m, about four
/// micrometres, within 4 m of each other, so the determinant fits 64 bits.
using GridPoint = std::array<std::int64_t, 3>;
inline int orientation(const GridPoint& a, const GridPoint& b, const GridPoint& c, const GridPoint& d) {
  std::int64_t sum = 0;
  for (std::size_t x = 0; x < 3; ++x) {
    const std::size_t y = (x + 1) % 3;
    const std::size_t z = (x + 2) % 3;
    sum += (d[x] - a[x]) * ((b[y] - a[y]) * (c[z] - a[z]) - (b[z] - a[z]) * (c[y] - a[y]));
  }
  return sum > 0 ? 1 : sum < 0 ? -1 : 0;
}

/// How often a side passes through a triangle that shares no vertex with it. Two triangles that cross have such a side.
inline std::size_t crossings(std::span<const Vec3> positions, std::span<const std::uint32_t> corners) {
  std::vector<GridPoint> at;
  for (const Vec3 p : positions)
    at.push_back({std::llround(p.x * 0x1p18), std::llround(p.y * 0x1p18), std::llround(p.z * 0x1p18)});
  const auto piercings = [&](std::size_t sides, std::size_t face) {
    const auto triangle = corners.subspan(face, 3);
    const GridPoint &a = at[triangle[0]], &b = at[triangle[1]], &c = at[triangle[2]];
    std::size_t count = 0;
    for (std::size_t k = 0; k < 3; ++k) {
      const std::uint32_t from = corners[sides + k], to = corners[sides + (k + 1) % 3];
      if (std::ranges::count(triangle, from) + std::ranges::count(triangle, to) > 0) continue;
      const GridPoint &p = at[from], &q = at[to];
      if (orientation(a, b, c, p) * orientation(a, b, c, q) >= 0) continue;
      const std::array turns{orientation(p, q, a, b), orientation(p, q, b, c), orientation(p, q, c, a)};
      count += std::ranges::min(turns) * std::ranges::max(turns) >= 0 ? 1 : 0;
    }
    return count;
  };

  // A sweep along x.
  std::vector<std::pair<Bounds, std::size_t>> boxes(corners.size() / 3);
  for (std::size_t i = 0; i < corners.size(); ++i) {
    boxes[i / 3].first.add(positions[corners[i]]);
    boxes[i / 3].second = i / 3 * 3;
  }
  std::ranges::sort(boxes, {}, [](const auto& box) { return box.first.lower.x; });
  std::size_t count = 0;
  for (std::size_t i = 0; i < boxes.size(); ++i)
    for (std::size_t j = i + 1; j < boxes.size() && boxes[j].first.lower.x <= boxes[i].first.upper.x; ++j) {
      const Bounds &a = boxes[i].first, &b = boxes[j].first;
      if (a.lower.y > b.upper.y || b.lower.y > a.upper.y || a.lower.z > b.upper.z || b.lower.z > a.upper.z) continue;
      count += piercings(boxes[i].second, boxes[j].second) + piercings(boxes[j].second, boxes[i].second);
    }
  return count;
}

}  // namespace gimbal::particles::fixtures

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

}  // namespace gimbal::particles::fixtures

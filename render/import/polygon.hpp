#pragma once

#include <gimbal/hal/math.hpp>

#include <span>
#include <vector>

namespace gimbal::render::detail {

/// Along the axis that a polygon runs counter-clockwise round, and twice as long as its area.
Vec3 area_normal(std::span<const Vec3> polygon);
/// The corners of triangles that cover a polygon, which may be concave. Throws on a concave one of over 10,000 corners.
void triangulate(std::span<const Vec3> polygon, std::vector<std::uint32_t>& corners);

}  // namespace gimbal::render::detail

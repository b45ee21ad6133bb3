#pragma once

#include <gimbal/render/mesh.hpp>

namespace gimbal::render::detail {

/// `smooth_normals` into memory that is there already, for indices that are known to be good.
void fill_smooth_normals(std::span<const Vec3> positions, std::span<const std::uint32_t> indices,
                         std::span<Vec3> normals);

/// The rotation that takes the axes to these three, which are orthonormal and right-handed.
Quat rotation_to(Vec3 x, Vec3 y, Vec3 z);

inline Vec3 column(const Mat4& matrix, unsigned i) {
  return {matrix.m[4 * i], matrix.m[4 * i + 1], matrix.m[4 * i + 2]};
}

/// Bits 0, 1 and 2 choose the upper x, y and z.
inline Vec3 corner_of(const Bounds& box, unsigned bits) {
  return {bits & 1 ? box.upper.x : box.lower.x, bits & 2 ? box.upper.y : box.lower.y,
          bits & 4 ? box.upper.z : box.lower.z};
}

/// A unit vector at right angles to `axis`, and to `up` unless the two are parallel.
inline Vec3 sideways(Vec3 up, Vec3 axis) {
  const Vec3 side = cross(normalize(up), axis);
  if (dot(side, side) > 1e-10F) return normalize(side);
  return normalize(cross(std::abs(axis.z) < 0.9F ? Vec3{0, 0, -1} : Vec3{0, 1, 0}, axis));
}

}  // namespace gimbal::render::detail

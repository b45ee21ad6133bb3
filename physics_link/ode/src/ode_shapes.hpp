#pragma once

#include <gimbal/physics_link/ode.hpp>

namespace gimbal::link::ode_shapes {

inline Vec3 vector_at(const dReal* v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])};
}
inline Pose pose_at(const dReal* position, const dReal* wxyz) {
  const Vec3 axis = vector_at(wxyz + 1);
  return {vector_at(position), {axis.x, axis.y, axis.z, static_cast<float>(wxyz[0])}};
}

/// The identity for a geom that cannot be placed.
Pose world_pose(dGeomID geom);
Bounds world_bounds(dGeomID geom);
/// In the space of the geom's body, with no geometry yet. Empty for a ray or a user's class.
std::optional<Part> part_of(dGeomID geom);
/// The same for geoms that hold the same data.
std::uint64_t geometry_key(dGeomID geom);
/// Of a triangle mesh, a convex geom or a height field, in the geom's space.
Geometry geometry_of(dGeomID geom);
/// Against one geom that is not a space. `ray.direction` has length 1.
std::optional<NativeHit> cast_at(dGeomID geom, const Ray& ray, float reach);

}  // namespace gimbal::link::ode_shapes

#pragma once

#include <gimbal/physics_link/mujoco.hpp>

// MuJoCo's arrays as Gimbal's vectors, parts and triangles.
namespace gimbal::link::mujoco_shapes {

/// Row `index` of an array whose rows have `width` elements.
template <class T> T* row_of(T* array, std::ptrdiff_t index, std::ptrdiff_t width) { return array + index * width; }

template <class T> Vec3 vector_at(const T* array, std::ptrdiff_t index = 0) {
  const T* v = row_of(array, index, 3);
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])};
}

inline std::array<mjtNum, 3> numbers_of(Vec3 v) { return {v.x, v.y, v.z}; }

/// MuJoCo's quaternions start with w.
inline Pose pose_at(const mjtNum* positions, const mjtNum* rotations, std::ptrdiff_t index = 0) {
  const mjtNum* q = row_of(rotations, index, 4);
  const Vec3 axis = vector_at(q + 1);
  return {vector_at(positions, index), mix(Quat{axis.x, axis.y, axis.z, static_cast<float>(q[0])}, {}, 0)};
}

/// The object's name, or empty.
std::string name_of(const mjModel& model, mjtObj type, int id);

/// What a native name of the link stands for.
struct Object {
  mjtObj type;  ///< A body, a geom of the world, or a flex.
  int id;
};
Object object_of(const mjModel& model, Native native);
Native native_of(const mjModel& model, Object object);
/// The native name of the body that a geom is part of.
Native owner_of(const mjModel& model, int geom);
/// The geoms of a body or of a geom of the world.
std::vector<int> geoms_of(const mjModel& model, Object object);

/// In its body's space, without its geometry.
Part part_of(const mjModel& model, int geom);
/// Of a mesh or a height field. With `shaded`, a mesh has its own normals and texture coordinates.
Geometry geometry_of(const mjModel& model, int geom, bool shaded);
/// A flex's lines or its surface, at these points.
Geometry geometry_of_flex(const mjModel& model, const mjData& data, int flex);

}  // namespace gimbal::link::mujoco_shapes

#pragma once

#include <gimbal/hal/math.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace gimbal::link {

/// The points of a hull, or the triangles of a mesh. Each optional array is empty or has one element for each position.
struct Geometry {
  std::vector<Vec3> positions;
  std::vector<std::uint32_t> indices;  ///< Empty takes the positions in order. Counter-clockwise is outside.
  std::vector<Vec3> normals;           ///< Empty lets the mirror smooth all but the sharp edges.
  std::vector<Vec2> uvs;
};

/// Primitives are centred, with their axis along y. The comments say what `Part::size` holds.
enum class PartKind : std::uint8_t {
  sphere,        ///< The three radii.
  box,           ///< Half the sides.
  capsule,       ///< The radius, half the height of the straight part, and the radius again.
  cylinder,      ///< The radius, half the height, and the radius again.
  cone,          ///< As a cylinder, with the tip at +y.
  plane,         ///< Nothing. It is endless, and solid below y = 0.
  hull,          ///< The scale of `geometry`, of which only the positions count.
  triangles,     ///< The scale of `geometry`.
  height_field,  ///< As triangles, which face up and are solid below.
  lines,         ///< The scale of `geometry`, whose indices come in pairs: a rope.
};

/// One piece of a body's shape.
struct Part {
  PartKind kind = PartKind::box;
  Vec3 size{1, 1, 1};
  Pose pose;  ///< In the body's space.
  /// Parts that hold the same pointer share one mesh and one draw call: see `Link::share`.
  std::shared_ptr<const Geometry> geometry;
  std::uint32_t material = 0;  ///< The engine's own number for the surface: see `Mirror::set_material`.
};

/// A compound has several parts, however deeply the engine nests them.
using Shape = std::vector<Part>;

/// An engine's own array of points, each three floats or three doubles.
struct VertexArray {
  const void* data = nullptr;
  std::size_t count = 0;
  std::size_t stride = 0;  ///< In bytes.
  bool doubles = false;

  Vec3 operator[](std::size_t index) const;
};

/// The shortest turn that takes +y to `direction`, for a part whose axis or normal is another.
Quat turn_y_to(Vec3 direction);
/// Unit vectors spread evenly over the sphere, to sample a convex shape that only answers queries.
std::vector<Vec3> spread_directions(std::size_t count);

}  // namespace gimbal::link

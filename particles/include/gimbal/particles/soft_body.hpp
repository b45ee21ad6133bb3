#pragma once

#include <gimbal/hal/math.hpp>

#include <functional>
#include <vector>

namespace gimbal::particles {

/// An elastic solid on the host, in its shape at rest, in SI units. `Deformables` simulates it.
struct SoftBody {
  std::vector<Vec3> positions;
  std::vector<std::uint32_t> tetrahedra;  ///< Four vertices each, in either handedness.
  std::vector<std::uint32_t> pins;        ///< Vertices that stay where they are put.
  Vec3 velocity;

  float density = 1000;
  float young_modulus = 5e4F;
  float poisson_ratio = 0.47F;  ///< From 0 to 0.5, at which it keeps its volume as well as the solver can.
  float damping = 0.002F;       ///< Its viscosity over its stiffness, in seconds.
  float friction = 0.5F;
  float margin = 0.002F;  ///< How far its vertices stay from colliders.
  float thickness = 0;    ///< How far it stays from other surfaces, with self-collision. 0 is 0.2 of its mean edge.
};

/// A box, in cells of about `spacing` that are five tetrahedra each.
SoftBody soft_box(const Bounds& box, float spacing);
/// The solid within `bounds` where the signed `distance` is negative. Its outer vertices are drawn onto the surface.
SoftBody soft_shape(const Bounds& bounds, float spacing, const std::function<float(Vec3)>& distance);

/// The triangles that bound it, three vertices each, counter-clockwise from outside.
std::vector<std::uint32_t> surface_triangles(const SoftBody& body);

}  // namespace gimbal::particles

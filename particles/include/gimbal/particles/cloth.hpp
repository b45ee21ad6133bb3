#pragma once

#include <gimbal/hal/math.hpp>

#include <vector>

namespace gimbal::particles {

/// A piece of cloth on the host, in its shape at rest, in SI units. `Deformables` simulates it.
struct Cloth {
  std::vector<Vec3> positions;
  std::vector<std::uint32_t> triangles;  ///< Three vertices each. Counter-clockwise is front.
  std::vector<std::uint32_t> pins;       ///< Vertices that stay where they are put.
  Vec3 velocity;

  float density = 0.2F;            ///< In kg/m^2.
  float stretch_stiffness = 1e5F;  ///< In N/m.
  float shear_stiffness = 50;      ///< In N/m, of each edge that is the diagonal of a rectangle.
  float bend_stiffness = 2e-5F;    ///< In N m.
  float max_stretch = 0.01F;       ///< Of the way from each vertex to its nearest pin. Infinity leaves it elastic.
  float drag = 1.2F;               ///< The coefficient for air that meets it face on.
  float friction = 0.5F;
  float margin = 0.01F;  ///< How far its vertices stay from colliders.
  float thickness = 0;   ///< How far it stays from cloth, with self-collision. 0 is 0.35 of its mean edge.
};

/// A flat sheet of cloth, by one corner and its two edges.
struct SheetDesc {
  Vec3 corner;
  Vec3 across{1, 0, 0};  ///< From the corner to the end of its row.
  Vec3 down{0, -1, 0};   ///< From the corner to the end of its column. These two face it along +z.
  std::uint32_t columns = 32;
  std::uint32_t rows = 32;
};

/// A parallelogram with no pins. Vertex `row * columns + column` is where its name says.
Cloth sheet(const SheetDesc& desc = {});

}  // namespace gimbal::particles

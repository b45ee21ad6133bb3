#pragma once

#include <gimbal/hal/math.hpp>

#include <span>
#include <vector>

namespace gimbal::render {

/// What a mesh's indices make.
enum class Topology : std::uint8_t { triangles, lines, points };

/// The joints that move one vertex. The weights sum to 1.
struct JointWeights {
  std::array<std::uint16_t, 4> joints{};
  std::array<float, 4> weights{1, 0, 0, 0};
};

/// Geometry on the host. Each optional array is empty or has one element for each position.
struct Mesh {
  std::vector<Vec3> positions;
  std::vector<std::uint32_t> indices;  ///< Empty takes the vertices in order. Counter-clockwise is front.
  std::vector<Vec3> normals;           ///< Empty shades each triangle flat.
  std::vector<Vec2> uvs;               ///< (0, 0) is the top left of a texture.
  std::vector<Color> colors;
  std::vector<JointWeights> skin;
  Topology topology = Topology::triangles;
  float bevel = 0;  ///< For a centred box only: its edges are lit as if rounded by this radius, whatever its scale.
  std::vector<Vec2> second_uvs;  ///< For the textures whose `UvMap` asks for them.
};

/// Each vertex's normal, as the mean of its triangles' weighted by area.
std::vector<Vec3> smooth_normals(std::span<const Vec3> positions, std::span<const std::uint32_t> indices);

// These are centred, with their axis along y. To draw many sizes in one call, scale instances of one mesh.
/// Its corners are at plus and minus `half_extents`.
Mesh box_mesh(Vec3 half_extents = {1, 1, 1});
/// `segments` is how many go round its equator.
Mesh sphere_mesh(float radius = 1, std::uint32_t segments = 24);
/// `half_height` is that of the straight part.
Mesh capsule_mesh(float radius, float half_height, std::uint32_t segments = 16);
/// Closed at both ends.
Mesh cylinder_mesh(float radius = 1, float half_height = 1, std::uint32_t segments = 32);
/// The tip points up.
Mesh cone_mesh(float radius = 1, float half_height = 1, std::uint32_t segments = 32);
/// A square that faces up. By default it reaches the horizon.
Mesh plane_mesh(float half_extent = 4000);
/// The convex hull, with flat faces. Points in one plane give a polygon with two sides, and points on a line no faces.
Mesh hull_mesh(std::span<const Vec3> points);
/// `heights[row * columns + column]` is y. Columns run along x and rows along z, both centred.
Mesh height_field_mesh(std::span<const float> heights, std::uint32_t columns, std::uint32_t rows,
                       Vec2 spacing = {1, 1});

}  // namespace gimbal::render

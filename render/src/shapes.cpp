#include <numbers>

#include "checks.hpp"
#include "geometry.hpp"

namespace gimbal::render {

namespace {

constexpr float half_turn = std::numbers::pi_v<float>;

/// A point of an outline that is turned about y. x is the distance from the axis.
struct OutlinePoint {
  Vec2 position;
  Vec2 normal;
};

void add_triangle_with_area(Mesh& mesh, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  const auto& p = mesh.positions;
  if (p[a] != p[b] && p[b] != p[c] && p[c] != p[a]) mesh.indices.insert(mesh.indices.end(), {a, b, c});
}

void check_segments(std::uint32_t segments) {
  detail::require(segments >= 3 && segments <= 4096, "a round mesh takes 3 to 4096 segments, not {}", segments);
}

/// The outline runs from top to bottom. A point given twice makes a crease.
Mesh lathe(const std::vector<OutlinePoint>& outline, std::uint32_t segments) {
  check_segments(segments);
  Mesh mesh;
  const float top = outline.front().position.y;
  const float height = top - outline.back().position.y;
  for (const auto& [position, normal] : outline) {
    for (std::uint32_t i = 0; i <= segments; ++i) {
      const float angle = 2 * half_turn * static_cast<float>(i % segments) / static_cast<float>(segments);
      const float x = -std::sin(angle), z = -std::cos(angle);
      mesh.positions.push_back({position.x * x, position.y, position.x * z});
      mesh.normals.push_back(normalize({normal.x * x, normal.y, normal.x * z}));
      mesh.uvs.push_back(
          {static_cast<float>(i) / static_cast<float>(segments), height > 0 ? (top - position.y) / height : 0});
    }
  }

  for (std::uint32_t ring = 0; ring + 1 < outline.size(); ++ring) {
    for (std::uint32_t i = 0; i < segments; ++i) {
      const std::uint32_t above = ring * (segments + 1) + i, below = above + segments + 1;
      add_triangle_with_area(mesh, above, below, below + 1);
      add_triangle_with_area(mesh, above, below + 1, above + 1);
    }
  }
  return mesh;
}

void add_quad(Mesh& mesh, Vec3 center, Vec3 right, Vec3 up, Vec3 normal) {
  const auto first = static_cast<std::uint32_t>(mesh.positions.size());
  for (const Vec2 uv : {Vec2{0, 0}, {0, 1}, {1, 1}, {1, 0}}) {
    mesh.positions.push_back(center + right * (2 * uv.x - 1) + up * (1 - 2 * uv.y));
    mesh.normals.push_back(normal);
    mesh.uvs.push_back(uv);
  }
  mesh.indices.insert(mesh.indices.end(), {first, first + 1, first + 2, first, first + 2, first + 3});
}

}  // namespace

void detail::fill_smooth_normals(std::span<const Vec3> positions, std::span<const std::uint32_t> indices,
                                 std::span<Vec3> normals) {
  std::fill(normals.begin(), normals.end(), Vec3{});
  const auto vertex = [&](std::size_t corner) { return indices.empty() ? corner : indices[corner]; };
  for (std::size_t i = 0; i + 2 < (indices.empty() ? positions.size() : indices.size()); i += 3) {
    const std::size_t a = vertex(i), b = vertex(i + 1), c = vertex(i + 2);
    const Vec3 area = cross(positions[b] - positions[a], positions[c] - positions[a]);
    for (const std::size_t corner : {a, b, c}) normals[corner] += area;
  }
  for (Vec3& normal : normals) normal = normalize(normal);
}

std::vector<Vec3> smooth_normals(std::span<const Vec3> positions, std::span<const std::uint32_t> indices) {
  detail::check_indices(indices, positions.size());
  std::vector<Vec3> normals(positions.size());
  detail::fill_smooth_normals(positions, indices, normals);
  return normals;
}

Mesh box_mesh(Vec3 half_extents) {
  Mesh mesh{.bevel = 0.04F};
  for (const Vec3 normal : {Vec3{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}}) {
    const Vec3 up = normal.y == 0 ? Vec3{0, 1, 0} : Vec3{0, 0, -normal.y};
    add_quad(mesh, normal * half_extents, cross(up, normal) * half_extents, up * half_extents, normal);
  }
  return mesh;
}

Mesh sphere_mesh(float radius, std::uint32_t segments) {
  Mesh mesh = capsule_mesh(radius, 0, segments);
  for (std::size_t i = 0; i < mesh.uvs.size(); ++i)
    mesh.uvs[i].y = std::acos(std::clamp(mesh.normals[i].y, -1.0F, 1.0F)) / half_turn;
  return mesh;
}

Mesh capsule_mesh(float radius, float half_height, std::uint32_t segments) {
  check_segments(segments);
  const std::uint32_t rings = (segments + 3) / 4;
  std::vector<OutlinePoint> outline;
  for (std::uint32_t i = 0; i <= rings; ++i) {
    const float angle = half_turn / 2 * static_cast<float>(i) / static_cast<float>(rings);
    const Vec2 normal{std::sin(angle), i == rings ? 0 : std::cos(angle)};
    outline.push_back({{radius * normal.x, half_height + radius * normal.y}, normal});
  }

  for (std::uint32_t i = half_height > 0 ? rings + 1 : rings; i-- > 0;) {
    const auto [position, normal] = outline[i];
    outline.push_back({{position.x, -position.y}, {normal.x, -normal.y}});
  }
  return lathe(outline, segments);
}

Mesh cylinder_mesh(float radius, float half_height, std::uint32_t segments) {
  const Vec2 top{radius, half_height}, bottom{radius, -half_height};
  return lathe({{{0, top.y}, {0, 1}},
                {top, {0, 1}},
                {top, {1, 0}},
                {bottom, {1, 0}},
                {bottom, {0, -1}},
                {{0, bottom.y}, {0, -1}}},
               segments);
}

Mesh cone_mesh(float radius, float half_height, std::uint32_t segments) {
  // The tip has no normal, so that those of the rim run straight up to it.
  const Vec2 rim{radius, -half_height};
  return lathe({{{0, half_height}, {0, 0}}, {rim, {2 * half_height, radius}}, {rim, {0, -1}}, {{0, rim.y}, {0, -1}}},
               segments);
}

Mesh plane_mesh(float half_extent) {
  Mesh mesh;
  add_quad(mesh, {}, {half_extent, 0, 0}, {0, 0, -half_extent}, {0, 1, 0});
  return mesh;
}

Mesh height_field_mesh(std::span<const float> heights, std::uint32_t columns, std::uint32_t rows, Vec2 spacing) {
  detail::require(columns >= 2 && rows >= 2 && heights.size() == std::uint64_t{columns} * rows,
                  "a height field of {} x {} has {} heights; it needs at least 2 x 2, and a height for each", columns,
                  rows, heights.size());
  Mesh mesh;
  const Vec2 cells{static_cast<float>(columns - 1), static_cast<float>(rows - 1)};
  for (std::uint32_t row = 0; row < rows; ++row) {
    for (std::uint32_t column = 0; column < columns; ++column) {
      const std::uint32_t i = row * columns + column;
      const Vec2 at{static_cast<float>(column), static_cast<float>(row)};
      mesh.positions.push_back({(at.x - cells.x / 2) * spacing.x, heights[i], (at.y - cells.y / 2) * spacing.y});
      mesh.uvs.push_back({at.x / cells.x, at.y / cells.y});
      if (row + 1 < rows && column + 1 < columns)
        mesh.indices.insert(mesh.indices.end(), {i, i + columns, i + 1, i + 1, i + columns, i + columns + 1});
    }
  }
  mesh.normals = smooth_normals(mesh.positions, mesh.indices);
  return mesh;
}

}  // namespace gimbal::render

#include "collider_meshes.hpp"

#include "checks.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::particles::detail {
namespace {

constexpr std::size_t most_hull_corners = 64;
constexpr std::size_t leaf_triangles = 4;

std::vector<Vec3> scaled_points(const ColliderMesh& mesh, Vec3 scale) {
  std::vector<Vec3> points;
  points.reserve(mesh.positions.size());
  for (const Vec3 point : mesh.positions) {
    require_finite("colliders: a point of a mesh", point * scale);
    points.push_back(point * scale);
  }
  return points;
}

Vec3 furthest(const std::vector<Vec3>& points, Vec3 direction) {
  return *std::ranges::max_element(points, {}, [&](Vec3 point) { return dot(point, direction); });
}

/// Of many points, the furthest along a spiral of directions.
std::vector<Vec3> hull_corners(const std::vector<Vec3>& points) {
  if (points.size() <= most_hull_corners) return points;
  constexpr float golden_angle = 2.39996323F;
  std::vector<Vec3> corners;
  for (std::size_t i = 0; i < most_hull_corners; ++i) {
    const float y = 1 - (2 * static_cast<float>(i) + 1) / most_hull_corners;
    const float angle = golden_angle * static_cast<float>(i);
    const float ring = std::sqrt(1 - y * y);
    const Vec3 corner = furthest(points, {ring * std::cos(angle), y, ring * std::sin(angle)});
    if (std::ranges::find(corners, corner) == corners.end()) corners.push_back(corner);
  }
  return corners;
}

using Triangle = std::array<Vec3, 3>;

/// Fills the two elements of a node, and appends what is under it.
void build_node(std::vector<float4>& data, std::size_t node, std::span<Triangle> triangles) {
  Bounds bounds;
  for (const Triangle& triangle : triangles)
    for (const Vec3 corner : triangle) bounds.add(corner);
  const bool leaf = triangles.size() <= leaf_triangles;
  const std::size_t next = data.size();
  data[node] = pack(bounds.lower, static_cast<float>(next));
  data[node + 1] = pack(bounds.upper, leaf ? static_cast<float>(triangles.size()) : 0);
  if (leaf) {
    for (const Triangle& triangle : triangles)
      for (const Vec3 corner : triangle) data.push_back(pack(corner));
    return;
  }

  const Vec3 size = bounds.size();
  const Vec3 axis = size.x >= std::max(size.y, size.z) ? Vec3{1, 0, 0}
                    : size.y >= size.z                 ? Vec3{0, 1, 0}
                                                       : Vec3{0, 0, 1};
  const std::size_t half = triangles.size() / 2;
  std::nth_element(triangles.begin(), triangles.begin() + static_cast<std::ptrdiff_t>(half), triangles.end(),
                   [&](const Triangle& a, const Triangle& b) {
                     return dot(a[0] + a[1] + a[2], axis) < dot(b[0] + b[1] + b[2], axis);
                   });
  data.resize(next + 4);
  build_node(data, next, triangles.first(half));
  build_node(data, next + 2, triangles.subspan(half));
}

}  // namespace

// Trying every three corners needs no connectivity, so flat, repeated and coplanar points are no special case.
PackedMesh pack_hull(const ColliderMesh& mesh, Vec3 scale) {
  const std::vector<Vec3> points = scaled_points(mesh, scale);
  if (points.empty()) return {};
  PackedMesh hull;
  for (const Vec3 point : points) hull.bounds.add(point);

  const auto add_face = [&](Vec3 normal) {
    const auto same = [&](float4 face) { return dot({face.x, face.y, face.z}, normal) > 0.999999F; };
    if (std::ranges::none_of(hull.data, same)) hull.data.push_back(pack(normal, dot(normal, furthest(points, normal))));
  };
  for (const Vec3 axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
    add_face(axis);
    add_face(-axis);
  }

  const std::vector<Vec3> corners = hull_corners(points);
  const float slack = 1e-5F * length(hull.bounds.size());
  const auto try_face = [&](Vec3 corner, Vec3 normal) {
    if (normal != Vec3{} &&
        std::ranges::all_of(corners, [&](Vec3 other) { return dot(other - corner, normal) <= slack; }))
      add_face(normal);
  };
  for (std::size_t a = 0; a < corners.size(); ++a)
    for (std::size_t b = 0; b < a; ++b)
      for (std::size_t c = 0; c < b; ++c) {
        const Vec3 normal = normalize(cross(corners[b] - corners[a], corners[c] - corners[a]));
        try_face(corners[a], normal);
        try_face(corners[a], -normal);
      }
  return hull;
}

PackedMesh pack_triangles(const ColliderMesh& mesh, Vec3 scale) {
  const std::vector<Vec3> points = scaled_points(mesh, scale);
  const std::size_t corners = mesh.indices.empty() ? points.size() : mesh.indices.size();
  if (corners % 3 != 0) fail(ErrorCode::invalid_argument, "colliders: {} corners do not make whole triangles", corners);
  const auto corner = [&](std::size_t i) {
    const std::size_t index = mesh.indices.empty() ? i : mesh.indices[i];
    if (index >= points.size())
      fail(ErrorCode::out_of_range, "colliders: index {} is past a mesh's {} points", index, points.size());
    return points[index];
  };
  std::vector<Triangle> triangles;
  for (std::size_t i = 0; i < corners; i += 3) {
    const Triangle triangle{corner(i), corner(i + 1), corner(i + 2)};
    if (length(cross(triangle[1] - triangle[0], triangle[2] - triangle[0])) > 1e-15F) triangles.push_back(triangle);
  }

  if (triangles.empty()) return {};
  std::vector<float4> data(2);
  build_node(data, 0, triangles);
  const Bounds bounds{{data[0].x, data[0].y, data[0].z}, {data[1].x, data[1].y, data[1].z}};
  return {std::move(data), bounds};
}

}  // namespace gimbal::particles::detail

// Quickhull, on points rounded to a grid so that every test of a side is exact.
#include <map>

#include "checks.hpp"

namespace gimbal::render {

namespace {

// Coordinates within 2^19 keep a triple product of differences within 64 bits.
constexpr float hull_grid = 1 << 19;
using GridPoint = std::array<std::int64_t, 3>;

GridPoint minus(const GridPoint& a, const GridPoint& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
std::int64_t inner(const GridPoint& a, const GridPoint& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
GridPoint outer(const GridPoint& a, const GridPoint& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
std::int64_t taxi_length(const GridPoint& a) { return std::abs(a[0]) + std::abs(a[1]) + std::abs(a[2]); }

class Hull {
public:
  explicit Hull(std::span<const Vec3> points) : points_(points) {
    Bounds bounds;
    for (const Vec3 point : points) bounds.add(point);
    const Vec3 size = bounds.size();
    const float extent = std::max({size.x, size.y, size.z, 1e-30F});
    for (const Vec3 point : points) {
      const Vec3 scaled = (point - bounds.lower) / extent * hull_grid;
      grid_.push_back({std::llround(scaled.x), std::llround(scaled.y), std::llround(scaled.z)});
    }
  }

  Mesh build() {
    if (!start()) return {};
    for (std::size_t face = 0; face < faces_.size(); ++face)
      if (faces_[face].alive && !faces_[face].outside.empty()) grow(face);
    Mesh mesh;
    for (const Face& face : faces_) {
      const auto [a, b, c] = face.corners;
      if (!face.alive || std::max({a, b, c}) >= points_.size()) continue;
      add_face(mesh, a, b, c);
      if (grid_.size() > points_.size()) add_face(mesh, a, c, b);
    }
    return mesh;
  }

private:
  using Edge = std::pair<std::size_t, std::size_t>;
  struct Face {
    std::array<std::size_t, 3> corners;
    GridPoint normal;
    std::vector<std::size_t> outside;
    bool alive = true;
  };

  template <class Measure> std::size_t furthest(Measure measure) const {
    const auto less = [&](const GridPoint& a, const GridPoint& b) { return measure(a) < measure(b); };
    return std::max_element(grid_.begin(), grid_.end(), less) - grid_.begin();
  }

  /// Makes the first tetrahedron. Flat input gets a tip of its own, whose faces are dropped at the end.
  bool start() {
    if (grid_.size() < 3) return false;
    const std::size_t a = furthest([](const GridPoint& p) { return p; });
    std::size_t b = furthest([&](const GridPoint& p) { return taxi_length(minus(p, grid_[a])); });
    const auto area = [&](const GridPoint& p) { return outer(minus(grid_[b], grid_[a]), minus(p, grid_[a])); };
    std::size_t c = furthest([&](const GridPoint& p) { return taxi_length(area(p)); });
    const GridPoint normal = area(grid_[c]);
    if (taxi_length(normal) == 0) return false;

    const auto rise = [&](const GridPoint& p) { return inner(normal, minus(p, grid_[a])); };
    std::size_t tip = furthest([&](const GridPoint& p) { return std::abs(rise(p)); });
    if (rise(grid_[tip]) == 0) {
      tip = grid_.size();
      grid_.push_back(GridPoint{grid_[a]});
      ++grid_.back()[normal[0] != 0 ? 0 : normal[1] != 0 ? 1 : 2];
    }

    if (rise(grid_[tip]) > 0) std::swap(b, c);
    make_face(a, b, c);
    for (const auto& [from, to] : {Edge{b, a}, {c, b}, {a, c}}) make_face(from, to, tip);
    for (std::size_t point = 0; point < points_.size(); ++point) assign(point, 0);
    return true;
  }

  std::int64_t height(const Face& face, std::size_t point) const {
    return inner(face.normal, minus(grid_[point], grid_[face.corners[0]]));
  }

  void make_face(std::size_t a, std::size_t b, std::size_t c) {
    for (const Edge& edge : {Edge{a, b}, {b, c}, {c, a}}) face_of_[edge] = faces_.size();
    faces_.push_back({{a, b, c}, outer(minus(grid_[b], grid_[a]), minus(grid_[c], grid_[a]))});
  }

  void assign(std::size_t point, std::size_t first_face) {
    for (std::size_t face = first_face; face < faces_.size(); ++face)
      if (height(faces_[face], point) > 0) return faces_[face].outside.push_back(point);
  }

  /// Replaces the faces that the point furthest above `seed` can see with a fan from it to their outline.
  void grow(std::size_t seed) {
    const Face& from = faces_[seed];
    const std::size_t tip = *std::max_element(from.outside.begin(), from.outside.end(),
                                              [&](auto a, auto b) { return height(from, a) < height(from, b); });
    std::vector<std::size_t> seen{seed};
    std::vector<Edge> outline;
    faces_[seed].alive = false;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const auto [a, b, c] = faces_[seen[i]].corners;
      for (const Edge& edge : {Edge{a, b}, {b, c}, {c, a}}) {
        const std::size_t neighbour = face_of_.at({edge.second, edge.first});
        if (height(faces_[neighbour], tip) <= 0)
          outline.push_back(edge);
        else if (std::exchange(faces_[neighbour].alive, false))
          seen.push_back(neighbour);
      }
    }

    const std::size_t first_new = faces_.size();
    for (const auto& [a, b] : outline) make_face(a, b, tip);
    for (const std::size_t face : seen)
      for (const std::size_t point : std::exchange(faces_[face].outside, {})) assign(point, first_new);
  }

  void add_face(Mesh& mesh, std::size_t a, std::size_t b, std::size_t c) const {
    const GridPoint n = outer(minus(grid_[b], grid_[a]), minus(grid_[c], grid_[a]));
    const Vec3 normal = normalize({static_cast<float>(n[0]), static_cast<float>(n[1]), static_cast<float>(n[2])});
    for (const std::size_t corner : {a, b, c}) {
      mesh.indices.push_back(static_cast<std::uint32_t>(mesh.positions.size()));
      mesh.positions.push_back(points_[corner]);
      mesh.normals.push_back(normal);
    }
  }

  std::span<const Vec3> points_;
  std::vector<GridPoint> grid_;
  std::vector<Face> faces_;
  std::map<Edge, std::size_t> face_of_;
};

}  // namespace

Mesh hull_mesh(std::span<const Vec3> points) {
  for (std::size_t i = 0; i < points.size(); ++i)
    detail::require(is_finite(points[i]), "point {} of a hull is not finite", i);
  return Hull(points).build();
}

}  // namespace gimbal::render

#include "deformable_model.hpp"

#include <optional>
#include <queue>

#include "deformable_mesh.hpp"

namespace gimbal::particles::deformable {

namespace {

constexpr float air_density = 1.2F;
/// Of the mean edge. Cloth is light and folds sharply, and needs more room to be stopped in.
constexpr float cloth_thickness = 0.35F;
constexpr float solid_thickness = 0.2F;

std::string of(std::string_view owner, std::string_view field) { return fmt::format("{}: {}", owner, field); }
uint4 shifted(uint4 v, std::uint32_t base) { return {v.x + base, v.y + base, v.z + base, v.w + base}; }

/// An edge from vertex x to y between the triangles that z and w complete.
Edge hinged_edge(const Cloth& cloth, uint4 at) {
  const Vec3 along = cloth.positions[at.y] - cloth.positions[at.x];
  const Vec3 left = cloth.positions[at.z] - cloth.positions[at.x];
  const Vec3 right = cloth.positions[at.w] - cloth.positions[at.x];
  const float size = length(along);
  const float left_height = length(cross(along, left)) / size;
  const float right_height = length(cross(along, right)) / size;

  // Each far corner is measured from the foot of its height, as a unit vector. The two cancel when they lie flat.
  const float end = -(dot(left, along) / left_height + dot(right, along) / right_height) / (size * size);
  const float4 hinge{-end - 1 / left_height - 1 / right_height, end, 1 / left_height, 1 / right_height};
  const float angle = length(along * hinge.y + left * hinge.z + right * hinge.w);
  const auto square_corner = [&](Vec3 side) { return dot(normalize(side), normalize(side - along)) < 0.1F; };
  const bool diagonal = square_corner(left) && square_corner(right);
  return {.vertices = at,
          .hinge = hinge,
          .rest_length = size,
          .compliance = 1 / (diagonal ? cloth.shear_stiffness : cloth.stretch_stiffness),
          .rest_angle = angle < 1e-2F ? 0 : angle,
          .bend_compliance = (left_height + right_height) / (2 * size * std::max(cloth.bend_stiffness, 1e-15F))};
}

/// Each edge once, in the order of the triangles, with a hinge where it has a second one.
std::vector<Edge> edges_of(const Cloth& cloth) {
  const Incidence incidence(cloth.triangles, cloth.positions.size());
  std::vector<Edge> edges;
  for (std::uint32_t place = 0; place < cloth.triangles.size(); ++place) {
    const std::uint32_t a = cloth.triangles[place];
    const std::uint32_t b = cloth.triangles[next_corner(place)];
    const std::uint32_t c = cloth.triangles[next_corner(next_corner(place))];
    const bool fewer = incidence[a].size() <= incidence[b].size();
    const std::uint32_t sought = fewer ? b : a;
    std::optional<std::uint32_t> across;
    bool first = true;
    for (const std::uint32_t other : incidence[fewer ? a : b]) {
      const std::uint32_t p = cloth.triangles[next_corner(other)];
      const std::uint32_t q = cloth.triangles[next_corner(next_corner(other))];
      if (other / 3 == place / 3 || (p != sought && q != sought)) continue;
      first = first && other > place;
      if (p != c && q != c) across = p == sought ? q : p;
    }
    if (!first) continue;
    edges.push_back(across ? hinged_edge(cloth, {a, b, c, *across})
                           : Edge{.vertices = {a, b, a, b},
                                  .rest_length = length(cloth.positions[b] - cloth.positions[a]),
                                  .compliance = 1 / cloth.stretch_stiffness,
                                  .bend_compliance = 1});
  }
  return edges;
}

}  // namespace

template <class Body>
void Model::add_vertices(std::string_view name, const Body& body, std::span<const float> masses, float drag) {
  detail::require_finite(of(name, "velocity"), body.velocity);
  detail::require_not_negative(of(name, "friction"), body.friction);
  detail::require_not_negative(of(name, "margin"), body.margin);
  const auto base = static_cast<std::uint32_t>(places.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    // A vertex that no element uses has no mass, and stays where it is.
    const float inverse_mass = masses[i] > 0 ? 1 / masses[i] : 0;
    require(std::isfinite(masses[i] + inverse_mass), "{}: the mass of vertex {} is {} kg", name, i, masses[i]);
    places.push_back(detail::pack(body.positions[i], inverse_mass));
    velocities.push_back(detail::pack(body.velocity, 0));
    vertices.push_back({.air = {0, 0, 0, drag}, .pin = no_pin, .friction = body.friction, .margin = body.margin});
  }

  for (const std::uint32_t pin : body.pins) {
    require(pin < masses.size(), "{}: vertex {} is pinned, but there are {}", name, pin, masses.size());
    if (vertices[base + pin].pin != no_pin) continue;
    places[base + pin].w = 0;
    vertices[base + pin].pin = static_cast<std::uint32_t>(pins.size());
    pins.push_back(base + pin);
  }
}

template <class Body>
void Model::add_surface(std::string_view name, const Body& body, std::span<const std::uint32_t> corners, float share) {
  detail::require_not_negative(of(name, "thickness"), body.thickness);
  const auto base = static_cast<std::uint32_t>(places.size() - body.positions.size());
  double sum = 0;
  for (std::uint32_t place = 0; place < corners.size(); ++place) {
    sum += length(body.positions[corners[place]] - body.positions[corners[next_corner(place)]]);
    triangles.push_back(base + corners[place]);
  }

  const auto number = static_cast<std::uint32_t>(surfaces.size());
  for (std::size_t i = 0; i < corners.size(); i += 3)
    faces.push_back({base + corners[i], base + corners[i + 1], base + corners[i + 2], number});
  const auto mean_edge = static_cast<float>(sum / static_cast<double>(std::max<std::size_t>(corners.size(), 1)));
  surfaces.push_back({mean_edge, body.thickness > 0 ? body.thickness : share * mean_edge});
}

void Model::add(std::string_view name, const Cloth& cloth) {
  check_mesh(name, cloth.positions, cloth.triangles, 3);
  detail::require_positive(of(name, "density"), cloth.density);
  detail::require_positive(of(name, "stretch_stiffness"), cloth.stretch_stiffness);
  detail::require_positive(of(name, "shear_stiffness"), cloth.shear_stiffness);
  detail::require_not_negative(of(name, "bend_stiffness"), cloth.bend_stiffness);
  detail::require_not_negative(of(name, "drag"), cloth.drag);
  require(cloth.max_stretch >= 0, "{}: max_stretch is {}; it must not be negative", name, cloth.max_stretch);

  std::vector<float> masses(cloth.positions.size());
  for (std::size_t i = 0; i < cloth.triangles.size(); i += 3) {
    const Vec3 corner = cloth.positions[cloth.triangles[i]];
    const Vec3 u = cloth.positions[cloth.triangles[i + 1]] - corner;
    const Vec3 v = cloth.positions[cloth.triangles[i + 2]] - corner;
    const float area = length(cross(u, v)) / 2;
    require(area > 1e-6F * (dot(u, u) + dot(v, v)), "{}: triangle {} has no area", name, i / 3);
    for (std::size_t k = 0; k < 3; ++k) masses[cloth.triangles[i + k]] += cloth.density * area / 3;
  }

  const auto base = static_cast<std::uint32_t>(places.size());
  add_vertices(name, cloth, masses, 0.5F * air_density * cloth.drag / cloth.density);
  add_surface(name, cloth, cloth.triangles, cloth_thickness);
  bool flat = true;
  for (Edge edge : edges_of(cloth)) {
    edge.vertices = shifted(edge.vertices, base);
    flat = flat && edge.rest_angle == 0;
    edges.push_back(edge);
  }
  if (std::isfinite(cloth.max_stretch) && !cloth.pins.empty()) add_tethers(cloth, base, flat);
}

/// Ties each vertex to the pin that is nearest along the edges, so that fine cloth hangs as taut as coarse.
void Model::add_tethers(const Cloth& cloth, std::uint32_t base, bool flat) {
  const Incidence incidence(cloth.triangles, cloth.positions.size());
  std::vector<float> way(cloth.positions.size(), std::numeric_limits<float>::max());
  using Reached = std::pair<float, std::uint32_t>;
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> open;
  for (const std::uint32_t pin : cloth.pins) open.emplace(way[pin] = 0, pin);
  while (!open.empty()) {
    const auto [so_far, here] = open.top();
    open.pop();
    if (so_far > way[here]) continue;
    Vertex& vertex = vertices[base + here];
    // A way along edges zigzags, by up to 8% on a grid. Within that, flat cloth is taken to run straight.
    const float straight = length(cloth.positions[here] - cloth.positions[pins[vertex.pin] - base]);
    vertex.tether = (flat && so_far < 1.09F * straight ? straight : so_far) * (1 + cloth.max_stretch);
    for (const std::uint32_t place : incidence[here])
      for (const std::uint32_t corner : {next_corner(place), next_corner(next_corner(place))}) {
        const std::uint32_t there = cloth.triangles[corner];
        const float further = so_far + length(cloth.positions[there] - cloth.positions[here]);
        if (further >= way[there]) continue;
        vertices[base + there].pin = vertex.pin;
        open.emplace(way[there] = further, there);
      }
  }
}

void Model::add(std::string_view name, const SoftBody& body) {
  check_mesh(name, body.positions, body.tetrahedra, 4);
  detail::require_positive(of(name, "density"), body.density);
  detail::require_positive(of(name, "young_modulus"), body.young_modulus);
  detail::require_not_negative(of(name, "damping"), body.damping);
  require(body.poisson_ratio >= 0 && body.poisson_ratio <= 0.5F, "{}: poisson_ratio is {}; it must be from 0 to 0.5",
          name, body.poisson_ratio);

  const float ratio = std::clamp(body.poisson_ratio, 1e-4F, 0.49999F);
  const float mu = body.young_modulus / (2 * (1 + ratio));
  const float lambda = 2 * mu * ratio / (1 - 2 * ratio);
  const auto base = static_cast<std::uint32_t>(places.size());
  std::vector<float> masses(body.positions.size());
  for (std::size_t i = 0; i < body.tetrahedra.size(); i += 4) {
    const uint4 at{body.tetrahedra[i], body.tetrahedra[i + 1], body.tetrahedra[i + 2], body.tetrahedra[i + 3]};
    const Vec3 u = body.positions[at.y] - body.positions[at.x];
    const Vec3 v = body.positions[at.z] - body.positions[at.x];
    const Vec3 w = body.positions[at.w] - body.positions[at.x];
    const float determinant = dot(cross(u, v), w);
    const float volume = std::abs(determinant) / 6;
    require(volume > 1e-6F * length(u) * length(v) * length(w), "{}: tetrahedron {} has no volume", name, i / 4);
    for (const std::uint32_t vertex : {at.x, at.y, at.z, at.w}) masses[vertex] += body.density * volume / 4;
    tetrahedra.push_back({.vertices = shifted(at, base),
                          .first = detail::pack(cross(v, w) / determinant, 1 / (2 * mu * volume)),
                          .second = detail::pack(cross(w, u) / determinant, 1 / (lambda * volume)),
                          .third = detail::pack(cross(u, v) / determinant, body.damping)});
  }
  add_vertices(name, body, masses, 0);
  add_surface(name, body, surface_triangles(body), solid_thickness);
}

}  // namespace gimbal::particles::deformable

#include "deformable_contacts.hpp"

#include <algorithm>

namespace gimbal::particles::deformable {
namespace {

/// As in the kernels.
constexpr std::uint64_t touches_a_probe = 4;
constexpr std::uint32_t owned_shift = 29;

Probe probe_of(const Model& model, uint4 vertices, std::uint32_t body) {
  return {.vertices = vertices,
          .body = body,
          .thickness = model.surfaces[body].thickness,
          .friction = model.vertices[vertices.x].friction};
}

std::vector<uint4> faces_in_leaf_order(const Model& model) {
  std::vector<Vec3> centers;
  std::vector<std::uint32_t> bodies;
  for (const auto [a, b, c, body] : model.faces) {
    centers.push_back(detail::unpack(model.places[a]) + detail::unpack(model.places[b]) +
                      detail::unpack(model.places[c]));
    bodies.push_back(body);
  }

  std::vector<uint4> faces;
  for (const std::uint32_t index : detail::leaf_order(centers, bodies)) faces.push_back(model.faces[index]);
  return faces;
}

/// Each vertex of a surface, in the order of the triangles, so that neighbours search the same boxes.
std::vector<Probe> vertex_probes(const Model& model, std::span<const uint4> faces) {
  std::vector<Probe> probes;
  std::vector<bool> seen(model.places.size());
  for (const uint4 triangle : faces)
    for (const std::uint32_t vertex : {triangle.x, triangle.y, triangle.z}) {
      if (!seen[vertex]) probes.push_back(probe_of(model, {vertex, vertex, vertex, vertex}, triangle.w));
      seen[vertex] = true;
    }
  return probes;
}

/// Each edge once, with the far corners of its two triangles. One with any other number of them counts as a border.
/// The first of its triangles is marked as the one that answers for it.
std::vector<Probe> edge_probes(const Model& model, std::span<uint4> faces) {
  using Side = std::array<std::uint32_t, 4>;  // Its ends, its place among all sides, and the far corner.
  std::vector<Side> sides;
  for (const auto [a, b, c, body] : faces)
    for (const auto [from, to, corner] : {std::array{a, b, c}, {b, c, a}, {c, a, b}})
      sides.push_back({std::min(from, to), std::max(from, to), static_cast<std::uint32_t>(sides.size()), corner});
  std::ranges::sort(sides);

  std::vector<uint4> edge_at(sides.size());
  for (std::size_t first = 0, end = 0; first < sides.size(); first = end) {
    const auto [a, b, place, corner] = sides[first];
    while (end < sides.size() && sides[end][0] == a && sides[end][1] == b) ++end;
    edge_at[place] = end - first == 2 ? uint4{a, b, corner, sides[first + 1][3]} : uint4{a, b, a, b};
  }

  std::vector<Probe> probes;
  for (std::size_t place = 0; place < edge_at.size(); ++place) {
    if (edge_at[place].x == edge_at[place].y) continue;
    std::uint32_t& word = faces[place / 3].w;
    probes.push_back(probe_of(model, edge_at[place], word % (1U << owned_shift)));
    word |= 1U << (owned_shift + place % 3);
  }

  // Borders always search, and so are kept together.
  std::ranges::stable_partition(probes, [](const Probe& probe) { return probe.vertices.z == probe.vertices.x; });
  return probes;
}

}  // namespace

SelfContacts::SelfContacts(const hal::Device& device, const Model& model)
    : vertex_count_(static_cast<std::uint32_t>(model.places.size())),
      triangle_count_(static_cast<std::uint32_t>(model.faces.size())),
      shape_(triangle_count_) {
  std::vector<uint4> faces = faces_in_leaf_order(model);
  std::vector<Probe> probes = vertex_probes(model, faces);
  std::ranges::copy(edge_probes(model, faces), std::back_inserter(probes));
  probe_count_ = static_cast<std::uint32_t>(probes.size());

  std::vector<float4> rest = model.places;
  for (const Probe& probe : probes) rest[probe.vertices.x].w = probe.thickness;

  detail::require_fit<Touch>(device, probe_count_ * touches_a_probe, "contacts of self-collision");
  touches_ = detail::owned_buffer<Touch>(device, probe_count_ * touches_a_probe, "touches");
  triangles_ = detail::upload(device, faces, "triangles of the tree");
  probes_ = detail::upload(device, probes, "probes");
  rest_ = detail::upload(device, rest, "rest positions");
  anchors_ = detail::owned_buffer<float4>(device, vertex_count_, "anchors");
  crowding_ =
      detail::owned_buffer<std::uint32_t>(device, vertex_count_ + 1 + std::uint64_t{2} * probe_count_, "crowding");
  needed_ = detail::owned_buffer<std::uint32_t>(device, 2, "search is due");
  tree_ = detail::owned_buffer<float4>(device, shape_.size(), "tree of triangles");
  device.write(tree_, std::array{shape_.header()});
}

void SelfContacts::record(hal::Commands& commands, const Substep& substep, hal::View<float4> place,
                          hal::View<float4> move, hal::View<std::int32_t> sums) const {
  const std::uint32_t now = substep.index % 2;
  const hal::View<std::uint32_t> needed = needed_.view(now, 1);
  // The user may have moved any vertex since the last step.
  if (substep.index == 0) {
    commands.fill(needed, 1);
    commands.fill(needed_.view(1, 1));
  }

  const std::uint32_t counts_at = vertex_count_ + 1;
  commands.dispatch(box_triangles, std::max(triangle_count_, counts_at), tree_, anchors_, crowding_, triangles_, place,
                    needed, triangle_count_, vertex_count_);
  shape_.fit(commands, tree_, 0, needed);
  commands.dispatch(list_probes, probe_count_, crowding_, probes_, place, needed, counts_at);
  commands.dispatch(find_touches, probe_count_, touches_, crowding_, probes_, place, rest_, triangles_, tree_, needed,
                    counts_at, probe_count_);

  commands.dispatch(solve_touches, probe_count_, sums, needed_, touches_, crowding_, probes_, place, move, anchors_,
                    counts_at, now, substep.seconds);
  commands.dispatch(hold_back, probe_count_, sums, touches_, crowding_, place, move, counts_at, substep.seconds);
}

}  // namespace gimbal::particles::deformable

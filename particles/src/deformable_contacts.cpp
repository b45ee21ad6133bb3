#include "deformable_contacts.hpp"

#include <algorithm>

namespace gimbal::particles::deformable {
namespace {

/// As in deformable_contacts.kernel.
constexpr std::uint64_t touches_a_probe = 4;

Probe probe_of(const Model& model, uint4 vertices, std::uint32_t body) {
  return {.vertices = vertices,
          .body = body,
          .thickness = model.surfaces[body].thickness,
          .friction = model.vertices[vertices.x].friction};
}

/// Each vertex of a surface, in the order of the triangles, so that neighbours search the same boxes.
std::vector<Probe> vertex_probes(const Model& model) {
  std::vector<Probe> probes;
  std::vector<bool> seen(model.places.size());
  for (const uint4 triangle : model.faces)
    for (const std::uint32_t vertex : {triangle.x, triangle.y, triangle.z}) {
      if (!seen[vertex]) probes.push_back(probe_of(model, {vertex, vertex, vertex, vertex}, triangle.w));
      seen[vertex] = true;
    }
  return probes;
}

/// Each edge once, with the far corners of its two triangles. One with any other number of them counts as a border.
std::vector<Probe> edge_probes(const Model& model) {
  using Side = std::array<std::uint32_t, 4>;  // Its ends, the far corner and the body.
  std::vector<Side> sides;
  for (const auto [a, b, c, body] : model.faces)
    for (const auto [from, to, corner] : {std::array{a, b, c}, {b, c, a}, {c, a, b}})
      sides.push_back({std::min(from, to), std::max(from, to), corner, body});
  std::ranges::sort(sides);

  std::vector<Probe> probes;
  for (std::size_t first = 0, end = 0; first < sides.size(); first = end) {
    const auto [a, b, corner, body] = sides[first];
    while (end < sides.size() && sides[end][0] == a && sides[end][1] == b) ++end;
    probes.push_back(
        probe_of(model, end - first == 2 ? uint4{a, b, corner, sides[first + 1][2]} : uint4{a, b, a, b}, body));
  }

  // Borders always search, and so are kept together.
  std::ranges::stable_partition(probes, [](const Probe& probe) { return probe.vertices.z == probe.vertices.x; });
  return probes;
}

}  // namespace

SelfContacts::SelfContacts(const hal::Device& device, const Model& model, hal::View<uint4> triangles)
    : vertex_count_(static_cast<std::uint32_t>(model.places.size())),
      triangle_count_(static_cast<std::uint32_t>(model.faces.size())),
      triangles_(triangles),
      shape_(triangle_count_) {
  std::vector<Probe> probes = vertex_probes(model);
  std::ranges::copy(edge_probes(model), std::back_inserter(probes));
  probe_count_ = static_cast<std::uint32_t>(probes.size());

  std::vector<float4> rest = model.places;
  for (const Probe& probe : probes) rest[probe.vertices.x].w = probe.thickness;

  detail::require_fit<Touch>(device, probe_count_ * touches_a_probe, "contacts of self-collision");
  touches_ = detail::owned_buffer<Touch>(device, probe_count_ * touches_a_probe, "touches");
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
  commands.dispatch(find_touches, (probe_count_ + 511) & ~511U, touches_, crowding_, probes_, place, rest_, triangles_,
                    tree_, needed, counts_at, probe_count_);

  commands.dispatch(solve_touches, probe_count_, sums, needed_, touches_, crowding_, probes_, place, move, anchors_,
                    counts_at, now, substep.seconds);
  commands.dispatch(hold_back, probe_count_, sums, touches_, crowding_, place, move, counts_at, substep.seconds);
}

}  // namespace gimbal::particles::deformable

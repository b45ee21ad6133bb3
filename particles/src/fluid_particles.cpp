#include "fluid_particles.hpp"

#include "fluid_contacts.kernel.hpp"
#include "fluid_pairs.kernel.hpp"
#include "fluid_sort.kernel.hpp"
#include "fluid_tension.kernel.hpp"

#include <bit>

namespace gimbal::particles::detail {
namespace {

// As in fluid_step.kernel.
constexpr std::uint64_t list_length = 72;
constexpr std::uint64_t lists_interleaved = 32;
/// In spacings. Users search the grid within 2.
constexpr float list_radius = 2.3F;
/// Of the forces of surface tension. An even number leaves them in the first buffer.
constexpr std::size_t sharing_passes = 4;

}  // namespace

FluidParticles::FluidParticles(const hal::Device& device, const FluidDesc& desc)
    : grid(device, {.capacity = desc.capacity,
                    .radius = 2 * desc.spacing,
                    .bounds = desc.tank,
                    .margin = (list_radius - 2) * desc.spacing}),
      ids(owned_buffer<std::uint32_t>(device, desc.capacity, "fluid ids")),
      liquids(owned_buffer<std::uint32_t>(device, desc.capacity, "fluid liquids")),
      counters(owned_buffer<std::uint32_t>(device, sizeof(FluidCounters) / 4, "fluid counters")),
      pressures(owned_buffer<float>(device, desc.capacity, "fluid pressures")),
      drains(owned_buffer<float4>(device, 2 * most_drains, "fluid drains")),
      capacity_(desc.capacity),
      current_(owned_buffer<float4>(device, capacity_ + 1, "fluid current")),
      placed_(owned_buffer<float4>(device, capacity_ + 1, "fluid placed")),
      moving_(owned_buffer<float4>(device, capacity_ + 1, "fluid moving")),
      carried_(owned_buffer<kernels::Carried>(device, capacity_, "fluid carried")) {
  if (!desc.positions.bytes) own_positions_ = owned_buffer<float4>(device, capacity_, "fluid positions");
  if (!desc.velocities.bytes) own_velocities_ = owned_buffer<float4>(device, capacity_, "fluid velocities");
  positions = own_positions_ ? own_positions_.view() : desc.positions.view(0, capacity_);
  velocities = own_velocities_ ? own_velocities_.view() : desc.velocities.view(0, capacity_);

  const bool tension = desc.surface_tension > 0 || (desc.second && desc.second->surface_tension > 0);
  if (tension) {
    normals_ = owned_buffer<float4>(device, capacity_ + 1, "fluid normals");
    for (Owned<float4>& pulls : pulls_) pulls = owned_buffer<float4>(device, capacity_ + 1, "fluid pulls");
  }
  if (desc.colliders) nearby_ = owned_buffer<uint4>(device, capacity_, "fluid shapes");
  pushes_ = owned_buffer<float4>(device, tension && desc.colliders ? capacity_ : 1, "fluid pushes");

  const std::uint64_t bytes_a_block = lists_interleaved * list_length * sizeof(std::uint32_t);
  const std::uint64_t piece =
      std::min<std::uint64_t>(largest_view(device), 1U << 31U) / bytes_a_block * lists_interleaved;
  for (std::uint64_t first = 0; first < capacity_; first += piece) {
    const std::uint64_t count = std::min(piece, capacity_ - first);
    const std::uint64_t blocks = (count + lists_interleaved - 1) / lists_interleaved;
    lists_.push_back(
        {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(count),
         owned_buffer<std::uint32_t>(device, blocks * lists_interleaved * list_length, "fluid neighbours")});
  }

  hal::Commands commands = device.record();
  commands.fill(positions, std::bit_cast<std::uint32_t>(nowhere));
  commands.fill(velocities);
  device.submit(commands);
  const std::array far_away{float4{1e7F * desc.spacing, 0, 0, 0}};
  device.write(current_.view(capacity_), far_away);
  device.write(placed_.view(capacity_), far_away);
}

void FluidParticles::sort(hal::Commands& commands) const {
  const hal::View<uint4> tags = placed_.view().as<uint4>();
  grid.build(commands, positions);
  commands.dispatch(kernels::fluid_gather, capacity_, moving_, tags, velocities, ids, liquids, carried_, grid.order());
  commands.dispatch(kernels::fluid_unpack, capacity_, current_, velocities, ids, liquids, carried_, grid.sorted(),
                    moving_, tags);
}

void FluidParticles::find_neighbors(hal::Commands& commands, const kernels::FluidStep& step,
                                    const Colliders* colliders) const {
  for (const Lists& lists : lists_)
    commands.dispatch(kernels::fluid_list, lists.count, lists.entries, carried_, counters, grid.sorted(), grid.starts(),
                      grid.wide_layout(), step, lists.first);
  if (colliders)
    commands.dispatch(kernels::fluid_find_shapes, capacity_, nearby_, current_, colliders->meshes(), step.spacing);
}

void FluidParticles::substep(hal::Commands& commands, const kernels::FluidStep& step, const FluidPace& pace,
                             const Colliders* colliders, std::uint32_t mixed_substeps, bool just_sorted) const {
  const bool by_vector = step.stride == 1;
  const auto& density = by_vector ? kernels::fluid_density_by_vector : kernels::fluid_density_by_lane;
  const auto& press = by_vector ? kernels::fluid_press_by_vector : kernels::fluid_press_by_lane;
  const auto& mix = by_vector ? kernels::fluid_mix_by_vector : kernels::fluid_mix_by_lane;

  if (colliders)
    commands.dispatch(kernels::fluid_touch, capacity_, carried_, pushes_, current_, nearby_, colliders->shapes(),
                      colliders->meshes(), step, normals_ ? 1U : 0U);
  for (const Lists& lists : lists_)
    commands.dispatch(density, lists.count, placed_, moving_, carried_, current_, velocities, lists.entries,
                      grid.starts(), grid.wide_layout(), step, lists.first, mixed_substeps, just_sorted ? 1U : 0U);
  if (normals_ && (mixed_substeps > 0 || just_sorted)) find_pulls(commands, step, pace);
  if (normals_) pull_surfaces(commands, step, pace);
  for (const Lists& lists : lists_)
    commands.dispatch(mixed_substeps > 0 ? mix : press, lists.count, current_, velocities, placed_, moving_, carried_,
                      lists.entries, grid.starts(), grid.wide_layout(), step, lists.first,
                      static_cast<float>(mixed_substeps));
  if (colliders)
    commands.dispatch(kernels::fluid_collide, capacity_, current_, velocities, carried_, colliders->impulses(), placed_,
                      nearby_, colliders->shapes(), colliders->meshes(), step,
                      pace.heavier_density() * std::pow(step.spacing, 3.0F));
}

void FluidParticles::find_pulls(hal::Commands& commands, const kernels::FluidStep& step, const FluidPace& pace) const {
  for (const Lists& lists : lists_)
    commands.dispatch(kernels::fluid_normals, lists.count, normals_, placed_, carried_, lists.entries, pushes_, step,
                      lists.first);
  for (const Lists& lists : lists_)
    commands.dispatch(kernels::fluid_pull, lists.count, pulls_[0], carried_, normals_, placed_, lists.entries, pushes_,
                      step, pace.tensions(), lists.first);
  for (std::size_t pass = 0; pass < sharing_passes; ++pass)
    for (const Lists& lists : lists_)
      commands.dispatch(kernels::fluid_share_pulls, lists.count, pulls_[1 - pass % 2], pulls_[pass % 2], placed_,
                        carried_, lists.entries, step, lists.first);
}

void FluidParticles::pull_surfaces(hal::Commands& commands, const kernels::FluidStep& step,
                                   const FluidPace& pace) const {
  commands.dispatch(kernels::fluid_tension, capacity_, velocities, normals_, pulls_[0], placed_, carried_, pushes_,
                    step, pace.tensions(), pace.wettings());
}

void FluidParticles::publish(hal::Commands& commands, const FluidPace& pace, std::uint32_t drain_count) const {
  commands.dispatch(kernels::fluid_publish, capacity_, positions, pressures, current_, placed_, carried_, grid.sorted(),
                    drains, drain_count, pace.heavier_density());
}

}  // namespace gimbal::particles::detail

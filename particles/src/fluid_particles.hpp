#pragma once

#include "checks.hpp"
#include "fluid_pace.hpp"

namespace gimbal::particles::detail {

/// As in fluid_sort.kernel.
struct FluidCounters {
  std::uint32_t crowded, emitted, refused, energy;
};

/// A fluid's buffers, and the dispatches that work on them. Within a step the positions are in a buffer of its own.
class FluidParticles {
public:
  static constexpr std::uint64_t most_drains = 64;

  FluidParticles(const hal::Device& device, const FluidDesc& desc);

  /// Sorts `positions`, and all that goes with them.
  void sort(hal::Commands& commands) const;
  /// After a sort, finds the particles and shapes that each will meet until the next. `colliders` may be null.
  void find_neighbors(hal::Commands& commands, const kernels::FluidStep& step, const Colliders* colliders) const;
  /// Applies the viscosity and diffusion of `mixed_substeps` substeps, which may be 0.
  void substep(hal::Commands& commands, const kernels::FluidStep& step, const FluidPace& pace,
               const Colliders* colliders, std::uint32_t mixed_substeps, bool just_sorted) const;
  /// Writes `positions` and `pressures`, and empties the slots of what has entered a drain.
  void publish(hal::Commands& commands, const FluidPace& pace, std::uint32_t drain_count) const;

  template <class T> using Owned = hal::Owned<hal::Buffer<T>>;
  NeighborGrid grid;
  hal::View<float4> positions, velocities;
  Owned<std::uint32_t> ids, liquids, counters;
  Owned<float> pressures;
  Owned<float4> drains;

private:
  /// The lists of neighbours of a run of particles.
  struct Lists {
    std::uint32_t first, count;
    Owned<std::uint32_t> entries;
  };

  void find_pulls(hal::Commands& commands, const kernels::FluidStep& step, const FluidPace& pace) const;
  void pull_surfaces(hal::Commands& commands, const kernels::FluidStep& step, const FluidPace& pace) const;

  std::uint64_t capacity_;
  Owned<float4> own_positions_, own_velocities_, current_, placed_, moving_, pushes_;
  Owned<kernels::Carried> carried_;
  Owned<float4> normals_;  ///< Null without surface tension.
  std::array<Owned<float4>, 2> pulls_;
  Owned<uint4> nearby_;  ///< Null without colliders.
  std::vector<Lists> lists_;
};

}  // namespace gimbal::particles::detail

#pragma once

#include <gimbal/particles/colliders.hpp>
#include <gimbal/particles/grid.hpp>

#include <functional>

namespace gimbal::particles {

/// All in SI units. The defaults are water.
struct FluidDesc {
  std::uint64_t capacity = 0;  ///< The most particles at one time.
  float spacing = 0.05F;       ///< Between particles at rest. Each stands for a cube of this side.
  Bounds tank;                 ///< Six walls that no particle passes.
  Vec3 gravity{0, -9.81F, 0};
  float density = 1000;
  float viscosity = 1e-6F;  ///< Kinematic, in square metres a second. Honey has 0.007.
  /// The mean compression to stay under, given the height and speed of what is added. Half of it costs 1.4 times the
  /// time.
  float compression = 0.01F;
  Colliders* colliders = nullptr;  ///< Optional. A step after they are gone is an Error.
  /// Optional: `capacity` elements of the caller's, such as those of a SharedBuffer, to keep the particles in.
  hal::View<float4> positions, velocities;
};

/// A round nozzle.
struct Emitter {
  Vec3 position;
  Vec3 velocity;  ///< Zero turns it off.
  float radius = 0.1F;
};

/// How well the solver is doing.
struct FluidStats {
  std::uint64_t count = 0;
  double mean_compression = 0;  ///< Of max(0, summed density / rest density - 1), in the last substep.
  double max_compression = 0;
  double mean_speed = 0;
  double max_speed = 0;
  std::uint64_t refused = 0;  ///< Particles that emitters have held back so far because the fluid was full.
  std::uint64_t crowded = 0;  ///< Times so far that a particle among thousands at one point was scattered, not summed.
};

/// A weakly compressible SPH fluid.
class Fluid {
public:
  /// Starts empty. Throws, naming the field, if one is out of range.
  Fluid(const hal::Device& device, const FluidDesc& desc);
  Fluid(Fluid&&) noexcept;
  Fluid& operator=(Fluid&&) noexcept;
  ~Fluid();

  /// `velocities` is empty, or has one for each position. Points outside the tank start at its nearest wall.
  void add(std::span<const Vec3> positions, std::span<const Vec3> velocities = {});
  /// Adds a lattice over the part of `block` that is in the tank, from its lower corner. Returns how many that took.
  std::uint64_t fill(const Bounds& block, Vec3 velocity = {});
  /// Removes the particles that overlap colliders, as after filling a block round them.
  void carve();

  /// These may change between steps. A drain removes the particles that enter it; there are at most 64.
  void set_emitters(std::span<const Emitter> emitters);
  /// Replaces the drains.
  void set_drains(std::span<const Bounds> drains);
  /// Records the caller's commands after every substep of `dt`. They may change `positions()` and `velocities()`,
  /// whose order is then that of `grid().sorted()`. It is called when a step is recorded, not at each step.
  void on_substep(std::function<void(hal::Commands&, float dt)> record);

  /// Submits one step and does not wait. The recording is replayed for as long as `seconds` stays the same.
  void step(float seconds);
  /// How many substeps a step of that length takes now.
  std::uint32_t substeps(float seconds) const;

  /// `capacity` slots, reordered at each substep. Skip those that are not `is_alive`. w is density / rest density.
  hal::View<float4> positions() const;
  /// w starts as 0, is the caller's, and stays with its particle.
  hal::View<float4> velocities() const;
  /// Its radius is twice the spacing.
  const NeighborGrid& grid() const;
  /// What it was made with.
  const FluidDesc& desc() const;

  /// These wait for the device. `count` reads one number, and the others read every particle.
  std::uint64_t count() const;
  /// Its count, compression and the like.
  FluidStats stats() const;
  /// Equal for two runs whose particles have the same bits.
  std::uint64_t state_hash() const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::particles

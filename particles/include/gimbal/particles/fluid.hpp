#pragma once

#include <gimbal/particles/colliders.hpp>
#include <gimbal/particles/grid.hpp>
#include <gimbal/particles/solver.hpp>

#include <functional>

namespace gimbal::particles {

/// A liquid that shares the tank with the first and does not mix with it. The fields are those of `FluidDesc`, and the
/// defaults an oil.
struct SecondLiquid {
  float density = 800;
  float viscosity = 5e-5F;
  float surface_tension = 0;
  float contact_angle = 1.5707963F;
};

/// Which of a fluid's two liquids.
enum class Liquid : std::uint8_t { first, second };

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
  float surface_tension = 0;         ///< In N/m. Water has 0.072, which matters at spacings of a few millimetres.
  float contact_angle = 1.5707963F;  ///< In radians, at every wall and body. Less than a right angle wets them.
  std::optional<SecondLiquid> second;
};

/// A round nozzle.
struct Emitter {
  Vec3 position;
  Vec3 velocity;  ///< Zero turns it off.
  float radius = 0.1F;
  Liquid liquid = Liquid::first;
};

/// What the fluid is like at one point, averaged over about a spacing.
struct GaugeReading {
  double pressure = 0;  ///< In pascals, over that of the air.
  double depth = 0;     ///< Of all the fluid on the upright line through the point, as a wave gauge measures it.
  double filled = 0;    ///< 1 within the fluid, 0 outside, and a half on its surface or on that of a body.
  Vec3 velocity;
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
  /// The same for either liquid.
  void add(std::span<const Vec3> positions, std::span<const Vec3> velocities, Liquid liquid);
  /// Adds a lattice over the part of `block` that is in the tank, from its lower corner. Returns how many that took.
  std::uint64_t fill(const Bounds& block, Vec3 velocity = {});
  /// The same for either liquid.
  std::uint64_t fill(const Bounds& block, Vec3 velocity, Liquid liquid);
  /// Removes the particles that overlap colliders, as after filling a block round them.
  void carve();

  /// These may change between steps. A drain removes the particles that enter it; there are at most 64.
  void set_emitters(std::span<const Emitter> emitters);
  /// Replaces the drains.
  void set_drains(std::span<const Bounds> drains);
  /// Records the caller's commands after every substep of `dt`. They may change `positions()` and `velocities()`,
  /// whose order is then that of `grid().sorted()`. It is called when a step is recorded, not at each step.
  /// The particles are then sorted in every substep, which about doubles the cost.
  void on_substep(std::function<void(hal::Commands&, float dt)> record);

  /// Submits one step and does not wait. The recording is replayed for as long as `seconds` stays the same.
  void step(float seconds);
  /// How many substeps a step of that length takes now.
  std::uint32_t substeps(float seconds) const;
  /// For a SolverGroup, in which it meets cloth and other solvers. It lives as long as the fluid, and follows a move.
  Solver& solver();

  /// `capacity` slots, reordered as they move. Skip those that are not `is_alive`. w is density / rest density.
  hal::View<float4> positions() const;
  /// w starts as 0, is the caller's, and stays with its particle.
  hal::View<float4> velocities() const;
  /// A number that stays with its particle. They count up from 0 as particles are added and emitted.
  hal::View<std::uint32_t> ids() const;
  /// Each particle's `Liquid`, as 0 or 1.
  hal::View<std::uint32_t> liquids() const;
  /// In pascals, as of the last substep.
  hal::View<float> pressures() const;
  /// Its radius is twice the spacing. It holds the particles as they were at their last sort, a few substeps ago.
  const NeighborGrid& grid() const;
  /// What it was made with.
  const FluidDesc& desc() const;

  /// These wait for the device. `count` reads one number, and the others read every particle.
  std::uint64_t count() const;
  /// Its count, compression and the like.
  FluidStats stats() const;
  /// One reading for each point, which may lie in a wall. There are at most 4,096.
  std::vector<GaugeReading> read_gauges(std::span<const Vec3> points) const;
  /// Equal for two runs whose particles have the same bits.
  std::uint64_t state_hash() const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::particles

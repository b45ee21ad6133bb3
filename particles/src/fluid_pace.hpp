#pragma once

#include "fluid_step.kernel.hpp"

#include <gimbal/particles/fluid.hpp>

namespace gimbal::particles::detail {

/// Chooses a fluid's speed of sound, and with it the substeps, from the energy of what is in it. Energies are in joules
/// a kilogram, and bound pressure / density.
class FluidPace {
public:
  FluidPace(const hal::DeviceInfo& device, const FluidDesc& desc);

  /// The corner of the tank that things fall to.
  Vec3 bottom() const;
  /// What a fall to there would give.
  float energy_of(Vec3 position, Vec3 velocity = {}) const;
  /// That of the surface of a level pool.
  float energy_of_pool(std::uint64_t particles) const;
  double tank_particles() const;
  float heavier_density() const { return std::max(first_.density, second_.density); }
  /// Each liquid's surface tension over its density, and the cosine of its contact angle.
  float2 tensions() const {
    return {first_.surface_tension / first_.density, second_.surface_tension / second_.density};
  }
  float2 wettings() const { return {std::cos(first_.contact_angle), std::cos(second_.contact_angle)}; }

  /// Particles were added with up to this energy, of which `of_height` is not from their speed.
  void add(float energy, float of_height);
  /// The emitters give up to this energy from now on.
  void set_emitted(float energy);
  /// Whether something fast came, which may have slowed since.
  bool may_slow() const;
  /// Takes the most energy that any particle was found to have.
  void slow_to(float measured);

  std::uint32_t substeps(float seconds) const;
  /// How many substeps one sort is good for.
  std::uint32_t substeps_a_sort(float dt) const;
  /// How many substeps' viscosity and diffusion can be applied at once.
  std::uint32_t substeps_a_mixing(float dt) const;
  kernels::FluidStep constants(float dt) const;
  /// Changes whenever the four above may.
  std::uint64_t revision() const { return revision_; }

private:
  float sound_speed(float energy) const;
  float viscous_rate() const;
  float rate(float energy) const;
  void set_energy(float energy);

  FluidDesc desc_;
  bool by_vector_;  ///< Which of the variants in fluid_pairs.kernel suit the device.
  SecondLiquid first_, second_;
  float lightness_;  ///< How much faster sound is in the lighter liquid.
  float calm_;       ///< From heights and surface tension alone.
  float emitted_ = 0;
  float energy_;
  std::uint64_t revision_ = 0;
};

}  // namespace gimbal::particles::detail

#include "fluid_pace.hpp"

#include "checks.hpp"

namespace gimbal::particles::detail {
namespace {

/// The spacings that sound travels in a substep. Water is still stable at 1.5; the rest is for light bodies.
constexpr float courant_number = 1.4F;
/// Monaghan's alpha.
constexpr float artificial_viscosity = 0.005F;
/// With surface tension, the least viscosity that keeps a surface calm, over the spacing and the speed of its ripples.
constexpr float capillary_viscosity = 0.06F;
/// The most pressure that may part a particle and a body, over that at the bottom of the deepest water.
constexpr float rebound_pressures = 1.5F;
/// The delta of delta-SPH.
constexpr float density_diffusion = 0.03F;
/// No particle is faster than sound, so this is also the least speed limit, in metres a second.
constexpr float least_sound_speed = 10;
constexpr std::uint32_t most_substeps = 4096;
/// How far the fastest particle may go between two sorts, in spacings. What it has not listed is then still too far
/// off to matter.
constexpr float travel_a_sort = 1.4F;
constexpr float most_substeps_a_sort = 8;
constexpr float most_substeps_a_mixing = 4;

}  // namespace

FluidPace::FluidPace(const hal::DeviceInfo& device, const FluidDesc& desc)
    : desc_(desc),
      by_vector_(device.kind == hal::DeviceKind::cpu),
      first_{desc.density, desc.viscosity, desc.surface_tension, desc.contact_angle},
      second_(desc.second.value_or(first_)),
      lightness_(std::sqrt(heavier_density() / std::min(first_.density, second_.density))),
      calm_(std::max(least_sound_speed * least_sound_speed * desc.compression,
                     (first_.surface_tension + second_.surface_tension) / (2 * heavier_density() * desc.spacing))),
      energy_(calm_) {}

Vec3 FluidPace::bottom() const {
  const Vec3 g = desc_.gravity;
  const auto& [lower, upper] = desc_.tank;
  return {g.x > 0 ? upper.x : lower.x, g.y > 0 ? upper.y : lower.y, g.z > 0 ? upper.z : lower.z};
}

float FluidPace::energy_of(Vec3 position, Vec3 velocity) const {
  return dot(desc_.gravity, bottom() - position) + dot(velocity, velocity) / 2;
}

float FluidPace::energy_of_pool(std::uint64_t particles) const {
  return 2 * energy_of(desc_.tank.center()) * static_cast<float>(static_cast<double>(particles) / tank_particles());
}

double FluidPace::tank_particles() const {
  const Vec3 size = desc_.tank.size() / desc_.spacing;
  return double{size.x} * size.y * size.z;
}

void FluidPace::add(float energy, float of_height) {
  calm_ = std::max(calm_, of_height);
  set_energy(std::max({energy_, energy, calm_}));
}

void FluidPace::set_emitted(float energy) {
  emitted_ = energy;
  set_energy(std::max(energy_, energy));
}

// Only a fall by half or more is followed, since each change records the step again and lets the fluid sink a little.
bool FluidPace::may_slow() const { return energy_ > 2 * std::max(calm_, emitted_); }

void FluidPace::slow_to(float measured) {
  if (2 * measured < energy_) set_energy(std::max({measured, calm_, emitted_}));
}

void FluidPace::set_energy(float energy) {
  if (std::exchange(energy_, energy) != energy) ++revision_;
}

/// At rest the mean compression is half of energy / speed^2, and a sudden load doubles it.
float FluidPace::sound_speed(float energy) const { return std::sqrt(energy / desc_.compression); }

float FluidPace::viscous_rate() const {
  const float viscosity = std::max(first_.viscosity * first_.density, second_.viscosity * second_.density) /
                          std::min(first_.density, second_.density);
  return 8 * viscosity / (desc_.spacing * desc_.spacing);
}

float FluidPace::rate(float energy) const {
  return sound_speed(energy) * lightness_ / (courant_number * desc_.spacing) + viscous_rate();
}

std::uint32_t FluidPace::substeps(float seconds) const {
  require_positive("fluid: the time step", seconds);
  const float least = std::ceil(seconds * rate(std::max(calm_, emitted_)));
  if (!(least <= most_substeps))
    fail(ErrorCode::limit_exceeded,
         "fluid: a step of {} s needs {} substeps, and the most is {}. Take shorter steps, or "
         "lower the speeds, heights or viscosity",
         seconds, least, most_substeps);

  // A particle that would need more is slowed to the speed of sound that these allow.
  return static_cast<std::uint32_t>(std::clamp<float>(std::ceil(seconds * rate(energy_)), 1, most_substeps));
}

std::uint32_t FluidPace::substeps_a_sort(float dt) const {
  const float travel = std::sqrt(2 * energy_) * dt / desc_.spacing;
  return static_cast<std::uint32_t>(std::clamp(travel_a_sort / travel, 1.0F, most_substeps_a_sort));
}

std::uint32_t FluidPace::substeps_a_mixing(float dt) const {
  return static_cast<std::uint32_t>(std::clamp(0.5F / (viscous_rate() * dt + 1e-9F), 1.0F, most_substeps_a_mixing));
}

kernels::FluidStep FluidPace::constants(float dt) const {
  const float spacing = desc_.spacing;
  const float sound = std::min(sound_speed(energy_), courant_number * spacing / (dt * lightness_));
  const auto both = [&](auto value) { return float2{value(first_), value(second_)}; };
  const auto weight = [&](const SecondLiquid& liquid) { return liquid.density / heavier_density(); };
  const auto viscosity = [&](const SecondLiquid& liquid) {
    const float calming = capillary_viscosity * std::sqrt(liquid.surface_tension * spacing / liquid.density);
    return (std::max(liquid.viscosity, calming) + artificial_viscosity * sound * spacing / 10) * weight(liquid);
  };

  return {.lower = pack(desc_.tank.lower),
          .upper = pack(desc_.tank.upper),
          .gravity = pack(desc_.gravity, rebound_pressures * energy_ * dt / spacing),
          .weight = both(weight),
          .viscosity = both(viscosity),
          // No slip: the layer next to a wall is sheared over half a spacing.
          .wall_drag = both([&](const SecondLiquid& one) { return 2 * one.viscosity * dt / (spacing * spacing); }),
          .spacing = spacing,
          .dt = dt,
          .sound_speed = sound,
          .diffusion = 2 * density_diffusion * dt * sound / spacing,
          .capacity = static_cast<std::uint32_t>(desc_.capacity),
          .stride = by_vector_ ? 1U : 32U};
}

}  // namespace gimbal::particles::detail

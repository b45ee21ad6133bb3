#include "fluid_contacts.kernel.hpp"
#include "fluid_gauges.kernel.hpp"
#include "fluid_particles.hpp"
#include "fluid_sort.kernel.hpp"
#include "nozzles.hpp"
#include "stepper.hpp"

#include <gimbal/support/fail.hpp>

#include <bit>
#include <numbers>
#include <numeric>

namespace gimbal::particles {
namespace {

using detail::FluidCounters;
using detail::owned_buffer;
using detail::pack;

/// In spacings. A float there still tells apart 1/256 of one.
constexpr float furthest_wall = 60000;
constexpr float most_density_ratio = 100;
constexpr std::size_t most_gauges = 4096;

void check_liquid(const std::string& name, const SecondLiquid& liquid) {
  detail::require_positive(name + "density", liquid.density);
  detail::require_not_negative(name + "viscosity", liquid.viscosity);
  detail::require_not_negative(name + "surface tension", liquid.surface_tension);
  if (!(liquid.contact_angle >= 0 && liquid.contact_angle <= std::numbers::pi_v<float>))
    fail(ErrorCode::invalid_argument, "{}contact angle must be from 0 to pi radians, not {}", name,
         liquid.contact_angle);
}

const FluidDesc& checked(const hal::Device& device, const FluidDesc& desc) {
  detail::require_positive("fluid: the spacing", desc.spacing);
  detail::require_positive("fluid: the compression", desc.compression);
  detail::require_finite("fluid: gravity", desc.gravity);
  detail::require_finite("fluid: the tank's lower corner", desc.tank.lower);
  detail::require_finite("fluid: the tank's upper corner", desc.tank.upper);

  check_liquid("fluid: the ", {desc.density, desc.viscosity, desc.surface_tension, desc.contact_angle});
  if (desc.second) {
    check_liquid("fluid: the second liquid's ", *desc.second);
    const float ratio = desc.density / desc.second->density;
    if (std::max(ratio, 1 / ratio) > most_density_ratio)
      fail(ErrorCode::limit_exceeded, "fluid: one liquid may be at most {} times as dense as the other",
           most_density_ratio);
  }

  const Vec3 size = desc.tank.size();
  if (std::min({size.x, size.y, size.z}) < 2 * desc.spacing)
    fail(ErrorCode::invalid_argument, "fluid: the tank is {} by {} by {}, but each side needs two spacings of {}",
         size.x, size.y, size.z, desc.spacing);

  const auto& [lower, upper] = desc.tank;
  if (std::max({-lower.x, -lower.y, -lower.z, upper.x, upper.y, upper.z}) > furthest_wall * desc.spacing)
    fail(ErrorCode::limit_exceeded, "fluid: the tank must lie within {} spacings of the origin", furthest_wall);
  detail::require_capacity("fluid", device, desc.capacity, 3 * sizeof(float4));
  for (const hal::View<float4>& view : {desc.positions, desc.velocities})
    if (view.bytes && device.count(view) < desc.capacity)
      fail(ErrorCode::out_of_range, "fluid: a buffer of {} elements cannot hold a capacity of {}", device.count(view),
           desc.capacity);
  return desc;
}

Vec3 clamped(Vec3 p, const Bounds& box) {
  return {std::clamp(p.x, box.lower.x, box.upper.x), std::clamp(p.y, box.lower.y, box.upper.y),
          std::clamp(p.z, box.lower.z, box.upper.z)};
}

}  // namespace

struct Fluid::Impl final : Solver {
  Impl(const hal::Device& on, const FluidDesc& description)
      : device(on),
        desc(checked(on, description)),
        colliders(desc.colliders),
        pace(on.info(), desc),
        particles(on, desc),
        measure(on.record()),
        measured(on, counter(offsetof(FluidCounters, energy))),
        alone(on, desc.colliders, *this) {
    measure.fill(counter(offsetof(FluidCounters, energy)));
    measure.dispatch(kernels::fluid_energy, (desc.capacity + 255) / 256, particles.counters, particles.positions,
                     particles.velocities, pack(desc.gravity), pack(pace.bottom()),
                     static_cast<std::uint32_t>(desc.capacity));
  }

  std::uint32_t substeps(float seconds) const override { return pace.substeps(seconds); }
  bool uses(const Colliders& given) const override { return colliders.address() == &given; }

  std::uint64_t before_step(float seconds) override {
    const std::uint64_t needed = 2 * nozzles.most_in(seconds);
    if (needed > (born ? device.count(born) : 0)) {
      born = owned_buffer<float4>(device, std::bit_ceil(needed), "fluid emitted");
      ++changes;
    }

    const std::span<const float4> emitted = nozzles.emit(seconds, desc);
    if (!emitted.empty()) device.write(born, emitted);
    born_count.set(static_cast<std::uint32_t>(emitted.size() / 2));
    first_born.set(next_id);
    next_id += born_count.get();
    return changes + pace.revision();
  }

  void record(hal::Commands& commands, const Substep& substep) override {
    const kernels::FluidStep step = pace.constants(substep.seconds);
    // The sorts are spread evenly over the step. The user's commands may move any particle anywhere.
    const std::uint32_t run = user_commands ? 1 : pace.substeps_a_sort(substep.seconds);
    const std::uint32_t sorts = (substep.count + run - 1) / run;
    const auto sorts_before = [&](std::uint32_t index) { return index * sorts % substep.count < sorts; };

    if (sorts_before(substep.index)) {
      particles.sort(commands);
      particles.find_neighbors(commands, step, colliders.get());
    }
    const std::uint32_t span = pace.substeps_a_mixing(substep.seconds);
    const std::uint32_t mixed = substep.index % span == 0 ? std::min(span, substep.count - substep.index) : 0;
    particles.substep(commands, step, pace, colliders.get(), mixed, sorts_before(substep.index));
    if (sorts_before(substep.index + 1)) particles.publish(commands, pace, drain_count);
    if (user_commands) user_commands(commands, substep.seconds);

    if (born && substep.index + 1 == substep.count)
      commands.dispatch(kernels::fluid_emit, device.count(born) / 2, particles.positions, particles.velocities,
                        particles.ids, particles.liquids, particles.counters, born, particles.grid.count(), born_count,
                        first_born, static_cast<std::uint32_t>(most()));
  }

  /// The energy is taken exactly one step after it was asked for, so that runs repeat.
  void after_step() override {
    added = 0;
    if (measured.asked()) {
      const auto energy = std::bit_cast<float>(measured.take());
      if (!sped_up) pace.slow_to(energy);
    }

    sped_up = false;
    if (!pace.may_slow()) return;
    device.submit(measure);
    measured.ask();
  }

  /// No more than fill the tank.
  std::uint64_t most() const {
    return static_cast<std::uint64_t>(std::min(static_cast<double>(desc.capacity), pace.tank_particles() + 0.5));
  }

  hal::View<std::uint32_t> counter(std::size_t offset) const { return particles.counters.view(offset / 4, 1); }
  FluidCounters counters() const { return device.read(particles.counters.view().as<FluidCounters>())[0]; }
  /// Every slot from here on is empty.
  std::uint64_t slots_used() const {
    return device.read(particles.grid.count())[0] + (born ? counters().emitted : 0) + added;
  }

  void require_room(double count, std::uint64_t used) const {
    if (count + static_cast<double>(used) > static_cast<double>(most()))
      fail(ErrorCode::limit_exceeded, "fluid: {} more particles do not fit beside {}, since the {} is {}", count, used,
           most() < desc.capacity ? "most that the tank holds" : "capacity", most());
  }
  void require_liquid(Liquid liquid) const {
    if (liquid != Liquid::first && !desc.second)
      throw Error(ErrorCode::invalid_argument, "fluid: there is no second liquid; set FluidDesc::second");
  }

  hal::Device device;
  FluidDesc desc;
  detail::GivenColliders colliders;
  detail::FluidPace pace;
  detail::FluidParticles particles;
  hal::Commands measure;
  detail::LateWord measured;
  bool sped_up = false;  ///< Since the energy was asked for.
  detail::Stepper alone;

  std::uint64_t changes = 0;  ///< To what a step records.
  std::function<void(hal::Commands&, float)> user_commands;
  detail::Nozzles nozzles;
  hal::Owned<hal::Buffer<float4>> born;
  hal::Value<std::uint32_t> born_count, first_born;
  std::uint32_t next_id = 0;
  std::uint32_t drain_count = 0;
  std::uint64_t added = 0;  ///< Since the last sort.
};

Fluid::Fluid(const hal::Device& device, const FluidDesc& desc) : impl_(std::make_unique<Impl>(device, desc)) {}
Fluid::Fluid(Fluid&&) noexcept = default;
Fluid& Fluid::operator=(Fluid&&) noexcept = default;
Fluid::~Fluid() = default;

void Fluid::add(std::span<const Vec3> positions, std::span<const Vec3> velocities) {
  add(positions, velocities, Liquid::first);
}

void Fluid::add(std::span<const Vec3> positions, std::span<const Vec3> velocities, Liquid liquid) {
  Impl& self = *impl_;
  self.require_liquid(liquid);
  if (!velocities.empty() && velocities.size() != positions.size())
    fail(ErrorCode::invalid_argument, "fluid: {} velocities do not match {} positions", velocities.size(),
         positions.size());
  if (positions.empty()) return;

  const std::uint64_t used = self.slots_used();
  self.require_room(static_cast<double>(positions.size()), used);
  std::vector<float4> packed_positions(positions.size());
  std::vector<float4> packed_velocities(positions.size());
  float energy = 0;
  float of_height = self.pace.energy_of_pool(used + positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Vec3 velocity = velocities.empty() ? Vec3{} : velocities[i];
    if (!is_finite(positions[i]) || !std::isfinite(dot(velocity, velocity)))
      fail(ErrorCode::not_finite, "fluid: the position or velocity of particle {} is not finite", i);
    const Vec3 position = clamped(positions[i], self.desc.tank);
    energy = std::max(energy, self.pace.energy_of(position, velocity));
    of_height = std::max(of_height, self.pace.energy_of(position));
    packed_positions[i] = pack(position, 1);
    packed_velocities[i] = pack(velocity);
  }

  std::vector<std::uint32_t> ids(positions.size());
  std::iota(ids.begin(), ids.end(), self.next_id);
  self.device.write(self.particles.positions.view(used), packed_positions);
  self.device.write(self.particles.velocities.view(used), packed_velocities);
  self.device.write(self.particles.ids.view(used), ids);
  self.device.write(self.particles.liquids.view(used), std::vector(ids.size(), static_cast<std::uint32_t>(liquid)));

  self.next_id += static_cast<std::uint32_t>(ids.size());
  self.added += positions.size();
  self.pace.add(energy, of_height);
  self.sped_up = self.sped_up || energy > of_height;
}

std::uint64_t Fluid::fill(const Bounds& block, Vec3 velocity) { return fill(block, velocity, Liquid::first); }

std::uint64_t Fluid::fill(const Bounds& block, Vec3 velocity, Liquid liquid) {
  detail::require_finite("fluid: a block's lower corner", block.lower);
  detail::require_finite("fluid: a block's upper corner", block.upper);
  const float spacing = desc().spacing;
  const Vec3 lower = clamped(block.lower, desc().tank);
  const Vec3 size = (clamped(block.upper, desc().tank) - lower) / spacing;

  // The slack keeps the last layer of a block that is a whole number of spacings, up to rounding.
  const auto layers = [](float side) { return std::max(std::floor(side + 0.01F), 0.0F); };
  const Vec3 counts{layers(size.x), layers(size.y), layers(size.z)};
  const double total = double{counts.x} * counts.y * counts.z;
  impl_->require_room(total, impl_->slots_used());

  std::vector<Vec3> positions(static_cast<std::size_t>(total));
  const auto row = static_cast<std::size_t>(counts.x);
  const auto rows = static_cast<std::size_t>(counts.z);
  const auto middle = [](std::size_t index) { return static_cast<float>(index) + 0.5F; };
  for (std::size_t i = 0; i < positions.size(); ++i)
    positions[i] = lower + Vec3{middle(i % row), middle(i / row / rows), middle(i / row % rows)} * spacing;
  add(positions, std::vector<Vec3>(positions.size(), velocity), liquid);
  return positions.size();
}

void Fluid::carve() {
  Impl& self = *impl_;
  const Colliders* colliders = self.colliders.get();
  if (!colliders) return;
  hal::Commands commands = self.device.record();
  commands.dispatch(kernels::fluid_carve, self.desc.capacity, positions(), colliders->shapes(), colliders->meshes(),
                    self.pace.constants(1));
  self.particles.sort(commands);
  commands.copy(grid().sorted(), positions());
  commands.fill(self.counter(offsetof(FluidCounters, emitted)));
  self.device.submit(commands);
  self.added = 0;
}

void Fluid::set_emitters(std::span<const Emitter> emitters) {
  Impl& self = *impl_;
  for (const Emitter& emitter : emitters) self.require_liquid(emitter.liquid);
  self.nozzles.set(emitters, self.desc);

  float energy = 0;
  for (const Emitter& emitter : emitters)
    energy = std::max({energy, self.pace.energy_of(clamped(emitter.position, self.desc.tank), emitter.velocity),
                       self.pace.energy_of_pool(self.most())});
  self.pace.set_emitted(energy);
  self.sped_up = self.sped_up || !emitters.empty();
}

void Fluid::set_drains(std::span<const Bounds> drains) {
  constexpr std::uint64_t most_drains = detail::FluidParticles::most_drains;
  if (drains.size() > most_drains)
    fail(ErrorCode::limit_exceeded, "fluid: {} drains are more than {}", drains.size(), most_drains);
  std::vector<float4> corners;
  for (const Bounds& drain : drains) {
    detail::require_finite("fluid: a drain's lower corner", drain.lower);
    detail::require_finite("fluid: a drain's upper corner", drain.upper);
    if (drain.lower.x > drain.upper.x || drain.lower.y > drain.upper.y || drain.lower.z > drain.upper.z)
      throw Error(ErrorCode::invalid_argument, "fluid: a drain's lower corner is past its upper one");
    corners.insert(corners.end(), {pack(drain.lower), pack(drain.upper)});
  }

  if (!corners.empty()) impl_->device.write(impl_->particles.drains, corners);
  if (drains.size() != impl_->drain_count) ++impl_->changes;
  impl_->drain_count = static_cast<std::uint32_t>(drains.size());
}

void Fluid::on_substep(std::function<void(hal::Commands&, float)> record) {
  impl_->user_commands = std::move(record);
  ++impl_->changes;
}

void Fluid::step(float seconds) { impl_->alone.step(seconds); }
std::uint32_t Fluid::substeps(float seconds) const { return impl_->substeps(seconds); }
Solver& Fluid::solver() { return *impl_; }
hal::View<float4> Fluid::positions() const { return impl_->particles.positions; }
hal::View<float4> Fluid::velocities() const { return impl_->particles.velocities; }
hal::View<std::uint32_t> Fluid::ids() const { return impl_->particles.ids; }
hal::View<std::uint32_t> Fluid::liquids() const { return impl_->particles.liquids; }
hal::View<float> Fluid::pressures() const { return impl_->particles.pressures; }
const NeighborGrid& Fluid::grid() const { return impl_->particles.grid; }
std::uint64_t Fluid::count() const { return impl_->slots_used(); }

const FluidDesc& Fluid::desc() const {
  impl_->desc.colliders = impl_->colliders.address();
  return impl_->desc;
}

FluidStats Fluid::stats() const {
  const std::vector<float4> positions = impl_->device.read(this->positions());
  const std::vector<float4> velocities = impl_->device.read(this->velocities());
  const FluidCounters counters = impl_->counters();
  FluidStats stats{.refused = counters.refused, .crowded = counters.crowded};
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (!is_alive(positions[i])) continue;
    const double compression = std::max(positions[i].w - 1.0, 0.0);
    const double speed = length({velocities[i].x, velocities[i].y, velocities[i].z});
    ++stats.count;
    stats.mean_compression += compression;
    stats.mean_speed += speed;
    stats.max_compression = std::max(stats.max_compression, compression);
    stats.max_speed = std::max(stats.max_speed, speed);
  }

  const auto count = static_cast<double>(std::max<std::uint64_t>(stats.count, 1));
  stats.mean_compression /= count;
  stats.mean_speed /= count;
  return stats;
}

std::vector<GaugeReading> Fluid::read_gauges(std::span<const Vec3> points) const {
  const Impl& self = *impl_;
  if (points.size() > most_gauges)
    fail(ErrorCode::limit_exceeded, "fluid: {} gauges are more than {}", points.size(), most_gauges);
  if (points.empty()) return {};
  std::vector<float4> packed;
  for (const Vec3 point : points) {
    detail::require_finite("fluid: a gauge's position", point);
    packed.push_back(pack(point));
  }

  const Vec3 pull = self.desc.gravity * self.desc.gravity;
  const float4 across = pull.y >= std::max(pull.x, pull.z) ? float4{1, 0, 1, 0}
                        : pull.z >= pull.x                 ? float4{1, 1, 0, 0}
                                                           : float4{0, 1, 1, 0};
  const auto gauges = detail::upload(self.device, packed, "gauges");
  hal::Commands commands = self.device.record();
  const auto sums = commands.scratch<kernels::Reading>(points.size());
  commands.dispatch(kernels::fluid_read_gauges, points.size(), sums, gauges, positions(), velocities(), pressures(),
                    liquids(), self.pace.constants(1), across, self.pace.heavier_density());
  self.device.submit(commands);

  std::vector<GaugeReading> readings;
  for (const auto& [velocity, amounts] : self.device.read(sums))
    readings.push_back({velocity.w, amounts.y, amounts.x, detail::unpack(velocity)});
  return readings;
}

std::uint64_t Fluid::state_hash() const {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const hal::View<float4>& view : {positions(), velocities()})
    for (const std::uint32_t word : impl_->device.read(view.as<std::uint32_t>())) hash = (hash ^ word) * 0x100000001b3U;
  return hash;
}

}  // namespace gimbal::particles

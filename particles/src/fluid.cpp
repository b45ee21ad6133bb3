#include "checks.hpp"
#include "fluid_step.kernel.hpp"
#include "nozzles.hpp"

#include <gimbal/compute/primitives.hpp>
#include <gimbal/support/fail.hpp>

#include <bit>

namespace gimbal::particles {
namespace {

using detail::owned_buffer;
using detail::pack;

/// The spacings that sound travels in a substep. Water is still stable at 1.2; the rest is for light bodies.
constexpr float courant_number = 1.0F;
/// Calms sound, and leaves a flow that keeps its volume alone.
constexpr float bulk_damping = 0.25F;
/// Monaghan's alpha.
constexpr float artificial_viscosity = 0.02F;
/// No particle is faster than sound, so this is also the least speed limit, in metres a second.
constexpr float least_sound_speed = 10;
constexpr std::uint32_t most_substeps = 4096;
constexpr std::uint64_t most_drains = 64;
/// In spacings. A float there still tells apart 1/256 of one.
constexpr float furthest_wall = 60000;

// As in fluid_step.kernel.
constexpr std::uint64_t list_entries = 13;
constexpr float cover_at_rest = 0.1497F;
struct FluidCounters {
  std::uint32_t crowded, emitted, refused;
};

const FluidDesc& checked(const hal::Device& device, const FluidDesc& desc) {
  detail::require_positive("fluid: the spacing", desc.spacing);
  detail::require_positive("fluid: the density", desc.density);
  detail::require_positive("fluid: the compression", desc.compression);
  detail::require_not_negative("fluid: the viscosity", desc.viscosity);
  detail::require_finite("fluid: gravity", desc.gravity);
  detail::require_finite("fluid: the tank's lower corner", desc.tank.lower);
  detail::require_finite("fluid: the tank's upper corner", desc.tank.upper);

  const Vec3 size = desc.tank.size();
  if (std::min({size.x, size.y, size.z}) < 2 * desc.spacing)
    fail(ErrorCode::invalid_argument, "fluid: the tank is {} by {} by {}, but each side needs two spacings of {}",
         size.x, size.y, size.z, desc.spacing);

  const auto& [lower, upper] = desc.tank;
  if (std::max({-lower.x, -lower.y, -lower.z, upper.x, upper.y, upper.z}) > furthest_wall * desc.spacing)
    fail(ErrorCode::limit_exceeded, "fluid: the tank must lie within {} spacings of the origin", furthest_wall);
  detail::require_capacity("fluid", device, desc.capacity, list_entries * sizeof(uint2));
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

struct Fluid::Impl {
  Impl(const hal::Device& on, const FluidDesc& description)
      : device(on),
        desc(checked(on, description)),
        colliders(desc.colliders),
        grid(on, {.capacity = desc.capacity, .radius = 2 * desc.spacing, .bounds = desc.tank}),
        placed(owned_buffer<float4>(on, desc.capacity, "fluid placed")),
        moving(owned_buffer<float4>(on, desc.capacity, "fluid moving")),
        drains(owned_buffer<float4>(on, 2 * most_drains, "fluid drains")),
        covers(owned_buffer<float2>(on, desc.capacity, "fluid covers")),
        list(owned_buffer<uint2>(on, desc.capacity * list_entries, "fluid neighbours")),
        counter_words(owned_buffer<std::uint32_t>(on, sizeof(FluidCounters) / 4, "fluid counters")),
        commands(on.record()) {
    if (!desc.positions.bytes) own_positions = owned_buffer<float4>(on, desc.capacity, "fluid positions");
    if (!desc.velocities.bytes) own_velocities = owned_buffer<float4>(on, desc.capacity, "fluid velocities");
    positions = own_positions ? own_positions.view() : desc.positions.view(0, desc.capacity);
    velocities = own_velocities ? own_velocities.view() : desc.velocities.view(0, desc.capacity);
    commands.fill(positions, std::bit_cast<std::uint32_t>(nowhere));
    commands.fill(velocities);
    device.submit(commands);
  }

  double tank_particles() const {
    const Vec3 size = desc.tank.size() / desc.spacing;
    return double{size.x} * size.y * size.z;
  }
  /// No more than fill the tank.
  std::uint64_t most() const {
    return static_cast<std::uint64_t>(std::min(static_cast<double>(desc.capacity), tank_particles() + 0.5));
  }

  /// Joules a kilogram that a fall to the bottom of the tank would give, which bounds pressure / density.
  float energy_of(Vec3 position, Vec3 velocity = {}) const {
    const Vec3 g = desc.gravity;
    const auto& [lower, upper] = desc.tank;
    const Vec3 bottom{g.x > 0 ? upper.x : lower.x, g.y > 0 ? upper.y : lower.y, g.z > 0 ? upper.z : lower.z};
    return dot(g, bottom - position) + dot(velocity, velocity) / 2;
  }
  float energy_of_pool(std::uint64_t particles) const {
    return 2 * energy_of(desc.tank.center()) * static_cast<float>(static_cast<double>(particles) / tank_particles());
  }
  /// At rest the mean compression is half of energy / speed^2, and a sudden load doubles it.
  float sound_speed() const { return std::max(std::sqrt(energy / desc.compression), least_sound_speed); }
  float viscosity() const { return desc.viscosity + artificial_viscosity * sound_speed() * desc.spacing / 10; }

  std::uint32_t substeps(float seconds) const {
    detail::require_positive("fluid: the time step", seconds);
    const float rate =
        sound_speed() / (courant_number * desc.spacing) + 8 * desc.viscosity / (desc.spacing * desc.spacing);
    const float count = std::ceil(seconds * rate);
    if (!(count <= most_substeps))
      fail(ErrorCode::limit_exceeded,
           "fluid: a step of {} s needs {} substeps, and the most is {}. Take shorter steps, or "
           "lower the speeds, heights or viscosity",
           seconds, count, most_substeps);
    return std::max(static_cast<std::uint32_t>(count), 1U);
  }

  kernels::FluidStep constants(float dt) const {
    return {.lower = pack(desc.tank.lower),
            .upper = pack(desc.tank.upper),
            .gravity = pack(desc.gravity),
            .spacing = desc.spacing,
            .dt = dt,
            .sound_speed = sound_speed(),
            .bulk_damping = bulk_damping,
            .viscosity = viscosity(),
            // No slip: the layer next to a wall is sheared over half a spacing.
            .wall_drag = 2 * desc.viscosity * dt / (desc.spacing * desc.spacing * cover_at_rest),
            .capacity = static_cast<std::uint32_t>(desc.capacity),
            .drains = drain_count};
  }

  void record_substep(const kernels::FluidStep& step) {
    const std::uint64_t slots = desc.capacity;
    grid.build(commands, positions);
    if (colliders)
      commands.dispatch(kernels::fluid_touch, slots, covers, grid.sorted(), colliders->shapes(), colliders->meshes(),
                        step);
    commands.dispatch(kernels::fluid_density, slots, placed, moving, list, grid.sorted(), velocities, grid.order(),
                      grid.starts(), covers, grid.layout(), step);
    commands.dispatch(kernels::fluid_force, slots, positions, velocities, counter_words, placed, moving, list,
                      grid.starts(), drains, grid.layout(), step);
    if (colliders) {
      commands.dispatch(kernels::fluid_collide, slots, positions, velocities, colliders->impulses(), placed, covers,
                        colliders->shapes(), colliders->meshes(), step,
                        desc.density * desc.spacing * desc.spacing * desc.spacing);
      colliders->advance(commands, step.dt);
    }
    if (user_commands) user_commands(commands, step.dt);
  }

  void record(float seconds) {
    const std::uint32_t count = substeps(seconds);
    recorded_seconds = 0;
    commands.clear();
    if (colliders) colliders->begin_step(commands, seconds);
    for (std::uint32_t i = 0; i < count; ++i) record_substep(constants(seconds / static_cast<float>(count)));
    if (born)
      commands.dispatch(kernels::fluid_emit, device.count(born) / 2, positions, velocities, counter_words, born,
                        grid.count(), born_count, static_cast<std::uint32_t>(most()));
    recorded_seconds = seconds;
  }

  void raise_energy(float least) {
    if (least <= energy) return;
    energy = least;
    recorded_seconds = 0;
  }

  void make_room_for_emitters(float seconds) {
    const std::uint64_t needed = 2 * nozzles.most_in(seconds, desc);
    if (needed <= (born ? device.count(born) : 0)) return;
    born = owned_buffer<float4>(device, std::bit_ceil(needed), "fluid emitted");
    recorded_seconds = 0;
  }

  FluidCounters counters() const {
    const std::vector<std::uint32_t> words = device.read(counter_words);
    return {words[0], words[1], words[2]};
  }
  /// Every slot from here on is empty.
  std::uint64_t slots_used() const { return device.read(grid.count())[0] + (born ? counters().emitted : 0) + added; }

  void require_room(double particles, std::uint64_t used) const {
    if (particles + static_cast<double>(used) > static_cast<double>(most()))
      fail(ErrorCode::limit_exceeded, "fluid: {} more particles do not fit beside {}, since the {} is {}", particles,
           used, most() < desc.capacity ? "most that the tank holds" : "capacity", most());
  }

  hal::Device device;
  FluidDesc desc;
  detail::GivenColliders colliders;
  NeighborGrid grid;
  hal::Owned<hal::Buffer<float4>> own_positions, own_velocities, placed, moving, drains, born;
  hal::Owned<hal::Buffer<float2>> covers;
  hal::Owned<hal::Buffer<uint2>> list;
  hal::Owned<hal::Buffer<std::uint32_t>> counter_words;
  hal::View<float4> positions, velocities;

  hal::Commands commands;
  float recorded_seconds = 0;  ///< 0 when the recording is out of date.
  std::function<void(hal::Commands&, float)> user_commands;
  detail::Nozzles nozzles;
  hal::Value<std::uint32_t> born_count;
  std::uint32_t drain_count = 0;
  std::uint64_t added = 0;  ///< Since the last sort.
  float energy = 0;
};

Fluid::Fluid(const hal::Device& device, const FluidDesc& desc) : impl_(std::make_unique<Impl>(device, desc)) {}
Fluid::Fluid(Fluid&&) noexcept = default;
Fluid& Fluid::operator=(Fluid&&) noexcept = default;
Fluid::~Fluid() = default;

void Fluid::add(std::span<const Vec3> positions, std::span<const Vec3> velocities) {
  Impl& self = *impl_;
  if (!velocities.empty() && velocities.size() != positions.size())
    fail(ErrorCode::invalid_argument, "fluid: {} velocities do not match {} positions", velocities.size(),
         positions.size());
  if (positions.empty()) return;

  const std::uint64_t used = self.slots_used();
  self.require_room(static_cast<double>(positions.size()), used);
  std::vector<float4> packed_positions(positions.size());
  std::vector<float4> packed_velocities(positions.size());
  float energy = self.energy_of_pool(used + positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Vec3 velocity = velocities.empty() ? Vec3{} : velocities[i];
    if (!is_finite(positions[i]) || !std::isfinite(dot(velocity, velocity)))
      fail(ErrorCode::not_finite, "fluid: the position or velocity of particle {} is not finite", i);
    const Vec3 position = clamped(positions[i], self.desc.tank);
    energy = std::max(energy, self.energy_of(position, velocity));
    packed_positions[i] = pack(position, 1);
    packed_velocities[i] = pack(velocity);
  }

  self.device.write(self.positions.view(used), packed_positions);
  self.device.write(self.velocities.view(used), packed_velocities);
  self.added += positions.size();
  self.raise_energy(energy);
}

std::uint64_t Fluid::fill(const Bounds& block, Vec3 velocity) {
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
  add(positions, std::vector<Vec3>(positions.size(), velocity));
  return positions.size();
}

void Fluid::carve() {
  Impl& self = *impl_;
  const Colliders* colliders = self.colliders.get();
  if (!colliders) return;
  hal::Commands commands = self.device.record();
  commands.dispatch(kernels::fluid_touch, self.desc.capacity, self.covers, self.positions, colliders->shapes(),
                    colliders->meshes(), self.constants(0));
  commands.dispatch(kernels::fluid_carve, self.desc.capacity, self.positions, self.covers);
  self.grid.build(commands, self.positions);
  compute::gather(commands, self.moving.get(), self.velocities, self.grid.order());
  commands.copy(self.grid.sorted(), self.positions);
  commands.copy(self.moving, self.velocities);
  commands.fill(self.counter_words.view(offsetof(FluidCounters, emitted) / 4, 1));
  self.device.submit(commands);
  self.added = 0;
}

void Fluid::set_emitters(std::span<const Emitter> emitters) {
  Impl& self = *impl_;
  self.nozzles.set(emitters, self.desc);
  for (const Emitter& emitter : emitters)
    self.raise_energy(std::max(self.energy_of(clamped(emitter.position, self.desc.tank), emitter.velocity),
                               self.energy_of_pool(self.most())));
}

void Fluid::set_drains(std::span<const Bounds> drains) {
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

  if (!corners.empty()) impl_->device.write(impl_->drains, corners);
  if (drains.size() != impl_->drain_count) impl_->recorded_seconds = 0;
  impl_->drain_count = static_cast<std::uint32_t>(drains.size());
}

void Fluid::on_substep(std::function<void(hal::Commands&, float)> record) {
  impl_->user_commands = std::move(record);
  impl_->recorded_seconds = 0;
}

void Fluid::step(float seconds) {
  Impl& self = *impl_;
  self.substeps(seconds);  // Refuses a bad step before anything changes.
  self.colliders.require_present();
  self.make_room_for_emitters(seconds);
  if (seconds != self.recorded_seconds) self.record(seconds);

  const std::span<const float4> born = self.nozzles.emit(seconds, self.desc);
  if (!born.empty()) self.device.write(self.born, born);
  self.born_count.set(static_cast<std::uint32_t>(born.size() / 2));
  self.device.submit(self.commands);
  self.added = 0;
}

std::uint32_t Fluid::substeps(float seconds) const { return impl_->substeps(seconds); }
hal::View<float4> Fluid::positions() const { return impl_->positions; }
hal::View<float4> Fluid::velocities() const { return impl_->velocities; }
const NeighborGrid& Fluid::grid() const { return impl_->grid; }
std::uint64_t Fluid::count() const { return impl_->slots_used(); }

const FluidDesc& Fluid::desc() const {
  impl_->desc.colliders = impl_->colliders.address();
  return impl_->desc;
}

FluidStats Fluid::stats() const {
  const std::vector<float4> positions = impl_->device.read(impl_->positions);
  const std::vector<float4> velocities = impl_->device.read(impl_->velocities);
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

std::uint64_t Fluid::state_hash() const {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const hal::View<float4>& view : {impl_->positions, impl_->velocities})
    for (const std::uint32_t word : impl_->device.read(view.as<std::uint32_t>())) hash = (hash ^ word) * 0x100000001b3U;
  return hash;
}

}  // namespace gimbal::particles

#include "workload.hpp"

#include <gimbal/compute/compute.hpp>
#include <gimbal/particles/surface.hpp>

#include <algorithm>
#include <set>

namespace gimbal::bench {
namespace {

using particles::Fluid;

constexpr float fluid_frame = 1 / 60.0F;

/// A block at one end of a tank that is three times as long and as high.
Fluid dam(const hal::Device& device, Vec3 block, float spacing, particles::Colliders* colliders = nullptr) {
  const Vec3 count = block / spacing;
  Fluid fluid(device,
              {.capacity = static_cast<std::uint64_t>(std::round(count.x) * std::round(count.y) * std::round(count.z)),
               .spacing = spacing,
               .tank = {{}, {3 * block.x, 3 * block.y, block.z}},
               .colliders = colliders});
  fluid.fill({{}, block});
  return fluid;
}

double seconds_to_run(const hal::Device& device, Fluid& fluid, int frames) {
  device.wait();
  return wall_seconds([&] {
    for (int i = 0; i < frames; ++i) fluid.step(fluid_frame);
    device.wait();
  });
}

/// The largest mean compression of any substep of the run.
double peak_compression(const hal::Device& device, Fluid& fluid, int frames) {
  const std::uint64_t count = fluid.desc().capacity;
  const auto density = compute::ArrayView<float>(device, fluid.positions().as<float>()).as_matrix(count, 4).column(3);
  const compute::Matrix<float> excess(device, count, 1);
  const compute::Array<float> total(device, 1), peak(device, 1);
  fluid.on_substep([&](hal::Commands& commands, float) {
    assign(commands, excess, max(density - 1, 0));
    sum(commands, total, excess);
    assign(commands, peak, max(peak, total));
  });

  seconds_to_run(device, fluid, frames);
  fluid.on_substep({});
  return peak.read()[0] / static_cast<double>(count);
}

/// Wendland's C4 kernel with a radius of 2.6, which sums to 1 over a lattice.
double wendland(double distance) {
  const double q = std::min(distance / 2.6, 1.0);
  return 1 / 3.6 * std::pow(1 - q, 6) * (1 + 6 * q + 35 * q * q / 3);
}

/// Sums the density of some particles over all the others, in doubles. Walls may only add to it.
bool densities_are_full_sums(const hal::Device& device, const Fluid& fluid) {
  const std::vector<float4> summed_at = device.read(fluid.grid().sorted());
  const std::vector<float4> result = device.read(fluid.positions());
  const double spacing = fluid.desc().spacing;
  const Vec3 tank = fluid.desc().tank.upper;
  return std::ranges::all_of(random_words(48, 5), [&](std::uint32_t word) {
    const float4 p = summed_at[word % summed_at.size()];
    double density = 0;
    for (const float4 other : summed_at) {
      if (std::abs(other.x - p.x) > 3 * spacing) continue;
      density += wendland(std::hypot(double{other.x} - p.x, double{other.y} - p.y, double{other.z} - p.z) / spacing);
    }
    const double error = result[word % summed_at.size()].w - density;
    const bool by_wall = std::min({p.x, p.y, p.z, tank.x - p.x, tank.y - p.y, tank.z - p.z}) < 2.3 * spacing;
    return error > -2e-3 && (by_wall || error < 2e-3);
  });
}

/// The same run with boxes and balls of four spacings all through the block, of half to twice its density. As with an
/// engine, the host waits for their impulses in every step. Empty if the water did not carry them along.
std::optional<double> seconds_with_bodies(const hal::Device& device, Vec3 block, float spacing, std::uint32_t count,
                                          int frames) {
  const float half = 2 * spacing;
  const auto side = static_cast<std::uint32_t>(std::lround(std::cbrt(count)));
  const std::vector<float> densities = random_floats(count, 9, 500, 2000);
  std::vector<particles::ColliderShape> shapes;
  std::vector<particles::ColliderBody> bodies;
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto at = [side](std::uint32_t cell) {
      return (static_cast<float>(cell % side) + 0.5F) / static_cast<float>(side);
    };
    const float mass = densities[i] * half * half * half * (i % 2 == 0 ? 8 : 4.19F);
    shapes.push_back({.kind = i % 2 == 0 ? particles::ColliderKind::box : particles::ColliderKind::sphere,
                      .size = {half, half, half},
                      .body = i});
    bodies.push_back({.pose = {Vec3{at(i), at(i / side), at(i / side / side)} * block},
                      .acceleration = {0, -9.81F, 0},
                      .inverse_mass = 1 / mass});
  }

  particles::Colliders colliders(device, {.capacity = count, .mesh_bytes = 0});
  colliders.set_shapes(shapes);
  colliders.set_bodies(bodies);
  Fluid fluid = dam(device, block, spacing, &colliders);
  fluid.carve();
  const Vec3 margin{half, half, half};
  const Vec3 upper = fluid.desc().tank.upper - margin;

  const auto step = [&] {
    colliders.set_bodies(bodies);
    fluid.step(fluid_frame);
    for (std::size_t i = 0; const particles::BodyImpulse& impulse : colliders.read_impulses()) {
      particles::ColliderBody& body = bodies[i++];
      const Vec3 velocity = body.velocity + impulse.linear * body.inverse_mass + body.acceleration * fluid_frame;
      const Vec3 to = body.pose.position + velocity * fluid_frame;
      const Vec3 kept{std::clamp(to.x, half, upper.x), std::clamp(to.y, half, upper.y),
                      std::clamp(to.z, half, upper.z)};
      body.velocity = (kept - body.pose.position) / fluid_frame;
      body.pose.position = kept;
    }
  };
  step();
  const double seconds = wall_seconds([&] {
    for (int i = 0; i < frames; ++i) step();
  });

  double travel = 0;
  for (const particles::ColliderBody& body : bodies) travel += (body.pose.position.x - block.x / 2) / count;
  return travel > 0.1 && fluid.stats().mean_compression < 0.02 ? std::optional(seconds) : std::nullopt;
}

/// Empty if the mesh does not hold the fluid's volume.
std::optional<double> seconds_to_mesh(const Trial& trial, const Fluid& fluid) {
  const particles::FluidDesc& desc = fluid.desc();
  const particles::SurfaceMesher mesher(
      trial.device, {.bounds = desc.tank, .spacing = desc.spacing, .capacity = desc.capacity + 10'000});
  const Timing timing = trial.time([&](hal::Commands& commands) { mesher.build(commands, fluid); });

  const particles::SurfaceMesh mesh = mesher.read();
  double volume = 0;
  for (std::size_t i = 0; i < mesh.indices.size(); i += 3)
    volume += dot(cross(mesh.positions[mesh.indices[i]], mesh.positions[mesh.indices[i + 1]]),
                  mesh.positions[mesh.indices[i + 2]]) /
              6;
  const double share = volume / (static_cast<double>(desc.capacity) * std::pow(desc.spacing, 3));
  return std::abs(share - 1) < 0.05 ? std::optional(timing.device) : std::nullopt;
}

void run_fluid(Trial& trial) {
  const hal::Device& device = trial.device;
  const float spacing = trial.small ? 0.125F : 0.02F;
  const int frames = trial.small ? 30 : 120;

  // The block is cut across, in slices one particle thick, until ten of it fit. The figures are for a particle: its
  // largest buffer, and what a frame's substeps read and write.
  const double in_ten_slices = 10 * std::round(2 / spacing) * std::round(1 / spacing);
  const auto cost = [&](double slices) {
    return Cost{.view_bytes = 48 * in_ten_slices * slices, .bytes = 8e3 * in_ten_slices * slices};
  };
  const std::uint64_t slices = std::max<std::uint64_t>(trial.fit(trial.small ? 8 : 200, cost), 4);
  const Vec3 block{2, 1, static_cast<float>(slices) * spacing};

  const auto early_seconds = [&](float width) {
    Fluid fluid = dam(device, {block.x, block.y, block.z * width}, spacing);
    seconds_to_run(device, fluid, 2);
    return seconds_to_run(device, fluid, trial.small ? 4 : 8);
  };
  const double ten_times = early_seconds(10) / early_seconds(1);

  Fluid watched = dam(device, block, spacing);
  const double compression = peak_compression(device, watched, frames);
  const auto count = static_cast<double>(watched.desc().capacity);
  const particles::FluidStats stats = watched.stats();
  bool verified = compression <= 0.02 && stats.count == watched.desc().capacity && stats.crowded == 0 &&
                  densities_are_full_sums(device, watched);

  std::vector<double> times(3);
  std::set<std::uint64_t> hashes;
  double bytes = 0;
  for (double& time : times) {
    const std::uint64_t before = device.allocated_bytes();
    Fluid fluid = dam(device, block, spacing);
    time = seconds_to_run(device, fluid, frames);
    bytes = static_cast<double>(device.allocated_bytes() - before);
    hashes.insert(fluid.state_hash());
    verified = verified && fluid.stats().count == stats.count && fluid.stats().mean_compression <= 0.01;
  }
  verified = verified && hashes.size() == 1;

  const double time = median(times);
  const std::optional<double> with_bodies = seconds_with_bodies(device, block, spacing, trial.small ? 8 : 1000, frames);
  const std::optional<double> meshing = seconds_to_mesh(trial, watched);
  verified = verified && with_bodies && meshing;
  const double substeps = frames * watched.substeps(fluid_frame);
  trial.report({.value = frames * fluid_frame / time,
                .verified = verified,
                .timing = {time, time, times.size() + 1},
                .figures = {{"particles", count},
                            {"peak_mean_compression", compression},
                            {"substeps", substeps},
                            {"particle_steps_per_second", count * substeps / time},
                            {"bytes_per_particle", bytes / count},
                            {"cost_of_ten_times", ten_times},
                            {"cost_with_bodies", with_bodies.value_or(0) / time},
                            {"meshing_ms", meshing.value_or(0) * 1e3}}});
}

const Registration fluid_entry{{.name = "fluid",
                                .summary = "A dam break of a million particles, in simulated seconds a second",
                                .unit = "s/s",
                                .higher_is_better = true,
                                .full_size_on_cpu = false,
                                .run = run_fluid}};

}  // namespace
}  // namespace gimbal::bench

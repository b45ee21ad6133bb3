#include "fluid_fixture.hpp"
#include "grid_search.kernel.hpp"

#include <numbers>
#include <random>
#include <set>

namespace gimbal::particles::fixtures {
namespace {

class Water : public OnSharedDevice {
protected:
  void expect_whole(const Fluid& fluid, std::uint64_t count) const {
    const FluidStats stats = fluid.stats();
    EXPECT_EQ(stats.count, count);
    EXPECT_TRUE(std::isfinite(stats.mean_speed + stats.mean_compression));
    Bounds all = extent_of(fluid);
    all.add(fluid.desc().tank.lower);
    all.add(fluid.desc().tank.upper);
    EXPECT_EQ(all.size(), fluid.desc().tank.size()) << "a particle left the tank";
  }
};
GIMBAL_ON_COMPUTE_BACKENDS(Water);

/// Wendland's C4 function with a radius of 2.6, cut off at 2.3.
double wendland(double distance) {
  const double q = distance / 2.6;
  return distance < 2.3 ? std::pow(1 - q, 6) * (1 + 6 * q + 35 * q * q / 3) : 0;
}

/// The same, scaled so that a lattice sums to 1.
double density_share(double distance) {
  static const double lattice = 1 + 6 * wendland(1) + 12 * wendland(std::sqrt(2)) + 8 * wendland(std::sqrt(3)) +
                                6 * wendland(2) + 24 * wendland(std::sqrt(5));
  return wendland(distance) / lattice;
}

std::vector<Vec3> random_cube(std::size_t count, float side) {
  std::mt19937 random(3);
  std::uniform_real_distribution<float> within(5 - side / 2, 5 + side / 2);
  std::vector<Vec3> points(count);
  for (Vec3& point : points) point = {within(random), within(random), within(random)};
  return points;
}

// The denser cloud overflows the lists of neighbours. Had it dropped one of a pair, momentum would not cancel.
TEST_P(Water, DensityIsTheFullSumAndMomentumIsKept) {
  for (const float side : {0.9F, 0.45F}) {
    Fluid fluid(device, {.capacity = 800, .spacing = 0.1F, .tank = {{}, {10, 10, 10}}, .gravity = {}});
    fluid.add(random_cube(800, side));
    fluid.step(1e-4F);
    const std::vector<float4> before = device.read(fluid.grid().sorted());
    const std::vector<float4> after = device.read(fluid.positions());
    for (std::size_t i = 0; i < before.size(); ++i) {
      double density = 0;
      for (const float4 other : before)
        density += density_share(length({other.x - before[i].x, other.y - before[i].y, other.z - before[i].z}) / 0.1);
      ASSERT_NEAR(after[i].w, density, 4e-4 * density);
    }
    Vec3 momentum;
    for (const float4 v : device.read(fluid.velocities())) momentum += {v.x, v.y, v.z};
    EXPECT_LT(length(momentum), 1e-3 * fluid.stats().mean_speed);
  }
}

TEST_P(Water, RestingTankSettles) {
  // A dispatch costs an emulated GPU most of a millisecond, and larger particles take fewer substeps.
  const float scale = device.info().kind == hal::DeviceKind::software ? 8 : 1;
  Fluid fluid(device, tank_of(Vec3{0.8F, 1, 0.8F} * scale, sized(0.05F, 0.2F) * scale));
  const std::uint64_t count = fluid.fill({{}, Vec3{0.8F, 0.6F, 0.8F} * scale});
  for (int second = 0; second < 60; ++second) {
    for (int i = 0; i < 4; ++i) fluid.step(0.25F);
    ASSERT_LE(fluid.stats().mean_compression, 0.01) << "after " << second + 1 << " s";
  }
  expect_whole(fluid, count);
  RecordProperty("mean_compression", std::to_string(fluid.stats().mean_compression));
  EXPECT_LT(fluid.stats().mean_speed, 0.005 * scale);
  double height = 0;
  for (const Vec3 point : points_of(fluid)) height += point.y / static_cast<double>(count);
  EXPECT_NEAR(height / scale, 0.3, 0.015);
}

TEST_P(Water, ColumnCollapsesAsMartinAndMoyceMeasured) {
  constexpr float a = 0.5F;
  const float spacing = a / sized(50.0F, 8.0F);
  const float width = spacing * sized(20.0F, 3.0F);
  FluidDesc desc = tank_of({6 * a, 2.5F * a, width}, spacing);
  desc.capacity /= 7;
  Fluid fluid(device, desc);
  fluid.fill({{}, {a, 2 * a, width}});
  float now = 0;
  for (const auto [time, front] :
       {Vec2{0.84F, 1.22F}, {1.43F, 1.67F}, {1.98F, 2.33F}, {2.51F, 3.00F}, {2.98F, 3.67F}, {3.33F, 4.11F}}) {
    fluid.step((time - now) / std::sqrt(2 * 9.81F / a));
    now = time;
    const float ratio = (extent_of(fluid).upper.x + spacing / 2) / a / front;
    EXPECT_TRUE(ratio >= 0.9F && ratio <= 1.25F) << ratio << " of the measured front at T = " << time;
  }
}

// A film on a slope reaches a mean speed of g h^2 / (3 viscosity).
TEST_P(Water, ThickFluidRunsDownASlopeAsNusseltFound) {
  constexpr float depth = 0.1F, pull = 0.5F, viscosity = 0.05F;
  const float spacing = depth / sized(8.0F, 3.0F);
  const Vec3 size{1.2F, 0.2F, sized(1.2F, 0.4F)};
  FluidDesc desc = tank_of(size, spacing);
  desc.capacity = desc.capacity / 2 + 1;
  desc.gravity.x = pull;
  desc.viscosity = viscosity;
  Fluid fluid(device, desc);
  fluid.fill({{}, {size.x, depth, size.z}});
  fluid.step(0.2F);
  const std::vector<float4> positions = device.read(fluid.positions());
  const std::vector<float4> velocities = device.read(fluid.velocities());
  double sum = 0, count = 0;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (std::hypot(positions[i].x - size.x / 2, positions[i].z - size.z / 2) > 0.1F) continue;
    sum += velocities[i].x;
    ++count;
  }
  const double started = 1 - std::exp(-viscosity * 0.2 * std::pow(std::numbers::pi / 2 / depth, 2));
  const double expected = started * pull * depth * depth / (3 * viscosity);
  RecordProperty("share_of_expected_speed", std::to_string(sum / count / expected));
  EXPECT_NEAR(sum / count, expected, 0.25 * expected);
}

TEST_P(Water, TwoRunsGiveTheSameBits) {
  device = open();  // With validation.
  const auto hash_after = [&](int frames) {
    Colliders colliders(device, {.capacity = 1, .mesh_bytes = 0});
    colliders.set_shapes({{{.kind = ColliderKind::sphere, .size = {0.15F}}}});
    FluidDesc desc = tank_of({0.8F, 0.6F, 0.5F}, sized(0.02F, 0.1F));
    desc.colliders = &colliders;
    Fluid fluid(device, desc);
    fluid.fill({{}, {0.4F, 0.5F, 0.5F}}, {2, 0, 0});
    for (int i = 0; i < frames; ++i) {
      colliders.set_bodies({{{.pose = {{0.6F, 0.2F, 0.25F}}, .inverse_mass = 0.1F}}});
      fluid.step(frame);
    }
    EXPECT_NE(colliders.read_impulses()[0].linear, Vec3{});
    return fluid.state_hash();
  };
  const std::uint64_t hash = hash_after(10);
  EXPECT_EQ(hash_after(10), hash);
  EXPECT_NE(hash_after(9), hash);
}

TEST_P(Water, ParticlesAtOnePointOrFarAwaySpreadOut) {
  for (const std::size_t count : {std::size_t{40}, sized<std::size_t>(200000, 2100)}) {
    Fluid fluid(device, {.capacity = count + 2, .spacing = 0.1F, .tank = {{}, {20, 20, 20}}, .gravity = {}});
    fluid.add(std::vector<Vec3>(count, {10, 10, 10}));
    fluid.add({{{1e30F, -1e9F, 3}, {-3e38F, 3e38F, 0}}});
    run(fluid, sized(60, 20));
    expect_whole(fluid, count + 2);
    EXPECT_LT(fluid.stats().mean_compression, 0.2);
    EXPECT_EQ(fluid.stats().crowded > 0, count > 2048);
  }
}

TEST_P(Water, SurvivesBeingCrushed) {
  Colliders colliders(device, {.capacity = 1, .mesh_bytes = 0});
  colliders.set_shapes({{{.size = {1, 1, 1}}}});
  FluidDesc desc = tank_of({0.5F, 0.5F, 0.5F}, sized(0.025F, 0.1F));
  desc.colliders = &colliders;
  Fluid fluid(device, desc);
  const std::uint64_t count = fluid.fill({{}, {0.5F, 0.3F, 0.5F}});
  for (int i = 0; i < 20; ++i) {
    colliders.set_bodies(
        {{{.pose = {{0.25F, 1.35F - 2 * frame * static_cast<float>(i), 0.25F}}, .velocity = {0, -2, 0}}}});
    fluid.step(frame);
  }
  expect_whole(fluid, count);
}

TEST_P(Water, StaysInASpinningShellOfTriangles) {
  Colliders colliders(device, {.capacity = 1, .mesh_bytes = 1024});
  colliders.set_shapes({{{.kind = ColliderKind::triangles, .size = {0.25F, 0.25F, 0.25F}, .mesh = unit_cube()}}});
  Fluid fluid(device, {.capacity = sized(4800U, 75U),
                       .spacing = sized(0.025F, 0.1F),
                       .tank = {{-1, -0.5F, -1}, {1, 1, 1}},
                       .colliders = &colliders});
  fluid.fill({{-0.25F, -0.25F, -0.25F}, {0.25F, 0.05F, 0.25F}});
  const Vec3 spin{2, 0, 3};
  const auto turn = [&](int frames) { return axis_angle(spin, length(spin) * frame * static_cast<float>(frames)); };
  const int frames = sized(120, 30);
  for (int i = 0; i < frames; ++i) {
    colliders.set_bodies({{{.pose = {{}, turn(i)}, .angular_velocity = spin}}});
    fluid.step(frame);
  }
  for (const Vec3 point : points_of(fluid)) {
    const Vec3 p = inverse(turn(frames)) * point;
    ASSERT_LT(std::max({std::abs(p.x), std::abs(p.y), std::abs(p.z)}), 0.25F);
  }
}

TEST_P(Water, EmittersAndDrainsKeepCount) {
  Fluid fluid(device, {.capacity = 100, .spacing = 0.1F, .tank = {{}, {9, 1, 1}}, .gravity = {}});
  fluid.set_emitters({{{.position = {0.5F, 0.5F, 0.5F}, .velocity = {7, 0, 0}, .radius = 0.11F}}});
  run(fluid, 11);  // 1.28 m of stream: 10 layers of 5, each 0.13 m from the next.
  EXPECT_EQ(fluid.count(), 50U);
  fluid.add({{{8, 0.5F, 0.5F}}});
  run(fluid, 11);
  EXPECT_EQ(fluid.stats().count, 100U);
  EXPECT_EQ(fluid.stats().refused, 20 * 5 + 1 - 100U);
  EXPECT_NEAR(fluid.stats().max_speed, 7, 0.01);

  fluid.set_emitters({});
  fluid.set_drains({{{{3.2F, 0, 0}, {3.3F, 1, 1}}}});
  run(fluid, 25);
  EXPECT_EQ(fluid.count(), 1U);
  EXPECT_EQ(fluid.fill({{}, {0.3F, 0.3F, 0.3F}}), 27U);
  run(fluid, 1);
  expect_whole(fluid, 28);
}

TEST_P(Water, ANozzleGivesItsAreaTimesItsSpeed) {
  for (const float radius : {0.3F, 0.6F, 0.75F, 1.0F, 1.3F, 1.5F, 2.0F, 3.2F}) {
    const double expected = std::numbers::pi * radius * radius * 100;
    Fluid fluid(device,
                {.capacity = 3500, .spacing = 1, .tank = {{}, {120, 20, 20}}, .gravity = {}, .compression = 0.5F});
    fluid.set_emitters({{{.position = {2, 10, 10}, .velocity = {50, 0, 0}, .radius = radius}}});
    for (int i = 0; i < 4; ++i) fluid.step(0.5F);
    EXPECT_NEAR(static_cast<double>(fluid.count()), expected, 0.05 * expected) << radius << " spacings";
  }
}

TEST_P(Water, AJetStaysTogether) {
  // Sound crosses many spacings in a step, which is when a tight stream bursts.
  Fluid fluid(device, {.capacity = 300, .spacing = 0.2F, .tank = {{}, {9, 4, 4}}, .gravity = {}, .compression = 5e-4F});
  fluid.set_emitters({{{.position = {1, 2, 2}, .velocity = {3, 0, 0}, .radius = 0.4F}}});
  for (int i = 0; i < 8; ++i) fluid.step(0.1F);
  EXPECT_LT(extent_of(fluid).size().y, 1);
}

TEST_P(Water, SubstepsFallAgainOnceWhatWasFastHasGone) {
  Fluid fluid(device, {.capacity = 20, .spacing = 1, .tank = {{}, {8, 4, 4}}, .gravity = {}});
  const std::uint32_t calm = fluid.substeps(0.5F);
  fluid.set_emitters({{{.position = {1, 2, 2}, .velocity = {80, 0, 0}, .radius = 0.5F}}});
  fluid.set_drains({{{{5, 0, 0}, {8, 4, 4}}}});
  EXPECT_GT(fluid.substeps(0.5F), 40 * calm);
  run(fluid, 2);

  fluid.set_emitters({});
  run(fluid, 8);
  EXPECT_EQ(fluid.substeps(0.5F), calm);
}

TEST(FluidPace, OneVeryFastParticleDoesNotEndTheRun) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  Fluid fluid(device, {.capacity = 9, .tank = {{}, {1, 1, 1}}});
  fluid.fill({{}, {0.1F, 0.1F, 0.1F}});
  const std::uint32_t calm = fluid.substeps(frame);
  fluid.add({{{0.5F, 0.5F, 0.5F}}}, {{{1e7F, 0, 0}}});
  run(fluid, 6);
  EXPECT_EQ(fluid.stats().count, 9U);
  EXPECT_LE(fluid.substeps(frame), 3 * calm);
}

// They cross several spacings between two sorts, and are found in the midst of others.
TEST(FluidPace, ParticlesFarFasterThanPlannedAddNoEnergy) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  Fluid fluid(device, {.capacity = 8000, .spacing = 0.01F, .tank = {{}, {0.2F, 0.4F, 0.2F}}, .gravity = {}});
  std::vector<float4> velocities(fluid.fill({{}, {0.2F, 0.2F, 0.2F}}));
  for (std::size_t i = 0; i < velocities.size(); i += 97) velocities[i] = {i % 2 == 0 ? 7.0F : -7.0F, 4, 5, 0};
  device.write(fluid.velocities(), velocities);

  const auto energy = [&] {
    double sum = 0;
    for (const float4 v : device.read(fluid.velocities())) sum += v.x * v.x + v.y * v.y + v.z * v.z;
    return sum;
  };
  const double before = energy();
  run(fluid, 10);
  RecordProperty("kept", std::to_string(energy() / before));
  EXPECT_LT(energy(), before);
}

TEST_P(Water, FiveHundredAtOnePointPart) {
  for (const Vec3 point : {Vec3{1, 1, 1}, Vec3{}}) {
    Fluid fluid(device, {.capacity = 500, .spacing = 0.1F, .tank = {{}, {2, 2, 2}}});
    fluid.add(std::vector<Vec3>(500, point));
    run(fluid, 30);
    expect_whole(fluid, 500);
    EXPECT_LT(fluid.stats().mean_compression, 0.02);
    EXPECT_LT(fluid.stats().max_compression, 1);
  }
}

TEST_P(Water, ParticlesKeepTheirNumberAndLiquid) {
  FluidDesc desc = tank_of({1, 1, 0.4F}, 0.1F);
  desc.second = SecondLiquid{};
  Fluid fluid(device, desc);
  const std::uint64_t first = fluid.fill({{}, {0.3F, 0.5F, 0.4F}});
  const std::uint64_t both = first + fluid.fill({{0.7F, 0, 0}, {1, 0.5F, 0.4F}}, {}, Liquid::second);
  // The w of a velocity is known to stay with its particle.
  std::vector<float4> marks;
  for (const std::uint32_t id : device.read(fluid.ids())) marks.push_back({0, 0, 0, static_cast<float>(id)});
  device.write(fluid.velocities(), marks);
  fluid.set_emitters(
      {{{.position = {0.5F, 0.9F, 0.2F}, .velocity = {0, -1, 0}, .radius = 0.05F, .liquid = Liquid::second}}});
  run(fluid, 25);

  const std::vector<std::uint32_t> ids = device.read(fluid.ids().view(0, fluid.count()));
  const std::vector<std::uint32_t> liquids = device.read(fluid.liquids());
  marks = device.read(fluid.velocities());
  EXPECT_GT(ids.size(), both);
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    ASSERT_EQ(marks[i].w, ids[i] < both ? static_cast<float>(ids[i]) : 0);
    ASSERT_EQ(liquids[i], ids[i] < first ? 0U : 1U);
  }
}

TEST(FluidLists, GiveTheSameBitsInSeveralPieces) {
  const auto hash_within = [](std::uint64_t bytes) {
    Fluid fluid(hal::Device::open({.backend = "cpu", .buffer_limit = bytes}),
                {.capacity = 1000, .spacing = 0.1F, .tank = {{}, {2, 2, 1}}, .surface_tension = 1});
    fluid.fill({{}, {1, 1, 1}});
    run(fluid, 5);
    return fluid.state_hash();
  };
  EXPECT_EQ(hash_within(std::uint64_t{288} * 256), hash_within(hal::rest));
}

TEST_P(Water, TakesTheCallersBuffersAndKernel) {
  const auto own = device.own(device.create_buffer<float4>({.count = 12}));
  Fluid fluid(device, {.capacity = 10, .tank = {{}, {9, 9, 9}}, .gravity = {}, .velocities = own.view(2)});
  fluid.add({{{5, 5, 5}, {1, 1, 1}}});
  device.write(fluid.velocities(), std::vector<float4>{{0, 0, 0, 5}, {0, 0, 0, 1}});
  fluid.on_substep(
      [&](hal::Commands& commands, float dt) { commands.dispatch(::kernels::blow, 10, fluid.velocities(), 3 * dt); });
  run(fluid, 6);
  const std::vector<float4> positions = device.read(fluid.positions());
  const std::vector<float4> velocities = device.read(own.view(2));
  for (const int i : {0, 1}) {
    EXPECT_NEAR(velocities[i].x, 0.3, 1e-5);
    EXPECT_EQ(velocities[i].w, positions[i].y);
  }
}

TEST(FluidInput, IsRefusedWithTheCause) {
  using test::fails_with;
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  const Bounds tank{{}, {1, 1, 1}};
  const auto refuses = [&](ErrorCode code, const char* words, const FluidDesc& desc) {
    return fails_with(code, words, [&] { Fluid(device, desc); });
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_argument, "spacing", {.capacity = 9, .spacing = 0, .tank = tank}));
  EXPECT_TRUE(refuses(ErrorCode::invalid_argument, "spacing", {.capacity = 9, .spacing = NAN, .tank = tank}));
  EXPECT_TRUE(refuses(ErrorCode::invalid_argument, "tank", {.capacity = 9}));
  EXPECT_TRUE(refuses(ErrorCode::limit_exceeded, "origin", {.capacity = 9, .tank = {{}, {1e6F, 1, 1}}}));
  EXPECT_TRUE(refuses(ErrorCode::invalid_argument, "capacity", {.tank = tank}));
  EXPECT_TRUE(refuses(ErrorCode::limit_exceeded, "do not fit", {.capacity = 1ULL << 40U, .tank = tank}));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_argument, "surface tension", {.capacity = 9, .tank = tank, .surface_tension = -1}));
  EXPECT_TRUE(refuses(ErrorCode::invalid_argument, "radians", {.capacity = 9, .tank = tank, .contact_angle = 90}));
  EXPECT_TRUE(
      refuses(ErrorCode::limit_exceeded, "as dense", {.capacity = 9, .tank = tank, .second = {{.density = 1.2F}}}));

  Fluid fluid(device, {.capacity = 2000, .spacing = 0.1F, .tank = tank});
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "particle 1", [&] { fluid.add({{{0, 0, 0}, {0, NAN, 0}}}); }));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "tank holds", [&] { fluid.add(std::vector<Vec3>(1001)); }));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_range, "outside", [&] { fluid.set_emitters({{{{5, 5, 5}, {1, 0, 0}}}}); }));
  for (const float seconds : {0.0F, -1.0F, NAN})
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "time step", [&] { fluid.step(seconds); }));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "substeps", [&] { fluid.step(1e6F); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, "no second liquid", [&] { fluid.fill(tank, {}, Liquid::second); }));
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "gauge", [&] { fluid.read_gauges({{Vec3{NAN, 0, 0}}}); }));
  EXPECT_EQ(fluid.stats().count, 0U);
  Fluid small(device, {.capacity = 999, .spacing = 0.1F, .tank = tank});
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "capacity is 999", [&] { small.fill(tank); }));
}

TEST(FluidMemory, IsUnder500BytesAParticleInAnyTank) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  Fluid fluid(device, {.capacity = 4097, .tank = {{-2e3F, 0, -2e3F}, {2e3F, 2e3F, 2e3F}}});
  fluid.step(frame);
  EXPECT_LE(device.allocated_bytes(), 500U * 4097);
}

}  // namespace
}  // namespace gimbal::particles::fixtures

// The fluid against closed forms, with its default settings.
#include "fluid_fixture.hpp"

#include <numbers>
#include <numeric>

namespace gimbal::particles::fixtures {
namespace {

constexpr double g = 9.81;
constexpr double pi = std::numbers::pi;

/// The zero crossings of a swing, and its largest size between each two.
struct Swing {
  void add(double time, double value) {
    peak = std::max(peak, std::abs(value));
    if (value * last < 0) {
      crossings.push_back(time - (time - last_time) * value / (value - last));
      peaks.push_back(std::exchange(peak, 0));
    }
    last = value;
    last_time = time;
  }
  double period() const { return 2 * (crossings.back() - crossings[0]) / static_cast<double>(crossings.size() - 1); }

  std::vector<double> crossings, peaks;
  double peak = 0, last = 0, last_time = 0;
};

class Accuracy : public OnFastDevice {
protected:
  /// The mean force on each body over some frames.
  static std::vector<Vec3> mean_loads(Fluid& fluid, Colliders& colliders, std::size_t bodies, int frames) {
    colliders.set_bodies(std::vector<ColliderBody>(bodies));
    run(fluid, frames);
    std::vector<Vec3> loads;
    for (const BodyImpulse& impulse : colliders.read_impulses())
      loads.push_back(impulse.linear / (frame * static_cast<float>(frames)));
    return loads;
  }

  /// The lift on a fixed shape in the middle of a pool, over the weight of `volume` of water. Lengths are in spacings.
  double lift_share(ColliderShape shape, float width, double volume) {
    constexpr float spacing = 0.05F;
    shape.size = shape.size * spacing;
    shape.pose.position += Vec3{width, width, width} * (spacing / 2);
    Colliders colliders(device, {.capacity = 1, .mesh_bytes = 4096});
    colliders.set_shapes({&shape, 1});
    FluidDesc desc = tank_of(Vec3{width, width + 4, width} * spacing, spacing);
    desc.colliders = &colliders;
    Fluid fluid(device, desc);
    fluid.fill({{}, Vec3{width, width + 1, width} * spacing});
    fluid.carve();

    run(fluid, 90);
    return mean_loads(fluid, colliders, 1, 90)[0].y / (1000 * g * volume * std::pow(spacing, 3));
  }

  /// The mean height of a drop that rests on a floor with no gravity, over that of a spherical cap.
  double cap_share(float angle, bool on_collider) {
    constexpr float spacing = 0.01F;
    Colliders colliders(device, {.capacity = 1, .mesh_bytes = 0});
    colliders.set_shapes({{{.kind = ColliderKind::plane}}});
    Fluid fluid(device, {.capacity = 1000,
                         .spacing = spacing,
                         .tank = {{-1, on_collider ? -1.0F : 0.0F, -1}, {1, 1, 1}},
                         .gravity = {},
                         .viscosity = 6e-3F,
                         .colliders = on_collider ? &colliders : nullptr,
                         .surface_tension = 5,
                         .contact_angle = angle});
    fluid.fill({{-0.06F, 0, -0.06F}, {0.06F, 0.06F, 0.06F}});
    run(fluid, 90);

    double mean = 0;
    for (const Vec3 point : points_of(fluid)) mean += point.y / 864.0;
    const double rise = 1 - std::cos(angle);
    const double radius = std::cbrt(864e-6 * 3 / (pi * rise * rise * (3 - rise)));
    return mean / (radius * rise * (4 - rise) / (4 * (3 - rise)));
  }
};
GIMBAL_ON_COMPUTE_BACKENDS(Accuracy);

// Linear theory gives omega^2 = g k tanh(k h).
TEST_P(Accuracy, TheLowestWaveOfATankKeepsItsPeriodAndHeight) {
  constexpr float spacing = 0.02F;
  constexpr double depth = 0.3, k = pi;
  const double omega = std::sqrt(g * k * std::tanh(k * depth));
  for (const double height : sized(std::vector{0.01, 0.02, 0.04}, {0.02})) {
    const float width = sized(0.3F, 0.1F);
    Fluid fluid(device, tank_of({1, 0.4F, width}, spacing));
    fluid.fill({{}, {1, depth, width}});
    std::vector<float4> velocities;
    for (const Vec3 p : points_of(fluid)) {
      const double speed = height * omega / std::sinh(k * depth);
      velocities.push_back({static_cast<float>(speed * std::cosh(k * p.y) * std::sin(k * p.x)),
                            static_cast<float>(-speed * std::sinh(k * p.y) * std::cos(k * p.x)), 0, 0});
    }
    device.write(fluid.velocities(), velocities);

    Swing swing;
    for (int i = 1; swing.peaks.size() < 4 && i < 200; ++i) {
      fluid.step(frame);
      swing.add(i * frame, center_of(fluid).x - 0.5);
    }
    ASSERT_EQ(swing.peaks.size(), 4U);
    const double loss = 1 - (swing.peaks[2] + swing.peaks[3]) / (swing.peaks[0] + swing.peaks[1]);
    const double period = (swing.crossings[3] - swing.crossings[1]) * omega / (2 * pi);
    note("period_share", height, period);
    note("loss", height, loss);
    EXPECT_NEAR(period, 1, 0.02);
    EXPECT_LT(loss, 0.08);
  }
}

// Rayleigh: omega^2 = 8 sigma / (rho R^3).
TEST_P(Accuracy, ADropSwingsWithRayleighsPeriod) {
  for (const int across : sized(std::vector{7, 10, 14, 20}, {7})) {
    const float spacing = 0.05F / static_cast<float>(across);
    std::vector<Vec3> points, velocities;
    for (int i = 0; i < 8 * across * across * across; ++i) {
      const auto at = [&](int cell) { return (static_cast<float>(cell % (2 * across) - across) + 0.5F) * spacing; };
      const Vec3 p{at(i), at(i / (2 * across)), at(i / (4 * across * across))};
      if (length(p) > 0.05F) continue;
      points.push_back(p);
      velocities.push_back(Vec3{-p.x, 2 * p.y, -p.z} * 0.6F);
    }
    Fluid fluid(device, {.capacity = points.size(),
                         .spacing = spacing,
                         .tank = {{-1, -1, -1}, {1, 1, 1}},
                         .gravity = {},
                         .surface_tension = 2});
    fluid.add(points, velocities);

    Swing swing;
    std::vector<double> pressures;
    for (int i = 1; swing.peaks.size() < 5 && i < 300; ++i) {
      fluid.step(frame / 2);
      double stretch = 0;
      for (const Vec3 p : points_of(fluid)) stretch += 2 * p.y * p.y - p.x * p.x - p.z * p.z;
      swing.add(i * frame / 2, stretch);
      pressures.push_back(fluid.read_gauges({{Vec3{}}})[0].pressure);
    }
    ASSERT_EQ(swing.peaks.size(), 5U);
    const double cubed = static_cast<double>(points.size()) * std::pow(spacing, 3) * 3 / (4 * pi);
    const double share = swing.period() * std::sqrt(8 * 2 / (1000 * cubed)) / (2 * pi);
    note("period_share", across, share);
    note("kept", across, swing.peaks[2] / swing.peaks[0]);
    EXPECT_NEAR(share, 1, across >= 10 ? 0.1 : 0.15) << across;
    EXPECT_LT(length(center_of(fluid)), 0.01 * spacing) << "the tension moved the drop";
    EXPECT_LT(length(extent_of(fluid).size()), 0.2F) << "the drop lost a particle";

    // Laplace: the pressure inside is 2 sigma / R.
    const double pressure = std::reduce(pressures.begin(), pressures.end()) / static_cast<double>(pressures.size());
    note("pressure_share", across, pressure * std::cbrt(cubed) / (2 * 2));
    EXPECT_NEAR(pressure * std::cbrt(cubed) / (2 * 2), 1, 0.4);
  }
}

TEST_P(Accuracy, ADropOnAFloorTakesItsContactAngle) {
  for (const bool on_collider : {false, true})
    for (const double degrees : sized(std::vector{45.0, 60.0, 90.0, 120.0}, {60.0, 120.0})) {
      const double share = cap_share(static_cast<float>(degrees * pi / 180), on_collider);
      note(on_collider ? "height_on_collider" : "height_on_tank", degrees, share);
      EXPECT_NEAR(share, 1, 0.15) << degrees;
    }
}

TEST_P(Accuracy, TwoLayersRestWithHydrostaticPressures) {
  const float spacing = sized(0.0125F, 0.04F);
  FluidDesc desc = tank_of({0.4F, 1, 0.2F}, spacing);
  desc.second = SecondLiquid{.density = 700};
  Fluid fluid(device, desc);
  fluid.fill({{}, {0.4F, 0.4F, 0.2F}});
  fluid.fill({{0, 0.4F, 0}, {0.4F, 0.8F, 0.2F}}, {}, Liquid::second);
  run(fluid, 150);

  const std::array<Vec3, 4> gauges{{{0.2F, 0.6F, 0.1F}, {0.2F, 0.4F, 0.1F}, {0, 0.2F, 0.1F}, {0.2F, 0, 0.1F}}};
  std::array<double, 4> means{};
  for (int i = 0; i < 20; ++i) {
    fluid.step(frame);
    for (std::size_t k = 0; const GaugeReading& reading : fluid.read_gauges(gauges)) {
      means[k++] += reading.pressure / 20;
      ASSERT_NEAR(reading.depth, 0.8, 0.04);
    }
  }
  for (std::size_t k = 0; k < gauges.size(); ++k) {
    const double y = gauges[k].y;
    const double expected = g * (700 * std::min(0.8 - y, 0.4) + 1000 * std::max(0.4 - y, 0.0));
    note("pressure_share", y, means[k] / expected);
    EXPECT_NEAR(means[k], expected, 0.04 * expected) << "at a height of " << y;
  }

  const std::vector<float4> positions = device.read(fluid.positions());
  const std::vector<std::uint32_t> liquids = device.read(fluid.liquids());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (!is_alive(positions[i])) continue;
    ASSERT_GT((positions[i].y - 0.4F) * (liquids[i] == 1 ? 1 : -1), -spacing) << "the layers mixed";
  }
  EXPECT_EQ(fluid.read_gauges({{Vec3{0.2F, 0.95F, 0.1F}}})[0].pressure, 0);
}

TEST_P(Accuracy, ALighterLiquidRisesThroughAHeavierOne) {
  FluidDesc desc = tank_of({0.6F, 0.8F, 0.2F}, sized(0.02F, 0.04F));
  desc.second = SecondLiquid{.density = 500};
  Fluid fluid(device, desc);
  fluid.fill({{}, {0.2F, 0.4F, 0.2F}}, {}, Liquid::second);
  fluid.fill({{0.2F, 0, 0}, {0.6F, 0.4F, 0.2F}});
  run(fluid, 240);

  const std::vector<float4> positions = device.read(fluid.positions());
  const std::vector<std::uint32_t> liquids = device.read(fluid.liquids());
  double height = 0, count = 0;
  for (std::size_t i = 0; i < positions.size(); ++i)
    if (is_alive(positions[i]) && liquids[i] == 1) height += positions[i].y, ++count;
  EXPECT_NEAR(height / count, 0.4 - 0.4 / 6, 0.04);
}

TEST_P(Accuracy, AFixedBodyFeelsItsBuoyancy) {
  const double box = lift_share({.size = {4, 4, 4}}, 16, 512);
  const double ball = lift_share({.kind = ColliderKind::sphere, .size = {5}}, 16, 4 * pi / 3 * 125);
  note("box", 8, box);
  note("ball", 10, ball);
  EXPECT_NEAR(box, 1, 0.05);
  EXPECT_NEAR(ball, 1, 0.05);
}

TEST_P(Accuracy, ASmallBodyDisplacesItsOwnVolume) {
  const auto expect = [&](const char* name, float across, const ColliderShape& shape, double volume) {
    const double share = lift_share(shape, 12, volume);
    note(name, across, share);
    EXPECT_NEAR(share, 1, 0.1) << name << " " << across;
  };
  for (const float side : {4.0F, 5.0F, 6.0F}) {
    const float half = side / 2;
    expect("box", side, {.size = {half, half, half}}, std::pow(side, 3));
  }
  const Pose askew{{0.3F * 0.05F, 0, 0}, axis_angle({1, 2, 3}, 0.7F)};
  expect("turned_box", 5, {.size = {2.5F, 2.5F, 2.5F}, .pose = askew}, 125);
  expect("hull", 5, {.kind = ColliderKind::hull, .size = {2.5F, 2.5F, 2.5F}, .pose = askew, .mesh = unit_cube()}, 125);
  expect("ball", 6, {.kind = ColliderKind::sphere, .size = {3}}, 4 * pi / 3 * 27);
  expect("cylinder", 5, {.kind = ColliderKind::cylinder, .size = {2.5F, 2.5F, 2.5F}}, pi * 6.25 * 5);
  expect("capsule", 5, {.kind = ColliderKind::capsule, .size = {2.5F, 1, 2.5F}}, pi * 6.25 * (2 + 10 / 3.0));
}

// The floor lies in the tank's own, and the wall stands within the tank.
TEST_P(Accuracy, AFloorCarriesTheWeightAndAWallTheThrust) {
  Colliders colliders(device, {.capacity = 2, .mesh_bytes = 0});
  colliders.set_shapes(std::array{
      ColliderShape{.kind = ColliderKind::plane},
      ColliderShape{.kind = ColliderKind::plane, .pose = {{0.4F, 0, 0}, axis_angle({0, 0, 1}, pi / 2)}, .body = 1}});
  FluidDesc desc = tank_of({0.8F, 0.8F, 0.2F}, sized(0.0125F, 0.04F));
  desc.colliders = &colliders;
  Fluid fluid(device, desc);
  fluid.fill({{}, {0.4F, 0.6F, 0.2F}});
  run(fluid, 60);

  const std::vector<Vec3> loads = mean_loads(fluid, colliders, 2, 60);
  const double weight = -loads[0].y / (1000 * g * 0.4 * 0.6 * 0.2);
  const double thrust = loads[1].x / (1000 * g * 0.6 * 0.6 / 2 * 0.2);
  note("floor", 0, weight);
  note("wall", 0, thrust);
  EXPECT_NEAR(weight, 1, 0.05);
  EXPECT_NEAR(thrust, 1, 0.05);
}

}  // namespace
}  // namespace gimbal::particles::fixtures

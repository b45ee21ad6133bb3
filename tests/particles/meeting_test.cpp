// Cloth, soft bodies, fluid and rigid shapes against each other.
#include "fluid_fixture.hpp"

#include <cloth_pile.hpp>
#include <gimbal/particles/deformables.hpp>

#include <numbers>

namespace gimbal::particles::fixtures {
namespace {

using bench::crossings;

Cloth flat_sheet(Vec3 middle, float size, std::uint32_t side, float turn = 0) {
  const Vec3 across{size * std::cos(turn), 0, size * std::sin(turn)};
  const Vec3 down{-across.z, 0, across.x};
  return sheet({middle - (across + down) / 2, across, down, side, side});
}

/// A trough along z whose bottom is at the origin.
ColliderShape trough(float degrees) {
  const float half = std::tan(degrees * std::numbers::pi_v<float> / 360);
  return {.kind = ColliderKind::triangles,
          .mesh = std::make_shared<ColliderMesh>(ColliderMesh{
              {{0, 0, -1}, {0, 0, 1}, {-2 * half, 2, -1}, {-2 * half, 2, 1}, {2 * half, 2, -1}, {2 * half, 2, 1}},
              {0, 1, 3, 0, 3, 2, 0, 1, 5, 0, 5, 4}})};
}

bool in_trough(Vec3 p, float degrees) {
  return std::abs(p.x) <= p.y * std::tan(degrees * std::numbers::pi_v<float> / 360);
}

/// Whether the line straight up from a point meets an odd number of triangles.
bool lies_under(Vec3 point, std::span<const Vec3> vertices, std::span<const std::uint32_t> corners) {
  bool under = false;
  for (std::size_t i = 0; i < corners.size(); i += 3) {
    const Vec3 a = vertices[corners[i]] - point, b = vertices[corners[i + 1]] - point;
    const Vec3 c = vertices[corners[i + 2]] - point;
    const auto area = [](Vec3 u, Vec3 v) { return double{u.x} * v.z - double{u.z} * v.x; };
    const std::array shares{area(b, c), area(c, a), area(a, b)};
    if (std::ranges::min(shares) * std::ranges::max(shares) <= 0) continue;
    under ^= (shares[0] * a.y + shares[1] * b.y + shares[2] * c.y) * shares[0] > 0;
  }
  return under;
}

class Meeting : public OnFastDevice {
protected:
  template <class Stepped> static void advance(Stepped& solver, int frames) {
    for (int i = 0; i < frames; ++i) solver.step(frame);
  }
  std::size_t crossings_of(Deformables& solver) const {
    return crossings(read(solver.positions()), solver.solver().skin().value_or(Skin{}).triangles);
  }
  Vec3 momentum_of(const Deformables& solver) const {
    const std::vector<float4> places = device.read(solver.positions());
    Vec3 sum;
    for (std::size_t i = 0; const Vec3 velocity : read(solver.velocities())) sum += velocity / places[i++].w;
    return sum;
  }
  Vec3 momentum_of(const Fluid& fluid) const {
    Vec3 sum;
    for (const Vec3 velocity : read(fluid.velocities())) sum += velocity;
    return sum * (fluid.desc().density * std::pow(fluid.desc().spacing, 3.0F));
  }
};
GIMBAL_ON_COMPUTE_BACKENDS(Meeting);

TEST(Crossings, AreFoundInSheetsThatCutEachOther) {
  Cloth both = flat_sheet({}, 1, 2);
  const Cloth upright = sheet({{-0.3F, 0.4F, 0.1F}, {0.5F, 0, 0}, {0, -1, 0}, 2, 2});
  both.positions.insert(both.positions.end(), upright.positions.begin(), upright.positions.end());
  for (const std::uint32_t corner : upright.triangles) both.triangles.push_back(corner + 4);
  EXPECT_GT(crossings(both.positions, both.triangles), 0U);
  for (std::size_t i = 4; i < 8; ++i) both.positions[i].y += 0.61F;
  EXPECT_EQ(crossings(both.positions, both.triangles), 0U);
}

TEST_P(Meeting, TenSheetsOnABallDoNotCross) {
  for (const std::uint32_t side : sized(std::vector{16U, 32U, 64U, 100U}, {12U})) {
    Colliders colliders = bench::pile_colliders(device);
    const DeformablesDesc desc = bench::pile(colliders, side, side);
    Deformables solver(device, desc);

    for (int second = 1; second <= 3; ++second) {
      advance(solver, 60);
      note("crossings_" + std::to_string(second), side, static_cast<double>(crossings_of(solver)));
      EXPECT_EQ(crossings_of(solver), 0U) << side << " a side, after " << second << " s";
    }
    double speed = 0;
    for (const Vec3 velocity : read(solver.velocities()))
      speed += length(velocity) / static_cast<double>(desc.vertex_count());
    note("speed", side, speed);
    EXPECT_LT(speed, 0.25) << "the pile does not come to rest";
  }
}

TEST_P(Meeting, ASheetThatFallsEdgeFirstFoldsOntoItself) {
  Colliders colliders(device, {.capacity = 1, .mesh_bytes = 0});
  colliders.set_shapes({{{.kind = ColliderKind::plane}}});
  const std::uint32_t side = sized(40U, 12U);
  const Cloth cloth = sheet({{0, 2.05F, 0.1F}, {0.5F, 0.05F, 0}, {0, -2, -0.1F}, side, 4 * side});
  Deformables solver(
      device,
      {.cloths = {cloth}, .substep_rate = sized(4800.0F, 2400.0F), .colliders = &colliders, .self_collision = true});
  advance(solver, 120);
  EXPECT_EQ(crossings_of(solver), 0U);
  for (const Vec3 point : read(solver.positions())) ASSERT_LT(point.y, 0.4F);
}

TEST_P(Meeting, SoftBodiesCollideAndKeepTheirMomentum) {
  SoftBody left = soft_box({{-0.5F, 0, 0}, {-0.1F, 0.4F, 0.4F}}, 0.1F);
  const SoftBody right = soft_box({{0.1F, 0.05F, 0.13F}, {0.5F, 0.45F, 0.53F}}, 0.1F);
  left.velocity = {2, 0, 0};
  Deformables solver(device, {.soft_bodies = {left, right}, .gravity = {}, .self_collision = true});
  for (int i = 0; i < 10; ++i) {
    advance(solver, 3);
    ASSERT_EQ(crossings_of(solver), 0U);
  }
  EXPECT_LT(length(momentum_of(solver) - Vec3{128, 0, 0}), 0.001F * 128);
  EXPECT_GT(read(solver.positions()).back().x, 0.7F);
}

TEST_P(Meeting, TwoSolversOfClothMeetInAGroup) {
  Colliders colliders(device, {.capacity = 2, .mesh_bytes = 1 << 17});
  Cloth net = flat_sheet({}, 1, 11);
  net.pins = {0, 10, 110, 120};
  Deformables below(device, {.cloths = {net}, .colliders = &colliders});
  Deformables above(device, {.cloths = {flat_sheet({0, 0.3F, 0}, 0.5F, 8, 0.4F)}, .colliders = &colliders});
  {
    SolverGroup group(device, colliders, {&below.solver(), &above.solver()});
    advance(group, 60);
    for (const Vec3 point : read(above.positions())) ASSERT_GT(point.y, -0.15F);
    EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "by the group", [&] { above.step(frame); }));
  }
  advance(above, 60);
  EXPECT_LT(read(above.positions())[0].y, -0.5F) << "the skin stayed after its group had gone";
}

TEST_P(Meeting, WaterClothAndABodyKeepTheirMomentum) {
  Colliders colliders(device, {.capacity = 2, .mesh_bytes = 1 << 20});
  colliders.set_shapes({{{.kind = ColliderKind::sphere, .size = {0.12F}}}});
  const float spacing = sized(0.015F, 0.04F);
  Fluid water(device, {.capacity = sized(4096U, 216U),
                       .spacing = spacing,
                       .tank = {{-3, -3, -3}, {3, 3, 3}},
                       .gravity = {},
                       .colliders = &colliders});
  water.fill({{-0.12F, 0.1F, -0.12F}, {0.12F, 0.34F, 0.12F}}, {0, -2, 0});
  Cloth cloth = flat_sheet({}, 0.8F, sized(48U, 20U));
  cloth.drag = 0;
  cloth.density = 2;
  Deformables sheet(device, {.cloths = {cloth}, .gravity = {}, .colliders = &colliders});
  SolverGroup group(device, colliders, {&water.solver(), &sheet.solver()});

  const Vec3 before = momentum_of(water);
  ColliderBody ball{.pose = {{0.02F, -0.25F, 0}}, .inverse_mass = 0.1F};
  for (int i = 0; i < 30; ++i) {
    colliders.set_bodies({&ball, 1});
    group.step(frame);
    ball.velocity += colliders.read_impulses()[0].linear * ball.inverse_mass;
    ball.pose.position += ball.velocity * frame;
  }

  const Vec3 after = momentum_of(water) + momentum_of(sheet) + ball.velocity / ball.inverse_mass;
  note("momentum_lost", spacing, length(after - before) / length(before));
  EXPECT_LT(length(after - before), 0.01F * length(before));
  EXPECT_LT(ball.velocity.y, -0.3F);
  EXPECT_LT(momentum_of(sheet).y, -0.3F);
}

TEST_P(Meeting, AHangingClothHoldsWater) {
  for (const float density : {0.2F, 2.0F}) {
    Colliders colliders(device, {.capacity = 1, .mesh_bytes = 1 << 20});
    const std::uint32_t side = sized(40U, 16U);
    Cloth cloth = flat_sheet({}, 1, side);
    for (std::uint32_t i = 0; i < side; ++i)
      cloth.pins.insert(cloth.pins.end(), {i, i * side, i * side + side - 1, side * side - 1 - i});
    // It hangs as a bowl.
    for (Vec3& p : cloth.positions) p.y = -0.3F * (1 - 4 * p.x * p.x) * (1 - 4 * p.z * p.z);
    cloth.density = density;
    Deformables bowl(device, {.cloths = {cloth}, .substep_rate = 2400, .colliders = &colliders});
    Fluid water(device, {.capacity = sized(3375U, 216U),
                         .spacing = sized(0.02F, 0.05F),
                         .tank = {{-1, -1, -1}, {1, 1, 1}},
                         .colliders = &colliders});
    const auto poured = static_cast<double>(water.fill({{-0.15F, -0.15F, -0.15F}, {0.15F, 0.15F, 0.15F}}));
    SolverGroup group(device, colliders, {&water.solver(), &bowl.solver()});
    // A splash goes over the rim. It is drained before it can bounce off the floor or a wall, and back under the cloth.
    water.set_drains({{{{-1, -1, -1}, {1, -0.6F, 1}},
                       {{-1, -1, -1}, {-0.6F, 1, 1}},
                       {{0.6F, -1, -1}, {1, 1, 1}},
                       {{-1, -1, -1}, {1, 1, -0.6F}},
                       {{-1, -1, 0.6F}, {1, 1, 1}}}});
    const auto count_under = [&] {
      const std::vector<Vec3> vertices = read(bowl.positions());
      return std::ranges::count_if(points_of(water), [&](Vec3 p) {
        return std::max(std::abs(p.x), std::abs(p.z)) < 0.45F && p.y > -0.6F &&
               lies_under(p, vertices, cloth.triangles);
      });
    };
    for (int i = 0; i < 150; ++i) {
      group.step(frame);
      ASSERT_EQ(i % 5 == 0 ? count_under() : 0, 0) << "in frame " << i;
    }
    const auto held = std::ranges::count_if(points_of(water), [](Vec3 p) { return p.y > -0.6F; });
    note("held", density, static_cast<double>(held) / poured);
    note("speed", density, water.stats().mean_speed);
    note("lowest", density, std::ranges::min(read(bowl.positions()), {}, &Vec3::y).y);
    EXPECT_GT(static_cast<double>(held), 0.6 * poured);
    EXPECT_LT(water.stats().mean_speed, 0.5);
  }
}

TEST_P(Meeting, AThinRodDoesNotSlipBetweenVertices) {
  const ColliderShape rod{.kind = ColliderKind::capsule,
                          .size = {0.004F, 1},
                          .pose = {{}, axis_angle({1, 0, 0}, std::numbers::pi_v<float> / 2)}};
  const ColliderShape spike{.kind = ColliderKind::capsule, .size = {0.004F, 1}, .pose = {{0.01F, -1, 0.02F}}};
  const ColliderShape blade{
      .kind = ColliderKind::triangles,
      .mesh = std::make_shared<ColliderMesh>(ColliderMesh{{{0, 0, -1}, {0, 0, 1}, {0, -0.02F, 0}}})};
  // A sliver along each one's middle, which no side of the cloth may cross, nor it the cloth.
  const std::array<Vec3, 3> along{{{0, 0, -1}, {0, 0, 1}, {0, -0.002F, 0}}};
  const std::array<Vec3, 3> upright{{{0.01F, 0, 0.02F}, {0.01F, -1.5F, 0.02F}, {0.011F, -1.5F, 0.02F}}};
  for (const auto& [shape, sliver] : {std::pair{rod, along}, {spike, upright}, {blade, along}}) {
    Colliders colliders(device, {.capacity = 1, .mesh_bytes = 256});
    colliders.set_shapes({&shape, 1});
    Cloth cloth = flat_sheet({0, 0.3F, 0}, 0.9F, 10);
    Deformables solver(device, {.cloths = {cloth}, .colliders = &colliders, .self_collision = true});
    cloth.triangles.insert(cloth.triangles.end(), {100, 101, 102});

    for (int i = 0; i < 80; ++i) {
      solver.step(frame);
      std::vector<Vec3> points = read(solver.positions());
      points.insert(points.end(), sliver.begin(), sliver.end());
      ASSERT_EQ(crossings(points, cloth.triangles), 0U) << "shape " << static_cast<int>(shape.kind) << ", frame " << i;
      if (i == 40) {
        EXPECT_GT(points[44].y, -0.15F) << "it was not caught";
      }
    }
  }
}

TEST_P(Meeting, NothingLeaksThroughACrease) {
  for (const float degrees : {6.0F, 20.0F, 40.0F, 90.0F}) {
    Colliders colliders(device, {.capacity = 1, .mesh_bytes = 1024});
    colliders.set_shapes({{trough(degrees)}});
    Fluid water(device, {.capacity = 2000, .tank = {{-3, -1, -0.2F}, {3, 3, 0.2F}}, .colliders = &colliders});
    water.fill({{-0.05F, 1, -0.2F}, {0.05F, 1.6F, 0.2F}});
    Cloth cloth = sheet({{0.004F, 1.5F, -0.25F}, {0, 0, 0.5F}, {0, -0.5F, 0}, 12, 12});
    cloth.friction = 0;
    cloth.drag = 0;
    Deformables edge_first(device, {.cloths = {cloth}, .colliders = &colliders});
    advance(edge_first, 90);

    const auto outside = [&](Vec3 p) { return !in_trough(p, degrees); };
    // A splash may go over the rim, and is then far from the crease.
    const auto leaked = [&](Vec3 p) { return outside(p) && length({p.x, p.y, 0}) < 0.5F; };
    for (int i = 0; i < 180; ++i) {
      water.step(frame);
      ASSERT_EQ(std::ranges::count_if(points_of(water), leaked), 0) << degrees;
    }
    EXPECT_EQ(std::ranges::count_if(read(edge_first.positions()), outside), 0) << degrees;
    EXPECT_LT(std::ranges::count_if(points_of(water), outside), 20) << degrees;
    EXPECT_LT(water.stats().mean_speed, 0.8) << degrees;
  }
}

}  // namespace
}  // namespace gimbal::particles::fixtures

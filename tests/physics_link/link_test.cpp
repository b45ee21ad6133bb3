#include "worlds.hpp"

#include <random>
#include <set>

namespace gimbal::link::fixtures {
namespace {

using test::fails_with;

TEST(Link, KeepsIdsThroughAnyComingGoingAndShuffling) {
  std::mt19937 random(5);
  ToyLink link;
  std::map<std::pair<std::uint64_t, std::uint32_t>, BodyId> id_of;
  std::set<BodyId> seen;
  std::uint32_t serial = 0;
  for (int round = 0; round < 400; ++round) {
    std::erase_if(link.things, [&](const ToyLink::Thing&) { return random() % 8 == 0; });
    for (std::uint64_t name = 0; name < 24; ++name) {
      const auto named = [&](const ToyLink::Thing& thing) { return thing.state.native.value == name; };
      if (random() % 3 == 0 && std::ranges::none_of(link.things, named)) link.add(name).state.serial = ++serial;
    }
    if (round % 3 == 0) std::shuffle(link.things.begin(), link.things.end(), random);
    link.refresh();

    ASSERT_EQ(link.bodies().size(), link.things.size());
    for (const Body& body : link.bodies()) {
      const auto [known, is_new] = id_of.try_emplace({body.native.value, body.serial}, body.id);
      ASSERT_EQ(known->second, body.id);
      ASSERT_EQ(seen.insert(body.id).second, is_new);
      ASSERT_EQ(link.find(body.id), &body);
      ASSERT_EQ(link.find(body.native), &body);
    }
    ASSERT_EQ(std::ranges::count_if(seen, [&](BodyId id) { return link.find(id); }), std::ssize(link.things));
  }
}

TEST(Link, RevisionChangesWithTheBodiesAndNotWithTheirPoses) {
  ToyLink link;
  link.add(1).velocity = {1, 0, 0};
  link.refresh();
  const std::uint64_t before = link.revision();
  link.step(1);
  EXPECT_EQ(link.revision(), before);
  link.things[0].state.shape_stamp = 2;
  link.refresh();
  EXPECT_NE(link.revision(), before);
  EXPECT_EQ(link.bodies()[0].id, BodyId{1});
}

TEST(Link, HashSeesOneBitOfAPoseOrAVertex) {
  ToyLink link;
  link.add(1).state.motion = Motion::deforming;
  link.things[0].points = {{1, 2, 3, 0}};
  std::set<std::uint64_t> hashes;
  const auto is_new = [&] { return link.refresh(), hashes.insert(link.state_hash()).second; };
  EXPECT_TRUE(is_new());
  EXPECT_FALSE(is_new());
  link.things[0].pose.rotation.w = std::nextafter(1.F, 0.F);
  EXPECT_TRUE(is_new());
  link.things[0].points[0][2] = std::nextafter(3.F, 0.F);
  EXPECT_TRUE(is_new());
}

TEST(Link, WhatAnEngineLeavesOutDoesNothing) {
  ToyLink link;
  link.add(1, box(), {{1, 2, 3}});
  EXPECT_FALSE(link.ray_cast({{1, 9, 3}, {0, -1, 0}}));
  EXPECT_FALSE(link.grab(BodyId{1}, {}));
  EXPECT_EQ(link.throw_ball({}), BodyId::none);
  EXPECT_EQ(link.dynamics(link.bodies()[0]).center_of_mass, (Vec3{1, 2, 3}));
}

TEST(Link, RefusesBadInputWithTheCause) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  ToyLink link;
  link.add(1);
  link.refresh();
  const std::array<Impulse, 1> broken{{{{nan, 0, 0}}}};
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "positive time", [&] { link.step(0); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "positive time", [&] { link.step(nan); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "direction", [&] { link.ray_cast({}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "reach", [&] { link.ray_cast({{}, {1, 0, 0}}, -1); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "has 1 bodies", [&] { link.read_dynamics({}); }));
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "impulse 0", [&] { link.apply_impulses(broken); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "radius", [&] { link.throw_ball({.radius = 0}); }));
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "drag", [&] { link.drag({nan, 0, 0}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_handle, "body 7", [&] { link.pose(BodyId{7}); }));
}

TEST(Link, TurnsYToAnyDirection) {
  std::vector<Vec3> directions = spread_directions(50);
  directions.insert(directions.end(), {{0, 1, 0}, {0, -1, 0}, {1e-7F, -1, 0}});
  for (const Vec3 direction : directions) EXPECT_TRUE(near(turn_y_to(direction * 3) * Vec3{0, 1, 0}, direction));
}

}  // namespace
}  // namespace gimbal::link::fixtures

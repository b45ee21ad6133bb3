// One suite for every engine, against closed forms.
#include "worlds.hpp"

#include <numbers>
#include <set>

namespace gimbal::link::fixtures {

float reach_along(const Shape& shape, Vec3 direction) {
  float reach = -std::numeric_limits<float>::max();
  for (const Part& part : shape) {
    const Vec3 d = inverse(part.pose.rotation) * direction;
    const Vec3 s = d * part.size;
    float own = -std::numeric_limits<float>::max();
    if (part.kind == PartKind::sphere) own = length(s);
    if (part.kind == PartKind::box) own = std::abs(s.x) + std::abs(s.y) + std::abs(s.z);
    if (part.kind == PartKind::capsule) own = std::abs(s.y) + part.size.x;
    if (part.kind == PartKind::cylinder) own = std::abs(s.y) + std::hypot(s.x, s.z);
    if (part.kind == PartKind::cone) own = std::max(s.y, std::hypot(s.x, s.z) - s.y);
    if (part.geometry)
      for (const Vec3 point : part.geometry->positions) own = std::max(own, dot(point, s));
    reach = std::max(reach, own + dot(part.pose.position, direction));
  }
  return reach;
}

namespace {

constexpr float g = 9.81F;
constexpr float dt = 1.F / 60;

std::shared_ptr<const Geometry> tetrahedron() {
  return std::make_shared<const Geometry>(Geometry{{{1, 0.8F, 1}, {1, -0.5F, -1}, {-1, 0.8F, -0.6F}, {-1.2F, -1, 1}},
                                                   {0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2}});
}

class Engine : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    if (!engines().contains(GetParam())) GTEST_SKIP() << "the link to " << GetParam() << " was not built";
    start({0, -g, 0});
  }
  void start(Vec3 gravity) {
    link.reset();
    world.reset();
    world = engines()[GetParam()](gravity);
    link = world->make_link();
  }
  Body add(const Shape& shape, float mass, const Pose& pose = {}) {
    const Native native = world->add(shape, mass, pose);
    link->refresh();
    return *link->find(native);
  }
  void run(int steps) const {
    for (int i = 0; i < steps; ++i) link->step(dt);
  }
  Vec3 position(const Body& body) const { return link->pose(body.id).position; }
  std::vector<DebugLines::Line> lines(DebugKind kind) const {
    DebugLines out;
    link->debug_lines(kind, out);
    return out.lines;
  }

  std::unique_ptr<World> world;
  std::unique_ptr<Link> link;
};

TEST_P(Engine, FallsAsSemiImplicitEulerDoes) {
  const Body ball = add(sphere(0.5F), 2, {{1, 10, 3}});
  run(30);
  EXPECT_EQ(link->up(), Axis::y);
  EXPECT_TRUE(near(position(ball), {1, 10 - g * dt * dt * 30 * 31 / 2, 3}));
  EXPECT_TRUE(near(link->dynamics(ball).velocity, {0, -g * dt * 30, 0}));
}

TEST_P(Engine, TakesItsUpAxisFromGravity) {
  start({0, 0, -g});
  EXPECT_EQ(link->up(), Axis::z);
}

TEST_P(Engine, ReportsEveryRotation) {
  for (const Vec3 axis : spread_directions(12))
    for (const float angle : {0.F, 1.F, 2.5F, std::numbers::pi_v<float>}) {
      const Pose pose{axis * 5, axis_angle(axis, angle)};
      const Pose reported = link->pose(add(box(), angle > 2 ? 0 : 1, pose).id);
      EXPECT_TRUE(near(reported * Vec3{1, 2, 3}, pose * Vec3{1, 2, 3}));
    }
}

TEST_P(Engine, ShapesReachAsFarAsThoseItWasGiven) {
  const Pose aside{{0.5F, 1, -2}, axis_angle({1, 2, 3}, 0.7F)};
  const std::vector<Shape> shapes{
      sphere(0.7F),
      box({0.3F, 0.6F, 0.9F}),
      {{PartKind::capsule, {0.2F, 0.8F, 0.2F}}},
      {{PartKind::cylinder, {0.4F, 0.9F, 0.4F}}},
      {{.kind = PartKind::hull, .geometry = tetrahedron()}},
      {{.kind = PartKind::triangles, .geometry = tetrahedron()}},
      {{PartKind::box, {1, 0.2F, 0.3F}, aside}, {PartKind::capsule, {0.2F, 1, 0.2F}, inverse(aside)}, sphere(1)[0]}};
  for (const Shape& given : shapes) {
    const Shape reported = link->shape(add(given, given.size() > 1 ? 1 : 0, aside));
    ASSERT_EQ(reported.size(), given.size());
    EXPECT_TRUE(given.size() > 1 || reported[0].kind == given[0].kind);
    for (const Vec3 direction : spread_directions(40))
      ASSERT_NEAR(reach_along(reported, direction), reach_along(given, direction), 2e-3)
          << "shape " << &given - shapes.data();
  }
}

TEST_P(Engine, HeightFieldFollowsItsSlopeAndFacesUp) {
  Geometry slope;
  for (const float z : {-1.5F, -0.5F, 0.5F, 1.5F})
    for (const float x : {-1.5F, -0.5F, 0.5F, 1.5F}) slope.positions.push_back({x, 0.5F * x + 0.25F * z, z});
  const Body field = add({{.kind = PartKind::height_field, .geometry = std::make_shared<const Geometry>(slope)}}, 0);
  const Part part = link->shape(field).at(0);
  ASSERT_EQ(part.kind, PartKind::height_field);
  const Geometry& found = *part.geometry;
  const auto at = [&](std::size_t i) {
    return part.pose * (found.positions[found.indices.empty() ? i : found.indices[i]] * part.size);
  };
  double area_from_above = 0;
  for (std::size_t i = 0; i < (found.indices.empty() ? found.positions.size() : found.indices.size()); i += 3) {
    ASSERT_NEAR(at(i).y, 0.5F * at(i).x + 0.25F * at(i).z, 0.01);
    area_from_above += cross(at(i + 1) - at(i), at(i + 2) - at(i)).y / 2;
  }
  EXPECT_NEAR(area_from_above, 9, 0.01);
}

TEST_P(Engine, EqualHullsShareTheirGeometry) {
  const Shape hull{{.kind = PartKind::hull, .geometry = tetrahedron()}};
  const Shape first = link->shape(add(hull, 1));
  EXPECT_EQ(link->shape(add(hull, 1, {{5, 0, 0}, axis_angle({1, 1, 0}, 1)}))[0].geometry, first[0].geometry);
}

TEST_P(Engine, AReplacedBodyGetsANewIdEvenAtTheSameAddress) {
  const Body bystander = add(box(), 1, {{9, 0, 0}});
  std::set<BodyId> ids{bystander.id};
  for (const float mass : {1.F, 0.F}) {
    Body body = add(box(), mass);
    for (int i = 0; i < 20; ++i) {
      ASSERT_TRUE(ids.insert(body.id).second);
      const BodyId old = body.id;
      world->remove(body.native);
      body = add(box(), mass);  // With no refresh in between.
      ASSERT_EQ(link->find(old), nullptr);
    }
    world->remove(body.native);
  }
  link->refresh();
  ASSERT_EQ(link->bodies().size(), 1U);
  EXPECT_EQ(link->bodies()[0].id, bystander.id);
}

TEST_P(Engine, ABodyKeepsItsIdWhenItsShapeChanges) {
  const Body before = add(box(), 1);
  const std::uint64_t revision = link->revision();
  run(3);
  EXPECT_EQ(link->revision(), revision);
  world->set_shape(before.native, box({1, 2, 3}));
  link->refresh();
  const Body& after = *link->find(before.id);
  EXPECT_NE(after.shape_stamp, before.shape_stamp);
  EXPECT_TRUE(near(link->shape(after).at(0).size, {1, 2, 3}));
}

TEST_P(Engine, AnswersAnImpulseWithItsMassAndInertia) {
  const Quat turn = axis_angle({1, 2, 3}, 0.9F);
  add(plane(), 0);
  add(box({0.5F, 1, 1.5F}), 6, {{1, 5, 2}, turn});
  const Vec3 inverse_moments{12 / (6 * (4.F + 9)), 12 / (6 * (1.F + 9)), 12 / (6 * (1.F + 4))};
  const Impulse kick{{3, 6, -12}, {1, -2, 0.5F}};
  const Vec3 spin = turn * (inverse_moments * (inverse(turn) * kick.angular));

  link->apply_impulses(std::array{kick, kick});
  std::array<Dynamics, 2> read;
  link->read_dynamics(read);
  EXPECT_EQ(read[0].inverse_mass, 0);
  EXPECT_EQ(read[0].velocity, Vec3{});
  EXPECT_NEAR(read[1].inverse_mass, 1. / 6, 1e-6);
  EXPECT_TRUE(near(read[1].center_of_mass, {1, 5, 2}));
  EXPECT_TRUE(near(read[1].velocity, {0.5F, 1, -2}));
  EXPECT_TRUE(near(read[1].angular_velocity, spin));
  const auto& [x, y, z] = read[1].inverse_inertia;
  EXPECT_TRUE(near({dot(x, kick.angular), dot(y, kick.angular), dot(z, kick.angular)}, spin));
}

TEST_P(Engine, ARayMeetsTheNearestBody) {
  const Body floor = add(plane(), 0);
  const Body ball = add(sphere(1), 1, {{0, 3, 0}});
  const std::optional<Hit> hit = link->ray_cast({{0.6F, 10, 0}, {0, -2, 0}});
  ASSERT_TRUE(hit);
  EXPECT_EQ(hit->body, ball.id);
  EXPECT_NEAR(hit->distance, 6.2, 0.01);
  EXPECT_TRUE(near(hit->point, {0.6F, 3.8F, 0}, 0.01F));
  EXPECT_TRUE(near(hit->normal, {0.6F, 0.8F, 0}, 0.03F));
  EXPECT_EQ(link->ray_cast({{2, 10, 0}, {0, -1, 0}}).value().body, floor.id);
  EXPECT_FALSE(link->ray_cast({{0, 10, 0}, {0, -1, 0}}, 5));
  EXPECT_FALSE(link->ray_cast({{0, 10, 0}, {0, 1, 0}}));
}

TEST_P(Engine, ARayMeetsTheFaceOfATurnedHull) {
  const Pose pose{{3, 1, 2}, axis_angle({1, 2, 3}, 0.7F)};
  const auto corners = tetrahedron();
  add({{.kind = PartKind::hull, .geometry = corners}}, 1, pose);
  const std::vector<Vec3>& p = corners->positions;
  const Vec3 middle = pose * ((p[0] + p[1] + p[2]) / 3);
  const Vec3 normal = pose.rotation * normalize(cross(p[1] - p[0], p[2] - p[0]));
  const Vec3 from = middle + normal * 5 + Vec3{1, 1, 1};
  const Hit hit = link->ray_cast({from, middle - from}).value();
  EXPECT_TRUE(near(hit.point, middle, 0.02F));
  EXPECT_TRUE(near(hit.normal, normal, 0.03F));
}

TEST_P(Engine, AGrabLiftsASleepingBodyOfAnyMass) {
  const Body floor = add(plane(), 0);
  EXPECT_FALSE(link->grab(floor.id, {}));
  for (const float mass : {0.01F, 5000.F}) {
    const Body crate = add(box(), mass, {{0, 0.5F, 0}});
    run(200);
    ASSERT_TRUE(link->grab(crate.id, {0.5F, 1, 0.5F}));
    link->drag({2, 4, 1});
    run(600);
    EXPECT_TRUE(near(link->grabbed_point().value(), {2, 4, 1}, 0.03F));
    EXPECT_TRUE(near(position(crate), {2, 4 - std::sqrt(0.75F), 1}, 0.05F));  // It hangs from its corner.
    world->remove(crate.native);
    run(1);
    EXPECT_FALSE(link->grabbed_point());
  }
}

TEST_P(Engine, APendulumHasItsPeriodAndItsJointIsDrawn) {
  const Vec3 pivot{0, 5, 0};
  const Body bob = add(sphere(0.2F), 1, {pivot + axis_angle({0, 0, 1}, 0.1F) * Vec3{0, -2, 0}});
  world->pin(bob.native, pivot);
  std::vector<float> crossings;
  for (int step = 0; step < 150; ++step) {
    const float before = position(bob).x;
    run(1);
    if (before * position(bob).x < 0) crossings.push_back((step + before / (before - position(bob).x)) * dt);
  }
  ASSERT_EQ(crossings.size(), 2U);
  EXPECT_NEAR(crossings[1] - crossings[0], std::numbers::pi * std::sqrt((4 + 0.4 * 0.04) / (2 * g)), 0.01);
  const Vec3 anchor = GetParam() == "newton" ? position(bob) : pivot;  // Newton does not say where its joints are.
  EXPECT_TRUE(std::ranges::any_of(lines(DebugKind::joints), [&](const DebugLines::Line& line) {
    return (near(line.from, anchor, 0.01F) && near(line.to, position(bob))) ||
           (near(line.to, anchor, 0.01F) && near(line.from, position(bob)));
  }));
}

TEST_P(Engine, DrawsTheContactsBoundsAndCentreOfARestingBall) {
  add(plane(), 0);
  const Body ball = add(sphere(0.5F), 1, {{2, 0.6F, 1}});
  EXPECT_TRUE(lines(DebugKind::contacts).empty());
  run(60);
  EXPECT_TRUE(near(position(ball), {2, 0.5F, 1}, 0.025F));
  const bool has_slab = GetParam() == "newton";  // It has no plane, and pads its boxes.
  const auto extent = [&](DebugKind kind) {
    Bounds bounds;
    for (const auto& [from, to] : lines(kind))
      if (!has_slab || length(from) < 40) bounds.add(from), bounds.add(to);
    return bounds;
  };
  EXPECT_TRUE(near(lines(DebugKind::contacts).at(0).from, {2, 0, 1}, 0.025F));
  EXPECT_TRUE(near(extent(DebugKind::bounds).size(), {1, 1, 1}, has_slab ? 0.25F : 0.01F));
  EXPECT_TRUE(near(extent(DebugKind::bounds).center(), position(ball)));
  EXPECT_TRUE(near(extent(DebugKind::centers_of_mass).center(), position(ball)));
  EXPECT_TRUE(lines(DebugKind::joints).empty());
}

TEST_P(Engine, TheGroundBearsTheWeightOfAStack) {
  const Body floor = add(plane(), 0);
  const Body lower = add(box(), 3, {{0, 0.5F, 0}});
  add(box(), 2, {{0, 1.5F, 0}});
  run(GetParam() == "ode" ? 9 : 25);  // Before it sleeps.

  std::vector<ContactPoint> contacts;
  link->list_contacts(contacts);
  Vec3 force;
  int on_floor = 0;
  for (const ContactPoint& contact : contacts) {
    if (contact.first != floor.native && contact.second != floor.native) continue;
    const float side = contact.first == lower.native ? 1 : -1;
    EXPECT_TRUE(near(contact.normal * side, {0, 1, 0}, 0.01F));
    EXPECT_NEAR(contact.point.y, 0, 0.03);
    force += contact.force * side;
    ++on_floor;
  }
  EXPECT_GT(on_floor, 0);
  EXPECT_TRUE(near(force, {0, GetParam() == "jolt" ? 0 : 5 * g, 0}, 1.5F));  // Jolt does not tell.
}

TEST_P(Engine, APlacedBodyStaysAndIsFoundThere) {
  const Body crate = add(box(), 1);
  const Pose there{{4, 7, -2}, axis_angle({0, 1, 0}, 0.6F)};
  ASSERT_TRUE(link->place_body(crate, there));
  link->refresh();
  EXPECT_TRUE(near(link->pose(crate.id) * Vec3{1, 2, 3}, there * Vec3{1, 2, 3}));
  EXPECT_NEAR(link->ray_cast({{4, 10, -2}, {0, -1, 0}}, 100).value().distance, 2.5, 0.01);

  run(1);
  EXPECT_TRUE(near(position(crate), there.position, 0.01F));
  EXPECT_FALSE(link->body_activity(crate).asleep);
}

TEST_P(Engine, ItsSettingsReachIt) {
  const Body ball = add(sphere(0.5F), 1);
  for (const EngineSetting& setting : link->engine_settings()) {
    if (setting.name != "substeps" && setting.name != "iterations") continue;
    setting.set(4);
    EXPECT_EQ(setting.get(), 4) << setting.name;
  }

  run(10);
  EXPECT_NEAR(position(ball).y, -g * (dt / 4) * (dt / 4) * 40 * 41 / 2, 1e-4);
  EXPECT_GT(link->last_step_seconds(), 0);
}

TEST_P(Engine, ABoxIsItsOwnInertiaBox) {
  const Pose pose{{1, 5, 2}, axis_angle({1, 2, 3}, 0.9F)};
  add(box({0.5F, 1, 1.5F}), 6, pose);
  DebugLines out;
  ASSERT_NE(link->draw_layer("inertia", out), nullptr);
  ASSERT_EQ(out.lines.size(), 12U);
  for (const DebugLines::Line& line : out.lines) {
    const Vec3 corner = inverse(pose) * line.to;
    EXPECT_TRUE(near({std::abs(corner.x), std::abs(corner.y), std::abs(corner.z)}, {0.5F, 1, 1.5F}, 0.01F));
  }
}

// Engines count a joint's angle either way round, but a body that is pressed against a stop is at an edge of the fan.
TEST_P(Engine, ALimitIsDrawnWhereTheBodyStops) {
  for (int kind = 0;; ++kind) {
    start({});
    const Body arm = add(box(), 1, {{1, 0, 0}});
    if (!world->hinge(arm.native, kind)) {
      if (kind == 0) GTEST_SKIP() << "the link to " << GetParam() << " is not told of limits";
      return;
    }

    std::set<std::size_t> edges;
    for (const float way : {-1.F, 1.F}) {
      for (int i = 0; i < 150; ++i) link->apply_impulse(arm, {{}, {0, 0, 0.05F * way}}), run(1);
      DebugLines out;
      link->draw_layer("limits", out);
      const std::array<Vec3, 2> ends{normalize(out.lines.at(0).to), normalize(out.lines.at(17).from)};
      for (std::size_t end = 0; end < 2; ++end)
        if (near(normalize(out.lines.at(18).to), ends[end], 0.05F)) edges.insert(end);
      EXPECT_NEAR(std::acos(dot(ends[0], ends[1])), 1.2, 0.01);
      if (GetParam() == "ode") {  // Its needle is the arm.
        EXPECT_NEAR(std::abs(ends[0].y + ends[1].y), std::sin(0.9) - std::sin(0.3), 0.02);
      }
    }
    EXPECT_EQ(edges.size(), 2U) << "kind " << kind;
  }
}

TEST_P(Engine, KeepsTheLastThrownBallsAndTakesThemWhenItGoes) {
  add(box(), 1, {{0, 0, 50}});
  const BodyId first = link->throw_ball({{0, 0, 0}, {3, 0, 0}, 0.25F, 4});
  EXPECT_NEAR(link->dynamics(*link->find(first)).inverse_mass, 0.25, 1e-6);
  run(6);
  EXPECT_NEAR(link->pose(first).position.x, 0.3, 1e-3);
  for (int i = 0; i < 70; ++i) link->throw_ball({{2.F * i, 5, 0}});
  world->finish_removing();
  link->refresh();
  EXPECT_EQ(link->bodies().size(), 65U);
  EXPECT_EQ(link->find(first), nullptr);
  link.reset();
  world->finish_removing();
  EXPECT_EQ(world->make_link()->bodies().size(), 1U);
}

TEST_P(Engine, TheSameRunGivesTheSameHash) {
  const auto tumble = [&](float nudge) {
    start({0, -g, 0});
    add(plane(), 0);
    for (int i = 0; i < 12; ++i) add(box(), 1, {{0.2F * i + nudge, 1 + 1.8F * i, 0}, axis_angle({1, 1, 0}, i)});
    run(150);
    return link->state_hash();
  };
  EXPECT_EQ(tumble(0), tumble(0));
  EXPECT_NE(tumble(0), tumble(1e-4F));
}

INSTANTIATE_TEST_SUITE_P(, Engine, testing::Values("bullet", "ode", "jolt", "newton"), test::parameter_name);

}  // namespace
}  // namespace gimbal::link::fixtures

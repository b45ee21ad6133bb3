#include <gimbal/particles/deformables.hpp>

#include <numbers>
#include <set>

#include "meshes.hpp"
#include "support.hpp"

namespace gimbal::particles {
namespace {

constexpr float frame_seconds = 1.F / 60;
constexpr float fall = 9.81F;

using Points = std::vector<Vec3>;

double volume_of(const SoftBody& body, const Points& at) {
  return fixtures::enclosed_volume(at, surface_triangles(body));
}

Bounds bounds_of(const Points& points) {
  Bounds bounds;
  for (const Vec3 point : points) bounds.add(point);
  return bounds;
}

/// Of all its rows and columns, how much longer than at rest the most stretched one is.
double thread_stretch(const Cloth& cloth, std::uint32_t side, const Points& at) {
  double most = 0;
  for (const std::uint32_t along : {1U, side})
    for (std::uint32_t thread = 0; thread < side; ++thread) {
      double now = 0;
      double rest = 0;
      for (std::uint32_t k = 1; k < side; ++k) {
        const std::uint32_t i = thread * (side + 1 - along) + k * along;
        now += length(at[i] - at[i - along]);
        rest += length(cloth.positions[i] - cloth.positions[i - along]);
      }
      most = std::max(most, now / rest - 1);
    }
  return most;
}

Cloth level_sheet(float height, std::uint32_t side) {
  return sheet({{-0.5F, height, -0.5F}, {1, 0, 0}, {0, 0, 1}, side, side});
}

SoftBody cube(float bottom, float spacing) {
  return soft_box({{-0.2F, bottom, -0.2F}, {0.2F, bottom + 0.4F, 0.2F}}, spacing);
}

class Deformable : public test::OnDevice {
protected:
  Points read(hal::View<float4> view) const {
    Points points;
    for (const float4 v : device.read(view)) points.push_back({v.x, v.y, v.z});
    return points;
  }
  Points run(Deformables& solver, int frames) const {
    for (int i = 0; i < frames; ++i) solver.step(frame_seconds);
    return read(solver.positions());
  }
  /// A floor, and the shapes of body 1.
  Colliders* ground(std::vector<ColliderShape> more = {}) {
    colliders.emplace(device, CollidersDesc{.capacity = 4, .mesh_bytes = 4096});
    more.push_back({.kind = ColliderKind::plane});
    colliders->set_shapes(more);
    return &*colliders;
  }
  /// Steps the solver with one body that falls freely, as an engine would.
  void run_with(Deformables& solver, ColliderBody& body, int frames) {
    for (int i = 0; i < frames; ++i) {
      colliders->set_bodies(std::array{ColliderBody{}, body});
      solver.step(frame_seconds);
      body.velocity += colliders->read_impulses()[1].linear * body.inverse_mass + body.acceleration * frame_seconds;
      body.pose.position += body.velocity * frame_seconds;
    }
  }

  std::optional<Colliders> colliders;
};

TEST_P(Deformable, HangingClothStretchesUnderTwoPercent) {
  constexpr std::uint32_t side = 20;
  Cloth tethered = sheet({.columns = side, .rows = side});
  tethered.pins = {0, side - 1};
  Cloth elastic = tethered;
  elastic.max_stretch = std::numeric_limits<float>::infinity();
  Deformables solver(device, {.cloths = {tethered, elastic}});
  const Points at = run(solver, 30);
  EXPECT_EQ(at[side - 1], tethered.positions[side - 1]);
  EXPECT_LT(thread_stretch(tethered, side, at), 0.02);
  const double stretch = thread_stretch(elastic, side, {at.begin() + side * side, at.end()});
  EXPECT_LT(stretch, 0.02);
  EXPECT_GT(stretch, 0);
}

TEST_P(Deformable, ClothFallsAtItsTerminalSpeedAndDriftsWithTheWind) {
  const Cloth cloth = level_sheet(0, 4);
  Deformables solver(device, {.cloths = {cloth}, .substep_rate = 240});
  const float terminal = std::sqrt(2 * cloth.density * fall / (1.2F * cloth.drag));
  run(solver, 40);
  for (const Vec3 velocity : read(solver.velocities())) ASSERT_NEAR(velocity.y, -terminal, 0.04F * terminal);
  for (const Vec3 normal : read(solver.normals())) ASSERT_NEAR(normal.y, 1, 1e-3);
  solver.set_wind({0, 5, 0});
  run(solver, 40);
  EXPECT_NEAR(read(solver.velocities())[5].y, 5 - terminal, 0.04F * terminal);
}

TEST_P(Deformable, AStripSagsAsABeamOfItsBendStiffness) {
  Cloth strip = sheet({{-0.02F, 0, 0}, {0.22F, 0, 0}, {0, 0, 0.06F}, 12, 4});
  strip.pins = {0, 1, 12, 13, 24, 25, 36, 37};
  strip.bend_stiffness = 0.02F;
  Deformables solver(device, {.cloths = {strip}, .substep_rate = 6000});
  float lowest = 0;
  for (int i = 0; i < 7; ++i) lowest = std::min(lowest, run(solver, 1)[23].y);
  // Let go from level, it swings to twice the sag at rest. The clamp acts half a cell behind the last pin.
  const float sag = strip.density * fall * std::pow(0.21F, 4.F) / (8 * strip.bend_stiffness);
  EXPECT_NEAR(-lowest, 2 * sag, 0.5F * sag);
}

TEST_P(Deformable, FrictionHoldsOnAGentleSlopeAndSlowsASlideOnASteepOne) {
  const Cloth cloth = level_sheet(0.01F, 3);
  for (const float slope : {0.4F, 0.9F}) {
    Deformables solver(
        device, {.cloths = {cloth}, .gravity = {slope * fall, -fall, 0}, .substep_rate = 240, .colliders = ground()});
    const Vec3 middle = run(solver, 20)[4];
    const float seconds = 20 * frame_seconds;
    EXPECT_NEAR(middle.x, std::max(slope - cloth.friction, 0.F) * fall * seconds * seconds / 2, 0.008F);
    EXPECT_NEAR(middle.y, cloth.margin, 1e-4F);
  }
}

TEST_P(Deformable, APinArrivesInOneStepAndStays) {
  Cloth cloth = sheet({.columns = 4, .rows = 4});
  cloth.pins = {0};
  Deformables solver(device, {.cloths = {cloth}, .substep_rate = 240});
  solver.move_pin(0, {0, 0.5F, 0});
  for (int i = 0; i < 3; ++i) {
    const Points at = run(solver, 1);
    EXPECT_LT(length(at[0] - Vec3{0, 0.5F, 0}), 1e-6F);
    EXPECT_LT(length(at[12] - at[0]), 1.02F);
    EXPECT_NEAR(read(solver.velocities())[0].y, i == 0 ? 30 : 0, 1e-2F);
  }
}

TEST_P(Deformable, AHammockCarriesABall) {
  Cloth cloth = level_sheet(1, 12);
  cloth.pins = {0, 11, 132, 143};
  cloth.max_stretch = 0.1F;
  Deformables solver(device, {.cloths = {cloth},
                              .colliders = ground({{.kind = ColliderKind::sphere, .size = {0.2F, 0, 0}, .body = 1}})});
  ColliderBody ball{.pose = {{0, 1.22F, 0}}, .acceleration = {0, -fall, 0}, .inverse_mass = 1};
  run_with(solver, ball, 40);
  // The tethers from the corners let the middle sink by this much, and no more.
  const float sag = std::sqrt(0.5F * (1.1F * 1.1F - 1));
  EXPECT_NEAR(ball.pose.position.y, 1.21F - sag, 0.05F);
}

TEST_P(Deformable, ASoftBodyAndARigidOneConserveMomentum) {
  SoftBody body = cube(1, 0.1F);
  body.velocity = {1, 0, 0};
  for (const float mass : {0.2F, 50.F}) {
    Deformables solver(device, {.soft_bodies = {body},
                                .gravity = {},
                                .substep_rate = 600,
                                .colliders = ground({{.size = {0.1F, 0.3F, 0.3F}, .body = 1}})});
    ColliderBody box{.pose = {{0.32F, 1.2F, 0}}, .inverse_mass = 1 / mass};
    run_with(solver, box, 12);
    double momentum = box.velocity.x * mass;
    const std::vector<float4> places = device.read(solver.positions());
    const Points velocities = read(solver.velocities());
    for (std::size_t i = 0; i < places.size(); ++i) momentum += velocities[i].x / places[i].w;
    EXPECT_NEAR(momentum, 64, 0.05);
    EXPECT_GT(box.velocity.x, 0.5F);
    EXPECT_LT(box.velocity.x, 2.1F * 64 / (64 + mass)) << "faster than an elastic collision";
  }
}

TEST_P(Deformable, ASoftBodyAtRestKeepsItsVolume) {
  SoftBody body = cube(0.002F, 0.1F);
  body.damping = 0.01F;
  Deformables solver(device, {.soft_bodies = {body}, .colliders = ground()});
  const Points at = run(solver, 45);
  EXPECT_NEAR(volume_of(body, at) / 0.064, 1, 0.03);
  EXPECT_LT(bounds_of(at).upper.y, 0.398F);
  EXPECT_GT(bounds_of(at).lower.y, 0);
  for (const Vec3 velocity : read(solver.velocities())) ASSERT_LT(length(velocity), 0.1F);
}

TEST_P(Deformable, AHangingBarStretchesByItsYoungModulus) {
  SoftBody bar = soft_box({{0, -1, 0}, {0.2F, 0, 0.2F}}, 0.1F);
  bar.young_modulus = 2e5F;
  bar.poisson_ratio = 0.2F;
  bar.damping = 0;
  for (std::uint32_t i = 0; i < bar.positions.size(); ++i)
    if (bar.positions[i].y == 0) bar.pins.push_back(i);
  Deformables solver(device, {.soft_bodies = {bar}, .substep_rate = 2400});
  // Over one period of its swing, 4 L / c, the end's mean is where it would rest.
  double mean = 0;
  for (int i = 0; i < 17; ++i) mean += (-1 - run(solver, 1)[1].y) / 17;
  const double expected = bar.density * fall / (2 * bar.young_modulus);
  EXPECT_NEAR(mean, expected, 0.1 * expected);
}

TEST_P(Deformable, CrushedBodiesStayFiniteAndRecover) {
  const SoftBody body = cube(0.002F, 0.2F);
  Deformables solver(device, {.cloths = {level_sheet(0.1F, 5)},
                              .soft_bodies = {body},
                              .substep_rate = 600,
                              .colliders = ground({{.size = {9, 1, 9}, .body = 1}})});
  ColliderBody press{.pose = {{0, 1.4F, 0}}, .velocity = {0, -3, 0}};
  run_with(solver, press, 10);
  EXPECT_LT(bounds_of(read(solver.positions())).upper.y, 0.1F);
  colliders->set_shapes(std::array{ColliderShape{.kind = ColliderKind::plane}});
  const Points freed = run(solver, 40);
  EXPECT_NEAR(volume_of(body, {freed.begin() + 25, freed.end()}) / 0.064, 1, 0.1);

  std::vector<float4> places = device.read(solver.positions());
  for (float4& place : places) place = {0, 1, 0, place.w};
  device.write(solver.positions(), places);
  device.write(solver.velocities(), std::vector<float4>(places.size()));
  for (const Vec3 point : run(solver, 5)) ASSERT_LT(length(point), 50);
  for (const Vec3 normal : read(solver.normals())) ASSERT_LT(length(normal), 1.001F);
}

TEST_P(Deformable, AValueThatIsNotFiniteIsReportedAndDoesNotSpread) {
  Deformables solver(device, {.cloths = {level_sheet(0, 4)}, .substep_rate = 240});
  device.write(solver.velocities().view(5), std::array{float4{NAN, 0, 0, 0}});
  for (const Vec3 point : run(solver, 1)) ASSERT_TRUE(is_finite(point));
  device.wait();
  EXPECT_TRUE(test::fails_with(ErrorCode::not_finite, "vertex 5", [&] { solver.step(frame_seconds); }));

  device.write(solver.positions().view(7), std::array{float4{0, INFINITY, 0, 1}});
  solver.step(frame_seconds);
  EXPECT_TRUE(test::fails_with(ErrorCode::not_finite, "vertex 7", [&] { solver.check(); }));
  for (const Vec3 point : run(solver, 2)) ASSERT_LT(length(point), 1);
  solver.check();
}

TEST_P(Deformable, TwoRunsGiveTheSameBitsInAnyBuffers) {
  DeformablesDesc desc{.cloths = {level_sheet(0.35F, 14)}, .soft_bodies = {cube(0.3F, 0.1F)}, .substep_rate = 600};
  desc.cloths[0].pins = {0};
  const auto simulate = [&] {
    desc.colliders = ground({{.kind = ColliderKind::sphere, .size = {0.15F, 0, 0}, .body = 1}});
    Deformables solver(device, desc);
    solver.set_wind({3, 0, 1}, 0.5F);
    ColliderBody ball{.pose = {{0.05F, 0.15F, 0}}, .inverse_mass = 0.05F};
    run_with(solver, ball, 8);
    EXPECT_LT(ball.velocity.y, 0);
    return device.read(solver.positions());
  };
  const std::vector<float4> first = simulate();
  desc.positions = device.create_buffer<float4>({.count = desc.vertex_count() + 5}).view(3);
  EXPECT_TRUE(first == simulate());
  EXPECT_EQ(device.read(desc.positions)[7], first[7]);
}

GIMBAL_ON_COMPUTE_BACKENDS(Deformable);

TEST(DeformableKernels, HaveNoRacesOnAMeshInAnyOrder) {
  const hal::Device device = hal::Device::open({.backend = "check"});
  SoftBody body = cube(0, 0.1F);
  Cloth cloth = level_sheet(0, 7);
  cloth.pins = {3};
  for (std::size_t i = 0; i < 60; ++i) {
    std::swap_ranges(&body.tetrahedra[4 * i], &body.tetrahedra[4 * i + 4], &body.tetrahedra[4 * (60 + i * 37 % 260)]);
    std::swap(body.tetrahedra[4 * i], body.tetrahedra[4 * i + 1]);
  }
  cloth.positions.push_back({5, 5, 5});
  Colliders colliders(device, {.capacity = 1, .mesh_bytes = 256});
  colliders.set_shapes(std::array{ColliderShape{.kind = ColliderKind::sphere, .size = {0.1F, 0, 0}}});
  colliders.set_bodies(std::array{ColliderBody{.inverse_mass = 1}});
  Deformables solver(device, {.cloths = {cloth}, .soft_bodies = {body}, .colliders = &colliders});
  solver.step(0.002F);
  EXPECT_EQ(device.read(solver.positions())[49], (float4{5, 5, 5, 0}));
  EXPECT_NEAR(volume_of(body, body.positions), 0.064, 1e-6);
}

TEST(DeformableShapes, ABallIsClosedRoundAndOfItsVolume) {
  const SoftBody ball = soft_shape({{-1, -1, -1}, {1, 1, 1}}, 0.2F, [](Vec3 p) { return length(p) - 1; });
  EXPECT_NEAR(volume_of(ball, ball.positions), 4 * std::numbers::pi / 3, 0.12);
  const std::vector<std::uint32_t> skin = surface_triangles(ball);
  const std::set<std::uint32_t> outer(skin.begin(), skin.end());
  EXPECT_EQ(outer.size(), skin.size() / 6 + 2) << "Euler's formula";
  for (const std::uint32_t vertex : outer) ASSERT_NEAR(length(ball.positions[vertex]), 1, 0.02F);
}

TEST(DeformableInput, IsRefusedWithTheCause) {
  const hal::Device device = hal::Device::open({.backend = "cpu", .buffer_limit = 1 << 20});
  const DeformablesDesc good{.cloths = {level_sheet(0, 3)}, .soft_bodies = {cube(0, 0.4F)}};
  using Desc = DeformablesDesc;
  using enum ErrorCode;
  const auto refused = [&](ErrorCode code, const std::string& words, const std::function<void(Desc&)>& change) {
    Desc desc = good;
    change(desc);
    EXPECT_TRUE(test::fails_with(code, words, [&] { const Deformables solver(device, desc); }));
  };
  const float nan = std::nanf("");
  refused(invalid_argument, "need a cloth or a soft body", [](Desc& d) { d = {}; });
  refused(not_finite, "cloth 0: the position of vertex 2", [&](Desc& d) { d.cloths[0].positions[2].y = nan; });
  refused(invalid_argument, "names vertex 9", [](Desc& d) { d.cloths[0].triangles[4] = 9; });
  refused(invalid_argument, "vertex 9 is pinned", [](Desc& d) { d.cloths[0].pins = {9}; });
  refused(invalid_argument, "triangle 0 has no area", [](Desc& d) { d.cloths[0].positions[3] = {-0.5F, 0, -0.5F}; });
  refused(invalid_argument, "cloth 0: density", [](Desc& d) { d.cloths[0].density = 0; });
  refused(invalid_argument, "19 indices", [](Desc& d) { d.soft_bodies[0].tetrahedra.pop_back(); });
  refused(invalid_argument, "tetrahedron 0 has no volume", [](Desc& d) { d.soft_bodies[0].tetrahedra[0] = 2; });
  refused(invalid_argument, "poisson_ratio is 0.6", [](Desc& d) { d.soft_bodies[0].poisson_ratio = 0.6F; });
  refused(limit_exceeded, "edges of cloth do not fit", [](Desc& d) { d.cloths[0] = level_sheet(0, 100); });
  refused(out_of_range, "17 vertices", [&](Desc& d) { d.normals = device.create_buffer<float4>({.count = 16}); });

  Deformables solver(device, good);
  EXPECT_TRUE(test::fails_with(invalid_argument, "time step", [&] { solver.step(0); }));
  EXPECT_TRUE(test::fails_with(invalid_argument, "substeps", [&] { solver.step(1e6F); }));
  EXPECT_TRUE(test::fails_with(invalid_argument, "not pinned", [&] { solver.move_pin(1, {}); }));
  EXPECT_TRUE(test::fails_with(not_finite, "wind", [&] { solver.set_wind({nan, 0, 0}); }));
  EXPECT_NO_THROW(solver.step(frame_seconds));
  EXPECT_TRUE(test::fails_with(invalid_argument, "at least 2", [] { sheet({.columns = 1}); }));
  EXPECT_TRUE(test::fails_with(invalid_argument, "spacing", [] { cube(0, -1); }));
  EXPECT_TRUE(test::fails_with(limit_exceeded, "the most is", [] { cube(0, 1e-9F); }));
  EXPECT_TRUE(test::fails_with(invalid_argument, "no cell", [] {
    soft_shape({{}, {1, 1, 1}}, 1, [](Vec3) { return 1.F; });
  }));
}

}  // namespace
}  // namespace gimbal::particles

// What a user's solver does through the installed headers.
#include "fluid_fixture.hpp"
#include "grid_search.kernel.hpp"

#include <gimbal/particles/deformables.hpp>

#include <random>

namespace gimbal::particles::fixtures {
namespace {

/// Three beads, with a triangle between them if they have a skin.
class Beads final : public Solver {
public:
  Beads(const hal::Device& device, Colliders& colliders, std::vector<Vec3> start, float mass, Vec3 velocity,
        bool skinned)
      : colliders_(colliders), start_(std::move(start)), skinned_(skinned) {
    std::vector<float4> places;
    places.reserve(start_.size());
    for (const Vec3 p : start_) places.push_back({p.x, p.y, p.z, 1 / mass});
    positions = device.own(device.create_buffer<float4>({.data = places}));
    velocities = device.own(
        device.create_buffer<float4>({.data = std::vector<float4>(3, {velocity.x, velocity.y, velocity.z, 0})}));
  }

  std::uint32_t substeps(float /*seconds*/) const override { return 4; }
  void record(hal::Commands& commands, const Substep& substep) override {
    commands.dispatch(::kernels::move_beads, 3, positions, velocities, colliders_.shapes(), colliders_.meshes(),
                      colliders_.impulses(), substep.own_shape, 0.05F, substep.seconds);
  }
  std::optional<Skin> skin() const override {
    return skinned_ ? std::optional(Skin{positions, velocities, start_, {0, 1, 2}}) : std::nullopt;
  }

  hal::Owned<hal::Buffer<float4>> positions, velocities;

private:
  Colliders& colliders_;
  std::vector<Vec3> start_;
  bool skinned_;
};

class OwnSolver : public OnSharedDevice {
protected:
  float sum_of_y(hal::View<float4> view) const {
    float sum = 0;
    for (const Vec3 v : read(view)) sum += v.y;
    return sum;
  }
};
GIMBAL_ON_COMPUTE_BACKENDS(OwnSolver);

TEST_P(OwnSolver, PushesCloth) {
  Colliders colliders(device, {.capacity = 1, .mesh_bytes = 1 << 14});
  Cloth cloth = sheet({{-0.25F, 0, -0.25F}, {0.5F, 0, 0}, {0, 0, 0.5F}, 4, 4});
  cloth.drag = 0;
  Deformables sheet(device, {.cloths = {cloth}, .gravity = {}, .substep_rate = 240, .colliders = &colliders});
  Beads beads(device, colliders, {{-0.1F, 0.06F, 0}, {0.1F, 0.06F, 0}, {0, 0.06F, 0.1F}}, 0.02F, {0, -1, 0}, false);
  SolverGroup group(device, colliders, {&sheet.solver(), &beads});
  for (int i = 0; i < 10; ++i) group.step(frame);

  const std::vector<float4> places = device.read(sheet.positions());
  float of_cloth = 0;
  for (std::size_t i = 0; const Vec3 velocity : read(sheet.velocities())) of_cloth += velocity.y / places[i++].w;
  EXPECT_LT(of_cloth, -0.01F);
  EXPECT_NEAR(of_cloth + 0.02F * sum_of_y(beads.velocities), -0.06F, 1e-4F);
}

TEST_P(OwnSolver, ShowsASkinThatWaterPushes) {
  Colliders colliders(device, {.capacity = 1, .mesh_bytes = 1024});
  Beads raft(device, colliders, {{-1, 0, -1}, {1, 0, -1}, {0, 0, 1}}, 2, {}, true);
  Fluid water(
      device,
      {.capacity = 8, .spacing = 0.1F, .tank = {{-2, -2, -2}, {2, 2, 2}}, .gravity = {}, .colliders = &colliders});
  water.fill({{-0.1F, 0.02F, -0.4F}, {0.1F, 0.22F, -0.2F}}, {0, -1, 0});
  SolverGroup group(device, colliders, {&raft, &water.solver()});
  for (int i = 0; i < 10; ++i) group.step(frame);

  EXPECT_LT(2 * sum_of_y(raft.velocities), -2);
  EXPECT_NEAR(2 * sum_of_y(raft.velocities) + sum_of_y(water.velocities()), -8, 1e-3);
}

TEST_P(OwnSolver, FindsTheSameShapesThroughTheTree) {
  std::mt19937 random(5);
  std::uniform_real_distribution<float> within(-3, 3);
  const auto point = [&] { return Vec3{within(random), within(random), within(random)}; };
  Colliders colliders(device, {.capacity = 2100, .mesh_bytes = 0});
  for (const std::uint32_t count : {0U, 1U, 8U, 9U, 33U, 257U, 2100U}) {
    std::vector<ColliderShape> shapes;
    std::vector<ColliderBody> bodies;
    for (std::uint32_t i = 0; i < count; ++i) {
      shapes.push_back({.kind = static_cast<ColliderKind>(i == 5 ? 4 : i % 4), .size = {0.2F, 0.3F, 0.1F}, .body = i});
      bodies.push_back({.pose = {point(), axis_angle(point(), 1)}, .velocity = point(), .angular_velocity = point()});
    }
    colliders.set_shapes(shapes);
    colliders.set_bodies(bodies);

    std::vector<float4> points(200);
    for (float4& each : points) each = {within(random), within(random), within(random), 0.8F};
    hal::Commands commands = device.record();
    const auto given = device.own(device.create_buffer<float4>({.data = points}));
    const auto found = commands.scratch<uint2>(points.size());
    colliders.begin_step(commands, 0.2F);
    colliders.advance(commands, 0.2F);
    commands.dispatch(::kernels::count_near_shapes, points.size(), found, given, colliders.shapes(),
                      colliders.meshes());
    device.submit(commands);

    std::uint32_t total = 0;
    for (const uint2 counts : device.read(found)) {
      ASSERT_EQ(counts.x, counts.y) << count << " shapes";
      total += counts.x;
    }
    EXPECT_GE(total, count / 2);
  }
}

TEST(SolverGroups, AreRefusedWithTheCause) {
  using test::fails_with;
  using enum ErrorCode;
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  Colliders colliders(device, {.capacity = 1, .mesh_bytes = 4096});
  Deformables apart(device, {.cloths = {sheet({.columns = 2, .rows = 2})}});
  Deformables large(device, {.cloths = {sheet()}, .colliders = &colliders});
  auto small = std::make_unique<Deformables>(
      device, DeformablesDesc{.cloths = {sheet({.columns = 2, .rows = 2})}, .colliders = &colliders});
  const auto join = [&](const std::vector<Solver*>& solvers) { return SolverGroup(device, colliders, solvers); };

  EXPECT_TRUE(fails_with(invalid_argument, "null", [&] { join({nullptr}); }));
  EXPECT_TRUE(fails_with(invalid_argument, "group's colliders", [&] { join({&apart.solver()}); }));
  EXPECT_TRUE(fails_with(limit_exceeded, "mesh_bytes", [&] { join({&large.solver()}); }));
  EXPECT_TRUE(fails_with(limit_exceeded, "CollidersDesc::capacity",
                         [&] { colliders.set_shapes(std::vector<ColliderShape>(2)); }));
  SolverGroup group = join({&small->solver()});
  EXPECT_TRUE(fails_with(invalid_argument, "in a group already", [&] { join({&small->solver()}); }));
  group.step(frame);
  small.reset();
  EXPECT_TRUE(fails_with(invalid_handle, "destroyed", [&] { group.step(frame); }));
}

}  // namespace
}  // namespace gimbal::particles::fixtures

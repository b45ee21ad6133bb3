#include "fluid_fixture.hpp"

#include <BulletCollision/CollisionShapes/btHeightfieldTerrainShape.h>
#include <btBulletDynamicsCommon.h>
#include <ode/ode.h>
#include <gimbal/particles/deformables.hpp>
#include <gimbal/physics_link/bullet.hpp>
#include <gimbal/physics_link/coupling.hpp>
#include <gimbal/physics_link/ode.hpp>

namespace gimbal::particles::fixtures {
namespace {

constexpr Vec3 pool_size{0.8F, 1.2F, 0.8F};
constexpr float pool_depth = 0.5F;
constexpr Vec3 crate{0.4F, 0.3F, 0.4F};
constexpr float crate_volume = crate.x * crate.y * crate.z;
constexpr Vec3 above_pool{0.4F, 0.66F, 0.4F};

/// A floor at the bottom of the tank, and what `add` is given.
class BulletPool {
public:
  BulletPool() {
    world_.setGravity({0, -9.81F, 0});
    add(std::make_unique<btStaticPlaneShape>(btVector3(0, 1, 0), 0), 0, {});
  }
  explicit BulletPool(float density) : BulletPool() {
    add(std::make_unique<btBoxShape>(btVector3(crate.x, crate.y, crate.z) / 2), density * crate_volume, above_pool);
  }

  btRigidBody& add(std::unique_ptr<btCollisionShape> shape, float mass, Vec3 at) {
    btVector3 inertia(0, 0, 0);
    if (mass > 0) shape->calculateLocalInertia(mass, inertia);
    btRigidBody& body = *bodies_.emplace_back(std::make_unique<btRigidBody>(mass, nullptr, shape.get(), inertia));
    shapes_.push_back(std::move(shape));
    body.setCenterOfMassTransform(btTransform(btQuaternion::getIdentity(), {at.x, at.y, at.z}));
    world_.addRigidBody(&body);
    return body;
  }
  btDiscreteDynamicsWorld& world() { return world_; }
  std::unique_ptr<link::Link> make_link() { return link::bullet(world_); }

private:
  std::vector<std::unique_ptr<btCollisionShape>> shapes_;
  std::vector<std::unique_ptr<btRigidBody>> bodies_;
  btDefaultCollisionConfiguration configuration_;
  btCollisionDispatcher dispatcher_{&configuration_};
  btDbvtBroadphase broadphase_;
  btSequentialImpulseConstraintSolver solver_;
  btDiscreteDynamicsWorld world_{&dispatcher_, &broadphase_, &solver_, &configuration_};
};

class OdePool {
public:
  explicit OdePool(float density) {
    dInitODE2(0);
    world_ = dWorldCreate();
    space_ = dSimpleSpaceCreate(nullptr);
    dWorldSetGravity(world_, 0, -9.81, 0);
    dCreatePlane(space_, 0, 1, 0, 0);
    dBodyID body = dBodyCreate(world_);
    dMass mass;
    dMassSetBox(&mass, density, crate.x, crate.y, crate.z);
    dBodySetMass(body, &mass);
    dBodySetPosition(body, above_pool.x, above_pool.y, above_pool.z);
    dGeomSetBody(dCreateBox(space_, crate.x, crate.y, crate.z), body);
  }
  OdePool(const OdePool&) = delete;
  OdePool& operator=(const OdePool&) = delete;
  ~OdePool() {
    dSpaceDestroy(space_);
    dWorldDestroy(world_);
    dCloseODE();
  }
  std::unique_ptr<link::Link> make_link() { return link::ode(world_, space_); }

private:
  dWorldID world_;
  dSpaceID space_;
};

/// A world and water, coupled.
struct Basin {
  Basin(const hal::Device& device, std::unique_ptr<link::Link> linked, FluidDesc desc)
      : link(std::move(linked)),
        colliders(device, {.capacity = 8, .mesh_bytes = 1 << 16}),
        coupling(*link, colliders),
        fluid(device, with(desc, colliders)) {}

  static FluidDesc with(FluidDesc desc, Colliders& colliders) {
    desc.colliders = &colliders;
    return desc;
  }
  void run(int frames) {
    for (int i = 0; i < frames; ++i) {
      coupling.step(frame, [&] { fluid.step(frame); });
      link->step(frame);
    }
  }
  const link::Body& moving_body() const {
    return *std::ranges::find(link->bodies(), link::Motion::dynamic, &link::Body::motion);
  }
  float height() const { return link->pose(moving_body().id).position.y; }
  /// Over a second, about one bob.
  float mean_height() {
    float sum = 0;
    for (int i = 0; i < 60; ++i) {
      run(1);
      sum += height();
    }
    return sum / 60;
  }

  std::unique_ptr<link::Link> link;
  Colliders colliders;
  link::Coupling coupling;
  Fluid fluid;
};

class Coupled : public OnSharedDevice {
protected:
  FluidDesc pool() const {
    FluidDesc desc = tank_of(pool_size, sized(0.025F, 0.1F));
    desc.capacity /= 2;
    return desc;
  }
  static void pour(Basin& basin) { basin.fluid.fill({{}, {pool_size.x, pool_depth, pool_size.z}}); }

  template <class Pool> void expect_archimedes() {
    Pool light(500);
    Basin floating(device, light.make_link(), pool());
    pour(floating);
    floating.run(sized(240, 90));
    const float level = pool_depth + crate_volume / 2 / (pool_size.x * pool_size.z);
    const float height = floating.mean_height();
    RecordProperty("share_submerged", std::to_string(0.5F + (level - height) / crate.y));
    EXPECT_NEAR(height, level, 0.1F * crate.y);

    Pool heavy(2000);
    Basin sinking(device, heavy.make_link(), pool());
    pour(sinking);
    sinking.run(sized(240, 60));
    EXPECT_LT(sinking.height(), crate.y / 2 + 2 * pool().spacing);
    EXPECT_EQ(sinking.fluid.stats().count, floating.fluid.stats().count);
  }
};
GIMBAL_ON_COMPUTE_BACKENDS(Coupled);

TEST_P(Coupled, BulletBoxFloatsOrSinksByItsDensity) { expect_archimedes<BulletPool>(); }
TEST_P(Coupled, OdeBoxFloatsOrSinksByItsDensity) { expect_archimedes<OdePool>(); }

TEST_P(Coupled, BalloonRisesAndComesToRest) {
  BulletPool world;
  constexpr float radius = 0.2F, volume = 4.18879F * radius * radius * radius;
  world.add(std::make_unique<btSphereShape>(radius), 2 * volume, {0.4F, 0.35F, 0.4F});
  Basin basin(device, world.make_link(), pool());
  pour(basin);
  const std::uint64_t poured = basin.fluid.count();
  basin.fluid.carve();
  EXPECT_GT(static_cast<float>(poured - basin.fluid.count()) * std::pow(pool().spacing, 3.0F), 0.8F * volume);
  basin.run(sized(300, 90));
  EXPECT_NEAR(basin.height(), pool_depth + 0.1F, 0.12F);
  EXPECT_LT(std::abs(basin.link->dynamics(basin.moving_body()).velocity.y), 0.5F);
}

TEST_P(Coupled, LightPlankThrownInStaysCalm) {
  BulletPool world;
  btRigidBody& plank = world.add(std::make_unique<btBoxShape>(btVector3(0.25F, 0.02F, 0.15F)), 0.1F, above_pool);
  plank.setLinearVelocity({0.3F, -6, 0});
  // Water barely slows a sliding plank, which would leave the tank.
  for (const btVector3& inward : {btVector3(1, 0, 0), btVector3(-1, 0, 0), btVector3(0, 0, 1), btVector3(0, 0, -1)})
    world.add(std::make_unique<btStaticPlaneShape>(inward, inward.x() + inward.z() > 0 ? 0 : -pool_size.x), 0, {});
  Basin basin(device, world.make_link(), pool());
  pour(basin);
  basin.run(sized(240, 60));
  EXPECT_NEAR(basin.height(), pool_depth, 0.1F);
  EXPECT_LT(plank.getLinearVelocity().length(), 0.5F);
  EXPECT_LT(plank.getAngularVelocity().length(), 3);
}

TEST_P(Coupled, MomentumPassesToABodyThatCameLater) {
  BulletPool world;
  world.world().setGravity({0, 0, 0});
  const float spacing = sized(0.025F, 0.1F);
  Basin basin(device, world.make_link(),
              {.capacity = sized(4096U, 64U), .spacing = spacing, .tank = {{}, {9, 9, 9}}, .gravity = {}});
  const auto count = static_cast<float>(basin.fluid.fill({{4, 4, 4}, {4.4F, 4.4F, 4.4F}}, {2, 0, 0}));
  basin.run(1);
  constexpr float mass = 30;
  const btRigidBody& body = world.add(std::make_unique<btCapsuleShape>(0.15F, 0.4F), mass, {4.7F, 4.4F, 4.2F});
  basin.run(20);
  float water = 0;
  for (const float4 velocity : device.read(basin.fluid.velocities())) water += 64 / count * velocity.x;
  EXPECT_GT(body.getLinearVelocity().x(), 0.3F);
  EXPECT_GT(body.getAngularVelocity().z(), 0.3F);
  EXPECT_NEAR(water + mass * body.getLinearVelocity().x(), 128, 0.1);
}

TEST_P(Coupled, ClothSlidesByTheEnginesFriction) {
  BulletPool world;
  btCollisionObject& floor = *world.world().getCollisionObjectArray()[0];
  floor.setFriction(0);
  const std::unique_ptr<link::Link> link = world.make_link();
  Colliders colliders(device, {.capacity = 1, .mesh_bytes = 0});
  link::Coupling coupling(*link, colliders);
  Deformables cloth(device, {.cloths = {sheet({{0, 0.01F, 0}, {1, 0, 0}, {0, 0, 1}, 3, 3})},
                             .gravity = {2, -9.81F, 0},
                             .substep_rate = 240,
                             .colliders = &colliders});
  const auto speed_after = [&](int frames) {
    for (int i = 0; i < frames; ++i) coupling.step(frame, [&] { cloth.step(frame); });
    return device.read(cloth.velocities())[4].x;
  };

  EXPECT_NEAR(speed_after(15), 0.5F, 0.01F);
  EXPECT_NEAR(coupling.impulse_on(link->bodies()[0].id).linear.y / frame, -0.2F * 9.81F, 0.02F);
  floor.setFriction(0.5F);
  EXPECT_NEAR(speed_after(15), 0, 1e-3F);
}

TEST_P(Coupled, AKinematicConvexMeshDisplacesAsItsHull) {
  btTriangleMesh triangles;
  const auto cube = unit_cube();
  const auto corner = [&](std::size_t i) { return link::to_bullet(cube->positions[cube->indices[i]] * 0.2F); };
  for (std::size_t i = 0; i < cube->indices.size(); i += 3)
    triangles.addTriangle(corner(i), corner(i + 1), corner(i + 2));
  BulletPool world;
  btRigidBody& body = world.add(std::make_unique<btConvexTriangleMeshShape>(&triangles), 0, {0.4F, 0.4F, 0.4F});
  body.getCollisionShape()->setMargin(0);
  body.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);

  Basin basin(device, world.make_link(), tank_of(pool_size, 0.1F));
  const std::uint64_t poured = basin.fluid.fill({{}, {0.8F, 0.9F, 0.8F}});
  basin.fluid.carve();
  EXPECT_EQ(poured - basin.fluid.count(), 64U);
  basin.run(20);
  float lift = 0;
  for (int i = 0; i < 30; ++i) {
    basin.run(1);
    lift += basin.coupling.impulse_on(basin.link->find(&body)->id).linear.y / (30 * frame);
  }
  EXPECT_NEAR(lift / (64 * 9.81F), 1, 0.1F);
}

TEST_P(Coupled, TerrainHoldsWaterInItsValley) {
  const std::array<float, 9> heights{0.8F, 0.3F, 0.8F, 0.8F, 0.3F, 0.8F, 0.8F, 0.3F, 0.8F};
  BulletPool world;
  auto terrain = std::make_unique<btHeightfieldTerrainShape>(3, 3, heights.data(), 0.0F, 1.0F, 1, false);
  terrain->setLocalScaling({0.5F, 1, 0.5F});
  world.add(std::move(terrain), 0, {0.4F, 0.5F, 0.4F});
  Basin basin(device, world.make_link(), pool());
  basin.fluid.fill({{}, {0.4F, 1, 0.8F}});
  basin.fluid.carve();
  const std::uint64_t count = basin.fluid.count();
  basin.run(30);
  const std::vector<Vec3> points = points_of(basin.fluid);
  EXPECT_EQ(points.size(), count);
  EXPECT_GT(extent_of(basin.fluid).upper.x, 0.6F);
  for (const Vec3 point : points) ASSERT_GT(point.y, 0.3F + std::abs(point.x - 0.4F));
}

}  // namespace
}  // namespace gimbal::particles::fixtures

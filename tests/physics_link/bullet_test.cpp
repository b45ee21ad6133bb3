#include "bullet_world.hpp"
#include "worlds.hpp"

#include <BulletCollision/CollisionShapes/btHeightfieldTerrainShape.h>
#include <BulletDynamics/Featherstone/btMultiBodyConstraintSolver.h>
#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>
#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>

namespace gimbal::link::fixtures {
namespace {

class InBullet final : public World {
public:
  Native add(const Shape& shape, float mass, const Pose& pose) override {
    btRigidBody& body = world.add(shape_for(shape), mass, pose);
    if (!freed_) return &body;
    // Moves it to where the last removed body was, as an allocator may.
    world.removeRigidBody(&body);
    *freed_ = body;
    world.addRigidBody(freed_);
    return std::exchange(freed_, nullptr);
  }
  void remove(Native body) override { world.removeRigidBody(freed_ = body.as<btRigidBody>()); }
  void set_shape(Native body, const Shape& shape) override {
    body.as<btRigidBody>()->setCollisionShape(&shape_for(shape));
  }
  void pin(Native body, Vec3 point) override {
    auto& rigid = *body.as<btRigidBody>();
    rigid.setActivationState(DISABLE_DEACTIVATION);
    world.join<btPoint2PointConstraint>(rigid, demos::frame_on(rigid, {point}).getOrigin());
  }
  bool hinge(Native body, int kind) override {
    auto& rigid = *body.as<btRigidBody>();
    const btTransform frame = demos::frame_on(rigid, {});
    const auto limit = [](auto& joint) {
      joint.setAngularLowerLimit({0, 0, -0.3F});
      joint.setAngularUpperLimit({0, 0, 0.9F});
    };
    if (kind < 2) world.join<btHingeConstraint>(rigid, frame, kind == 1).setLimit(-0.3F, 0.9F);
    if (kind == 2) limit(world.join<btGeneric6DofConstraint>(rigid, frame, true));
    if (kind == 3) limit(world.join<btGeneric6DofSpring2Constraint>(rigid, frame));
    return kind < 4;
  }
  std::unique_ptr<Link> make_link() override { return bullet(world); }

  demos::BulletWorld world;

private:
  btCollisionShape& shape_for(const Shape& shape) {
    if (shape.size() == 1) return leaf_for(shape[0]);
    auto& compound = world.make<btCompoundShape>();
    for (const Part& part : shape) compound.addChildShape(to_bullet(part.pose), &leaf_for(part));
    return compound;
  }

  btCollisionShape& leaf_for(const Part& part) {
    if (part.kind == PartKind::box) return world.box(part.size);
    if (part.kind == PartKind::sphere) return world.make<btSphereShape>(part.size.x);
    if (part.kind == PartKind::capsule) return world.make<btCapsuleShape>(part.size.x, 2 * part.size.y);
    if (part.kind == PartKind::cylinder) return world.make<btCylinderShape>(to_bullet(part.size));
    if (part.kind == PartKind::plane) return world.make<btStaticPlaneShape>(btVector3(0, 1, 0), 0.F);
    const std::vector<Vec3>& points = part.geometry->positions;
    if (part.kind == PartKind::hull) {
      auto& hull = world.hull(points);
      hull.setMargin(0);
      return hull;
    }
    if (part.kind == PartKind::height_field) {
      auto& heights = world.make<std::vector<float>>();
      for (const Vec3 point : points) heights.push_back(point.y);
      return world.make<btHeightfieldTerrainShape>(4, 4, heights.data(), -2.F, 2.F, 1, false);
    }
    auto& mesh = world.make<btTriangleMesh>();
    const auto at = [&](std::size_t i) { return to_bullet(points[part.geometry->indices[i]]); };
    for (std::size_t i = 0; i < part.geometry->indices.size(); i += 3) mesh.addTriangle(at(i), at(i + 1), at(i + 2));
    return world.make<btBvhTriangleMeshShape>(&mesh, true);
  }

  btRigidBody* freed_ = nullptr;
};

[[maybe_unused]] const auto bullet_entry = engines()["bullet"] = [](Vec3 gravity) -> std::unique_ptr<World> {
  auto made = std::make_unique<InBullet>();
  made->world.setGravity(to_bullet(gravity));
  return made;
};

Shape shape_in_bullet(btCollisionShape& shape) {
  demos::BulletWorld world;
  world.add(shape, 0, {});
  const auto link = bullet(world);
  return link->shape(link->bodies()[0]);
}

TEST(Bullet, ScaledConvexShapesReachAsFarAsBulletSaysTheyDo) {
  demos::BulletWorld keep;
  const std::array<btVector3, 2> centers{{{-1, 0, 0}, {1, 0.5F, 0}}};
  const std::array<btScalar, 2> radii{0.3F, 0.6F};
  std::vector<Vec3> corners(8);
  for (int i = 0; i < 8; ++i) corners[i] = {i & 1 ? 2.F : 1, i & 2 ? 1.F : 0, i & 4 ? 0.5F : -1};
  const std::vector<btConvexShape*> shapes{
      &keep.box({1, 2, 3}),
      &keep.make<btCapsuleShapeX>(0.3F, 2.F),
      &keep.make<btCapsuleShapeZ>(0.3F, 2.F),
      &keep.make<btCylinderShapeX>(btVector3(2, 0.5F, 0.5F)),
      &keep.make<btCylinderShapeZ>(btVector3(0.5F, 0.5F, 2)),
      &keep.make<btConeShape>(0.5F, 2.F),
      &keep.make<btConeShapeX>(0.5F, 2.F),
      &keep.make<btConeShapeZ>(0.5F, 2.F),
      &keep.make<btMultiSphereShape>(centers.data(), radii.data(), 2),
      &keep.make<btBU_Simplex1to4>(btVector3(0, 0, 0), btVector3(1, 0, 0), btVector3(0, 1, 0), btVector3(0, 0, 1)),
      &keep.make<btUniformScalingShape>(&keep.hull(corners), 2.F),
      &keep.hull(corners)};
  for (btConvexShape* shape : shapes) {
    if (shape->getShapeType() != CAPSULE_SHAPE_PROXYTYPE) shape->setMargin(0.005F);
    shape->setLocalScaling(shape->isPolyhedral() ? btVector3(1.5F, 0.5F, 2) : btVector3(1.5F, 1.5F, 1.5F));
    const Shape parts = shape_in_bullet(*shape);
    for (const Vec3 way : spread_directions(40))
      ASSERT_NEAR(reach_along(parts, way), dot(from_bullet(shape->localGetSupportingVertex(to_bullet(way))), way),
                  0.015)
          << shape->getName();
  }
}

TEST(Bullet, FollowsNestedCompoundsAndScaledMeshesAsTheyAreEdited) {
  demos::BulletWorld world;
  auto& triangles = world.make<btTriangleMesh>();
  triangles.addTriangle({0, 0, 0}, {1, 0, 0}, {0, 1, 0});
  auto& mesh = world.make<btBvhTriangleMeshShape>(&triangles, true);
  auto& inner = world.make<btCompoundShape>();
  for (const float x : {2.F, -3.F})
    inner.addChildShape(to_bullet(Pose{{0, 0, 1}}),
                        &world.make<btScaledBvhTriangleMeshShape>(&mesh, btVector3(x, 1, 1)));
  auto& outer = world.make<btCompoundShape>();
  outer.addChildShape(to_bullet(Pose{{10, 0, 0}}), &inner);
  world.add(outer, 0, {});
  const auto link = bullet(world);
  const Body before = link->bodies()[0];
  const Shape parts = link->shape(before);
  EXPECT_EQ(parts.at(0).geometry, parts.at(1).geometry);
  EXPECT_NEAR(reach_along(parts, {1, 0, 0}), 12, 1e-5);
  EXPECT_NEAR(reach_along(parts, {-1, 0, 0}), -7, 1e-5);

  inner.updateChildTransform(0, to_bullet(Pose{{5, 0, 0}}));
  link->refresh();
  EXPECT_NE(link->bodies()[0].shape_stamp, before.shape_stamp);
  EXPECT_NEAR(reach_along(link->shape(before), {1, 0, 0}), 17, 1e-5);
}

TEST(Bullet, TellsMotionsApartAndCastsThroughTriggers) {
  demos::BulletWorld world;
  world.add_floor();
  world.add_ball(1, 0, {0, 3, 0}).setCollisionFlags(btCollisionObject::CF_NO_CONTACT_RESPONSE);
  world.add_ball(1, 0, {5, 3, 0}).setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
  world.add_ball(1, 1, {9, 3, 0}).setUserIndex3(42);
  const auto link = bullet(world);
  const std::array motions{Motion::fixed, Motion::trigger, Motion::kinematic, Motion::dynamic};
  EXPECT_TRUE(std::ranges::equal(link->bodies(), motions, {}, &Body::motion));
  EXPECT_EQ(link->ray_cast({{0, 9, 0}, {0, -1, 0}}).value().body, link->bodies()[0].id);
  EXPECT_EQ(world.getCollisionObjectArray()[3]->getUserIndex3(), 42);
}

TEST(Bullet, AMultibodyLinkTurnsAboutItsJointUnderAnImpulse) {
  btSphereShape ball(0.1F);
  btMultiBody arm(1, 1, {1, 1, 1}, true, false);
  arm.setupRevolute(0, 2, {0.5F, 0.5F, 0.5F}, -1, btQuaternion::getIdentity(), {0, 0, 1}, {0, 0, 0}, {3, 0, 0}, true);
  arm.finalizeMultiDof();
  btMultiBodyLinkCollider tip(&arm, 0);
  tip.setCollisionShape(&ball);
  tip.setWorldTransform(to_bullet(Pose{{3, 0, 0}}));
  arm.getLink(0).m_collider = &tip;
  demos::BulletParts<btDefaultCollisionConfiguration, btMultiBodyConstraintSolver> parts;
  btMultiBodyDynamicsWorld world(&parts.dispatcher, &parts.broadphase, &parts.solver, &parts.configuration);
  world.addMultiBody(&arm);
  world.addCollisionObject(&tip);

  const auto link = bullet(world);
  const Body body = link->bodies()[0];
  link->apply_impulse(body, {{5, 4, 0}, {0, 0, 1}});
  const float spin = (3 * 4 + 1) / (0.5F + 2 * 9);
  EXPECT_TRUE(near(link->dynamics(body).angular_velocity, {0, 0, spin}));
  EXPECT_TRUE(near(link->dynamics(body).velocity, {0, 3 * spin, 0}));

  ASSERT_TRUE(link->grab(body.id, {3, 0, 0}));
  link->drag({0, 3, 0});
  for (int i = 0; i < 120; ++i) link->step(1.F / 60);
  EXPECT_TRUE(near(link->poses()[0].position, {0, 3, 0}, 0.05F));
  DebugLines out;
  link->debug_lines(DebugKind::joints, out);
  EXPECT_TRUE(near(out.lines.at(0).to, {}));
}

TEST(Bullet, SoftBodiesGiveTheirSurfaceAndCanBeGrabbed) {
  demos::OwningWorld<btSoftRigidDynamicsWorld, btSoftBodyRigidBodyCollisionConfiguration> world;
  btSoftBodyWorldInfo& info = world.getWorldInfo();
  const std::array<btVector3, 5> points{{{9, 0, 0}, {10, 0, 0}, {9, 1, 0}, {9, 0, 1}, {10, 1, 1}}};
  auto* solid = new btSoftBody(&info, 5, points.data(), nullptr);
  solid->appendTetra(0, 1, 2, 3);
  solid->appendTetra(1, 2, 3, 4);
  for (btSoftBody* body :
       {btSoftBodyHelpers::CreatePatch(info, {0, 5, 0}, {1, 5, 0}, {0, 5, 1}, {1, 5, 1}, 4, 4, 0, true),
        btSoftBodyHelpers::CreateRope(info, {5, 5, 0}, {6, 5, 0}, 3, 1), solid})
    world.addSoftBody(world.make<std::unique_ptr<btSoftBody>>(body).get());
  const auto link = bullet(world);
  const auto part = [&](int i) { return link->shape(link->bodies()[i]).at(0); };
  EXPECT_EQ(part(0).geometry->indices.size(), 3U * 18);
  EXPECT_EQ(part(1).kind, PartKind::lines);
  const Geometry skin = *part(2).geometry;
  ASSERT_EQ(skin.indices.size(), 3U * 6);
  float volume = 0;
  for (std::size_t i = 0; i < skin.indices.size(); i += 3)
    volume += dot(skin.positions[skin.indices[i]],
                  cross(skin.positions[skin.indices[i + 1]], skin.positions[skin.indices[i + 2]])) /
              6;
  EXPECT_NEAR(volume, 0.5, 1e-4);

  const Hit hit = link->ray_cast({{0.05F, 9, 0.1F}, {0, -1, 0}}).value();
  ASSERT_TRUE(link->grab(hit.body, hit.point));
  link->drag({0, 6, 0});
  for (int i = 0; i < 180; ++i) link->step(1.F / 60);
  EXPECT_TRUE(near(link->vertices(link->bodies()[0])[0], {0, 6, 0}, 0.2F));
}

TEST(Bullet, AWorldThatIsReadOnSeveralThreadsShowsEveryMoveAndChange) {
  demos::BulletWorld world;
  btCollisionShape& shape = world.box({1, 1, 1});
  std::vector<btRigidBody*> bodies;
  bodies.reserve(33'001);
  for (int i = 0; i < 33'001; ++i) bodies.push_back(&world.add(shape, 0, {{3.F * (i * 7919 % 33'001), 0, 0}}));
  const std::unique_ptr<Link> link = bullet(world);
  const std::uint64_t revision = link->revision();

  for (std::size_t i = 0; i < bodies.size(); ++i)
    bodies[i]->setWorldTransform(to_bullet(Pose{{0, 1.F * i, 0}, axis_angle({1, 2, 3}, i)}));
  link->refresh();
  EXPECT_EQ(link->revision(), revision);
  for (std::size_t i = 0; i < bodies.size(); ++i)
    ASSERT_TRUE(near(link->poses()[i].rotation * Vec3{1, 0, 0}, axis_angle({1, 2, 3}, i) * Vec3{1, 0, 0}));

  bodies[32'000]->setCollisionShape(&world.box({2, 2, 2}));
  link->refresh();
  EXPECT_NE(link->bodies()[32'000].shape_stamp, link->bodies()[0].shape_stamp);
  EXPECT_EQ(link->poses().back().position.y, 33'000);
}

}  // namespace
}  // namespace gimbal::link::fixtures

#include "jolt_world.hpp"
#include "worlds.hpp"

#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/CylinderShape.h>
#include <Jolt/Physics/Collision/Shape/HeightFieldShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/OffsetCenterOfMassShape.h>
#include <Jolt/Physics/Collision/Shape/PlaneShape.h>
#include <Jolt/Physics/Collision/Shape/RotatedTranslatedShape.h>
#include <Jolt/Physics/Collision/Shape/ScaledShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/Shape/StaticCompoundShape.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/PointConstraint.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>

namespace gimbal::link::fixtures {
namespace {

JPH::Vec3 in_jolt(Vec3 v) { return {v.x, v.y, v.z}; }
JPH::Quat in_jolt(Quat q) { return {q.x, q.y, q.z, q.w}; }

class InJolt final : public World {
public:
  Native add(const Shape& shape, float mass, const Pose& pose) override {
    return native(world.add(shape_for(shape), mass, pose));
  }
  void remove(Native body) override {
    world.system.GetBodyInterface().RemoveBody(id_for(body));
    world.system.GetBodyInterface().DestroyBody(id_for(body));
  }
  void set_shape(Native body, const Shape& shape) override {
    world.system.GetBodyInterface().SetShape(id_for(body), shape_for(shape), false, JPH::EActivation::Activate);
  }
  bool hinge(Native body, int kind) override {
    JPH::HingeConstraintSettings joint;
    joint.mHingeAxis1 = joint.mHingeAxis2 = JPH::Vec3::sAxisZ();
    joint.mLimitsMin = -0.3F;
    joint.mLimitsMax = 0.9F;
    world.system.AddConstraint(world.system.GetBodyInterface().CreateConstraint(&joint, {}, id_for(body)));
    return kind == 0;
  }
  void pin(Native body, Vec3 point) override {
    JPH::PointConstraintSettings joint;
    joint.mPoint1 = joint.mPoint2 = JPH::RVec3(in_jolt(point));
    world.system.AddConstraint(world.system.GetBodyInterface().CreateConstraint(&joint, {}, id_for(body)));
  }
  std::unique_ptr<Link> make_link() override { return jolt(world.system, world.memory, world.jobs); }

  demos::JoltWorld world{256, 1};

private:
  static JPH::BodyID id_for(Native body) { return JPH::BodyID(static_cast<JPH::uint32>(body.value)); }

  JPH::ShapeRefC shape_for(const Shape& shape) {
    if (shape.size() == 1) return leaf_for(shape[0]);
    JPH::StaticCompoundShapeSettings compound;
    for (const Part& part : shape)
      compound.AddShape(in_jolt(part.pose.position), in_jolt(part.pose.rotation), leaf_for(part));
    return compound.Create().Get();
  }

  JPH::ShapeRefC leaf_for(const Part& part) {
    if (part.kind == PartKind::box) return new JPH::BoxShape(in_jolt(part.size));
    if (part.kind == PartKind::sphere) return new JPH::SphereShape(part.size.x);
    if (part.kind == PartKind::capsule) return new JPH::CapsuleShape(part.size.y, part.size.x);
    if (part.kind == PartKind::cylinder) return new JPH::CylinderShape(part.size.y, part.size.x);
    if (part.kind == PartKind::plane) return new JPH::PlaneShape(JPH::Plane(JPH::Vec3::sAxisY(), 0));
    JPH::ShapeRefC& made = made_[part.geometry];
    if (!made) made = measured_for(part.kind, *part.geometry);
    return made;
  }

  static JPH::ShapeRefC measured_for(PartKind kind, const Geometry& geometry) {
    JPH::Array<JPH::Vec3> points;
    std::vector<float> heights;
    for (const Vec3 point : geometry.positions) points.push_back(in_jolt(point)), heights.push_back(point.y);
    if (kind == PartKind::hull) return JPH::ConvexHullShapeSettings(points).Create().Get();
    if (kind == PartKind::height_field)
      return JPH::HeightFieldShapeSettings(heights.data(), {-1.5F, 0, -1.5F}, {1, 1, 1}, 4).Create().Get();
    JPH::TriangleList triangles;
    const auto at = [&](std::size_t i) { return points[geometry.indices[i]]; };
    for (std::size_t i = 0; i < geometry.indices.size(); i += 3) triangles.emplace_back(at(i), at(i + 1), at(i + 2));
    return JPH::MeshShapeSettings(triangles).Create().Get();
  }

  std::map<std::shared_ptr<const Geometry>, JPH::ShapeRefC> made_;
};

[[maybe_unused]] const auto jolt_entry = engines()["jolt"] = [](Vec3 gravity) -> std::unique_ptr<World> {
  auto made = std::make_unique<InJolt>();
  made->world.system.SetGravity(in_jolt(gravity));
  return made;
};

TEST(Jolt, UnwrapsScaledMovedAndOffsetShapes) {
  InJolt engine;
  const Quat quarter = axis_angle({0, 0, 1}, 1.5707963F);
  const JPH::Shape* moved =
      new JPH::RotatedTranslatedShape({1, 2, 3}, in_jolt(quarter), new JPH::BoxShape({0.1F, 0.2F, 0.3F}));
  engine.world.add(new JPH::ScaledShape(new JPH::OffsetCenterOfMassShape(moved, {0, -1, 0}), {2, 3, 4}), 1,
                   {{0, 10, 0}});
  const auto link = engine.make_link();
  const Body& body = link->bodies()[0];
  const Part part = link->shape(body).at(0);
  EXPECT_TRUE(near(link->poses()[0].position, {0, 10, 0}));
  EXPECT_TRUE(near(link->dynamics(body).center_of_mass, {2, 13, 12}));
  EXPECT_TRUE(near(part.pose.position, {2, 6, 12}));
  EXPECT_TRUE(near(part.size, {0.3F, 0.4F, 1.2F}));
}

TEST(Jolt, ASoftBodyFallsWithItsVertices) {
  InJolt engine;
  JPH::SoftBodyCreationSettings cube(JPH::SoftBodySharedSettings::sCreateCube(3, 0.5F), {0, 10, 0},
                                     JPH::Quat::sIdentity(), 0);
  cube.mLinearDamping = 0;
  engine.world.system.GetBodyInterface().CreateAndAddSoftBody(cube, JPH::EActivation::Activate);
  const auto link = engine.make_link();
  const auto corner = [&] { return link->poses()[0] * link->vertices(link->bodies()[0])[0]; };
  EXPECT_EQ(link->shape(link->bodies()[0]).at(0).geometry->indices.size(), 3U * 6 * 8);
  const Vec3 start = corner();
  for (int i = 0; i < 30; ++i) link->step(1.F / 60);
  EXPECT_TRUE(near(corner(), start - Vec3{0, 9.81F / 8, 0}, 0.02F));
}

}  // namespace
}  // namespace gimbal::link::fixtures

#include "newton_world.hpp"
#include "worlds.hpp"

#include <list>

namespace gimbal::link::fixtures {
namespace {

class InNewton final : public World {
public:
  explicit InNewton(Vec3 gravity) : scene(gravity) { NewtonSetNumberOfSubsteps(scene.world, 1); }

  Native add(const Shape& shape, float mass, const Pose& pose) override {
    NewtonBody* body = scene.add(collision_for(shape), mass, pose);
    NewtonBodySetAngularDamping(body, std::array<dFloat, 4>{}.data());
    return body;
  }
  void remove(Native body) override {
    NewtonDestroyBody(body.as<NewtonBody>());
    finish_removing();
  }
  void finish_removing() override { NewtonUpdate(scene.world, 1e-4F); }
  void set_shape(Native body, const Shape& shape) override {
    NewtonCollision* collision = collision_for(shape);
    NewtonBodySetCollision(body.as<NewtonBody>(), collision);
    NewtonDestroyCollision(collision);
  }
  void pin(Native body, Vec3 point) override {
    pins_.push_back({point, inverse(pose_of(body.as<NewtonBody>())) * point});
    NewtonJointSetUserData(NewtonConstraintCreateUserJoint(scene.world, 3, hold_pin, body.as<NewtonBody>(), nullptr),
                           &pins_.back());
  }
  std::unique_ptr<Link> make_link() override { return newton(scene.world, {scene.gravity}); }

  demos::NewtonScene scene;

private:
  struct Pin {
    Vec3 in_world;
    Vec3 on_body;
  };

  static Pose pose_of(const NewtonBody* body) {
    std::array<dFloat, 16> matrix{};
    NewtonBodyGetMatrix(body, matrix.data());
    return pose_from_matrix(matrix.data());
  }

  // The built-in ball joint fails Newton's own assertions.
  static void hold_pin(const NewtonJoint* joint, dFloat /*seconds*/, int /*thread*/) {
    const Pin& pin = *static_cast<Pin*>(NewtonJointGetUserData(joint));
    const auto held = to_newton({pose_of(NewtonJointGetBody0(joint)) * pin.on_body}), fixed = to_newton({pin.in_world});
    for (std::size_t axis = 0; axis < 12; axis += 4)
      NewtonUserJointAddLinearRow(joint, &held[12], &fixed[12], &fixed[axis]);
  }

  NewtonCollision* collision_for(const Shape& shape) const {
    if (shape.size() == 1) return leaf_for(shape[0]);
    NewtonCollision* compound = NewtonCreateCompoundCollision(scene.world, 0);
    NewtonCompoundCollisionBeginAddRemove(compound);
    for (const Part& part : shape) {
      NewtonCollision* leaf = leaf_for(part);
      NewtonCompoundCollisionAddSubCollision(compound, leaf);
      NewtonDestroyCollision(leaf);
    }
    NewtonCompoundCollisionEndAddRemove(compound);
    return compound;
  }

  NewtonCollision* leaf_for(const Part& part) const {
    const NewtonWorld* world = scene.world;
    const auto [x, y, z] = part.size;
    const auto at = to_newton(part.pose);
    const auto along_y = to_newton(part.pose * Pose{{}, inverse(turn_y_to({1, 0, 0}))});
    if (part.kind == PartKind::box) return NewtonCreateBox(world, 2 * x, 2 * y, 2 * z, 0, at.data());
    if (part.kind == PartKind::sphere) return NewtonCreateSphere(world, x, 0, at.data());
    if (part.kind == PartKind::capsule) return NewtonCreateCapsule(world, x, x, 2 * y, 0, along_y.data());
    if (part.kind == PartKind::cylinder) return NewtonCreateCylinder(world, x, x, 2 * y, 0, along_y.data());
    if (part.kind == PartKind::cone) return NewtonCreateCone(world, x, 2 * y, 0, along_y.data());
    if (part.kind == PartKind::plane) return NewtonCreateBox(world, 100, 2, 100, 0, to_newton({{0, -1, 0}}).data());
    return measured_for(part.kind, *part.geometry);
  }

  NewtonCollision* measured_for(PartKind kind, const Geometry& geometry) const {
    std::vector<dFloat> points;
    std::vector<float> heights;
    for (const Vec3 p : geometry.positions) points.insert(points.end(), {p.x, p.y, p.z}), heights.push_back(p.y);
    constexpr int stride = 3 * sizeof(dFloat);
    if (kind == PartKind::hull)
      return NewtonCreateConvexHull(scene.world, static_cast<int>(heights.size()), points.data(), stride, 0, 0,
                                    nullptr);

    if (kind == PartKind::height_field) {
      const std::array<char, 16> surfaces{};
      NewtonCollision* field =
          NewtonCreateHeightFieldCollision(scene.world, 4, 4, 0, 0, heights.data(), surfaces.data(), 1, 1, 1, 0);
      NewtonCollisionSetMatrix(field, to_newton({{-1.5F, 0, -1.5F}}).data());
      return field;
    }

    NewtonCollision* tree = NewtonCreateTreeCollision(scene.world, 0);
    NewtonTreeCollisionBeginBuild(tree);
    for (std::size_t i = 0; i < geometry.indices.size(); i += 3) {
      std::array<dFloat, 9> face{};
      for (std::size_t k = 0; k < 9; ++k) face[k] = points[std::size_t{3} * geometry.indices[i + k / 3] + k % 3];
      NewtonTreeCollisionAddFace(tree, 3, face.data(), stride, 0);
    }
    NewtonTreeCollisionEndBuild(tree, 0);
    return tree;
  }

  std::list<Pin> pins_;
};

[[maybe_unused]] const bool newton_registered =
    (engines()["newton"] = [](Vec3 gravity) -> std::unique_ptr<World> { return std::make_unique<InNewton>(gravity); });

TEST(Newton, ConesAndScaledShapesReachAsFarAsTheyShould) {
  InNewton world({});
  const Shape cone{{PartKind::cone, {0.5F, 0.8F, 0.5F}}};
  world.add(cone, 1, {});
  NewtonBodySetCollisionScale(world.add(box(), 1, {}).as<NewtonBody>(), 1, 2, 3);

  const std::unique_ptr<Link> link = world.make_link();
  for (const Vec3 direction : spread_directions(40)) {
    EXPECT_NEAR(reach_along(link->shape(link->bodies()[0]), direction), reach_along(cone, direction), 1e-4);
    EXPECT_NEAR(reach_along(link->shape(link->bodies()[1]), direction), reach_along(box({0.5F, 1, 1.5F}), direction),
                1e-4);
  }
}

TEST(Newton, PositionsRaysAndPlacingAreCountedFromTheOrigin) {
  InNewton world({});
  world.add(box(), 1, {{1000, 0, 2}});
  const std::unique_ptr<Link> link = newton(world.scene.world, {.origin = {1000, 0, 0}});
  EXPECT_TRUE(near(link->poses()[0].position, {0, 0, 2}));
  EXPECT_TRUE(near(link->ray_cast({{0, 5, 2}, {0, -1, 0}}, 100).value().point, {0, 0.5F, 2}, 0.01F));

  link->place_body(link->bodies()[0], {{3, 0, 0}});
  EXPECT_TRUE(near(world.make_link()->poses()[0].position, {1003, 0, 0}));
}

}  // namespace
}  // namespace gimbal::link::fixtures

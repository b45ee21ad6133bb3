#include "bullet_world.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

/// The hinge turns about the z axis of `at`.
btHingeConstraint& hinge(BulletWorld& world, btRigidBody& a, btRigidBody& b, const Pose& at) {
  return world.join<btHingeConstraint>(a, b, frame_on(a, at), frame_on(b, at));
}

void add_bridge(BulletWorld& world, link::Mirror& mirror, int planks) {
  const auto pier = [&](float x) {
    auto& block = world.add_box({0.6F, 1.1F, 1.3F}, 0, {{x, 1.1F, 3}});
    mirror.set_look(&block, {.color = link::palette(1)});
    return &block;
  };
  const auto curve = [&](int i) {
    const float t = 2.F * i / planks - 1;
    return Vec3{5 * t, 2.1F - 0.8F * (1 - t * t), 3};
  };
  btRigidBody* last = pier(-5.6F);
  for (int i = 0; i < planks; ++i) {
    const Vec3 span = curve(i + 1) - curve(i);
    auto& plank = world.add_box({0.44F * length(span), 0.07F, 1.1F}, 12,
                                {curve(i) + span / 2, about_z(std::atan2(span.y, span.x))});
    mirror.set_look(&plank, {.color = blend(timber, ivory, i % 2 * 0.2F)});
    hinge(world, *last, plank, {curve(i)});
    last = &plank;
  }
  hinge(world, *last, *pier(5.6F), {curve(planks)});
  for (int i = 0; i < 3; ++i) world.add_ball(0.45F, 12, {-4.2F + 1.1F * i, 3.4F + 0.5F * i, 3});
}

/// A wave of pendulums on ball joints: each swings once more a minute than the one before.
void add_pendulums(BulletWorld& world, link::Mirror& mirror) {
  constexpr int count = 9;
  auto& beam = world.add_box({3.9F, 0.14F, 0.14F}, 0, {{-3.2F, 7, -2.5F}});
  mirror.set_look(&beam, {.color = slate});
  for (const float x : {-7.2F, 0.8F})
    mirror.set_look(&world.add_box({0.14F, 3.57F, 0.14F}, 0, {{x, 3.57F, -2.5F}}), {.color = slate});
  for (int i = 0; i < count; ++i) {
    const float reach = 9.81F * std::pow(60 / (2 * pi * (15.F + i)), 2.F);
    const Pose pivot{{-6.4F + 0.8F * i, 6.9F, -2.5F}, about_x(-0.7F)};
    auto& rod = world.add_box({0.025F, reach / 2, 0.025F}, 1, pivot * Pose{{0, -reach / 2, 0}});
    auto& bob = world.add_ball(0.33F, 8, pivot * Vec3{0, -reach, 0});
    world.join<btPoint2PointConstraint>(beam, rod, frame_on(beam, pivot).getOrigin(), frame_on(rod, pivot).getOrigin());
    world.join<btFixedConstraint>(rod, bob, frame_on(rod, {position_of(bob)}), frame_on(bob, {position_of(bob)}));
    mirror.set_look(&rod, {.color = slate});
    mirror.set_look(&bob, {.color = link::gradient(along(i, count))});
  }
}

/// A motor turns a wheel, whose rod drives a piston up and down a slider.
btHingeConstraint& add_crank(BulletWorld& world, link::Mirror& mirror) {
  const Vec3 hub{4.6F, 2.2F, -2.5F};
  auto& post = world.add_box({0.3F, 3.9F, 0.2F}, 0, {{hub.x, 3.9F, hub.z - 0.45F}});
  auto& wheel = world.add(world.make<btCylinderShapeZ>(btVector3(1.6F, 1.6F, 0.15F)), 30, {hub});
  auto& rod = world.add_box({0.13F, 1.95F, 0.08F}, 6, {hub + Vec3{0, 3, 0.62F}});
  auto& piston = world.add_box({0.7F, 0.45F, 0.35F}, 10, {hub + Vec3{0, 4.8F, 0.15F}});
  hinge(world, wheel, rod, {hub + Vec3{0, 1.2F, 0.4F}});
  hinge(world, rod, piston, {hub + Vec3{0, 4.8F, 0.4F}});

  const Pose rail{position_of(piston), about_z(pi / 2)};
  world.join<btSliderConstraint>(post, piston, frame_on(post, rail), frame_on(piston, rail), true);
  wheel.setActivationState(DISABLE_DEACTIVATION);
  mirror.set_look(&post, {.color = slate});
  mirror.set_look(&wheel, {.color = link::palette(0)});
  mirror.set_look(&rod, {.color = ivory});
  mirror.set_look(&piston, {.color = link::palette(2)});
  return hinge(world, post, wheel, {hub});
}

float widest_hinge_gap(const BulletWorld& world) {
  float widest = 0;
  for (int i = 0; i < world.getNumConstraints(); ++i) {
    if (world.getConstraint(i)->getConstraintType() != HINGE_CONSTRAINT_TYPE) continue;
    const auto& joint = static_cast<const btHingeConstraint&>(*world.getConstraint(i));
    const btVector3 a = joint.getRigidBodyA().getWorldTransform() * joint.getAFrame().getOrigin();
    widest = std::max(widest, a.distance(joint.getRigidBodyB().getWorldTransform() * joint.getBFrame().getOrigin()));
  }
  return widest;
}

void joints(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 4}));
  world.getSolverInfo().m_numIterations = 30;
  world.add_floor();
  add_bridge(world, mirror, stage.slider("planks", 16, 4, 40));
  add_pendulums(world, mirror);
  auto& motor = add_crank(world, mirror);

  auto& speed = stage.keep<float>(2.5F);
  stage.tune("motor", speed, -8, 8);
  stage.on_step([&motor, &speed](float) { motor.enableAngularMotor(true, speed, 50); });
  stage.report("wheel_speed", [&motor] { return motor.getRigidBodyB().getAngularVelocity().length(); });
  stage.report("hinge_gap", [&world] { return widest_hinge_gap(world); });
  stage.scene().sun.direction = {0.5F, 0.7F, 0.55F};
  stage.camera().look_at({-6, 6, 16.5F}, {-0.3F, 3, 0});
}

const sandbox::Demo joints_entry{"joints", "A plank bridge, a wave of pendulums and a crank", joints,
                                 "Joints and characters"};

}  // namespace
}  // namespace gimbal::demos

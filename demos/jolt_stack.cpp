#include "jolt_world.hpp"
#include "props.hpp"

#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/PlaneShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>

namespace gimbal::demos {
namespace {

void jolt_stack(sandbox::Stage& stage) {
  const int courses = stage.slider("courses", 24, 1, 60);
  const int around = stage.slider("around", 24, 12, 80);
  const float radius = around * 1.32F / (2 * pi) + 0.3F;
  const float height = 0.5F * courses;

  auto& world = stage.keep<JoltWorld>(courses * around + 256);
  auto& mirror = stage.link(link::jolt(world.system, world.memory, world.jobs));
  world.add(new JPH::PlaneShape(JPH::Plane(JPH::Vec3::sAxisY(), 0)), 0, {});

  // Each course is turned by half a brick, and the top one leaves battlements.
  const JPH::Ref<JPH::Shape> brick = new JPH::BoxShape(JPH::Vec3(0.5F, 0.25F, 0.32F), 0.02F);
  for (int course = 0; course < courses; ++course)
    for (int i = 0; i < around; i += course == courses - 1 ? 2 : 1) {
      const Quat turn = about_y(2 * pi * (i + course / 2.F) / around);
      const JPH::BodyID id = world.add(brick, 20, {turn * Vec3{0, 0.25F + 0.5F * course, radius}, turn});
      mirror.set_look(link::native(id), {.color = link::gradient(along(course, courses))});
    }
  world.system.OptimizeBroadPhase();

  const auto fire = [&world, &mirror, radius, height, look = steel(stage)] {
    const JPH::BodyID ball =
        world.add(new JPH::SphereShape(1.3F), 3000, {{-radius - 16, 0.3F * height + 1.3F, -radius}});
    if (ball.IsInvalid()) return;  // The system is full.
    world.system.GetBodyInterface().SetLinearVelocity(ball, JPH::Vec3(radius + 16, 4.6F, 1.4F * radius));
    mirror.set_look(link::native(ball), look);
  };
  stage.button("Fire a cannonball", fire);
  if (stage.toggle("cannonball", true)) at_time(stage, 1, fire);

  report_height(stage, mirror);
  report_lowest(stage, mirror);
  stage.camera().look_at(Vec3{0.45F, 0.55F, 1.3F} * (height + 1.4F * radius), {0.5F, 0.45F * height, 0});
}

const sandbox::Demo jolt_stack_entry{"jolt-stack", "A round tower of bricks under fire, in Jolt", jolt_stack,
                                     "Other engines"};

}  // namespace
}  // namespace gimbal::demos

#include "bullet_world.hpp"
#include "props.hpp"

#include <BulletCollision/CollisionDispatch/btGhostObject.h>

namespace gimbal::demos {
namespace {

constexpr Vec3 gate_half{1.3F, 0.9F, 0.9F};

/// A sloping table with pegs, and rails down its sides.
void add_table(BulletWorld& world, link::Mirror& mirror, const Pose& table) {
  mirror.set_look(&world.add_box({4.2F, 0.15F, 7}, 0, table * Pose{{0, -0.15F, 0}}), {.color = rgb(0x4f6079)});
  for (const float x : {-4.3F, 4.3F}) {
    mirror.set_look(&world.add_box({0.1F, 0.35F, 7}, 0, table * Pose{{x, 0.05F, 0}}), {.color = timber});
    for (const float z : {-6.5F, 0.F}) {
      const Vec3 top = table * Vec3{x, -0.2F, z};
      mirror.set_look(&world.add_box({0.09F, top.y / 2, 0.15F}, 0, {{top.x, top.y / 2, top.z}}), {.color = timber});
    }
  }

  auto& peg = world.make<btCapsuleShape>(0.09F, 0.8F);
  for (int row = 0; row < 3; ++row)
    for (int i = 0; i < 6 - row % 2; ++i)
      mirror.set_look(&world.add(peg, 0, table * Pose{{1.3F * (i - 2.5F + row % 2 / 2.F), 0, 1.2F * row - 4.6F}}),
                      {.color = link::palette(2)});
}

void triggers(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  world.getPairCache()->setInternalGhostPairCallback(&world.make<btGhostPairCallback>());
  world.add_floor();
  const Pose table{{0, 1.75F, 0}, about_x(0.22F)};
  add_table(world, mirror, table);

  // Three gates of glass each paint the balls that pass through.
  auto& painted = stage.keep<int>(0);
  for (int i = 0; i < 3; ++i) {
    const Color color = link::palette(i);
    const Pose pose = table * Pose{{2.78F * (i - 1.F), gate_half.y + 0.01F, 0.6F}};
    auto& gate = world.make<btGhostObject>();
    gate.setCollisionShape(&world.box(gate_half));
    gate.setWorldTransform(to_bullet(pose));
    gate.setCollisionFlags(btCollisionObject::CF_STATIC_OBJECT | btCollisionObject::CF_NO_CONTACT_RESPONSE);
    world.addCollisionObject(&gate, btBroadphaseProxy::SensorTrigger, btBroadphaseProxy::DefaultFilter);
    mirror.set_look(&gate, {.color = Color{color.r, color.g, color.b, 0.45F}});
    stage.on_step([&mirror, &gate, &painted, pose, color](float) {
      // A ghost lists what overlaps its bounding box, so check that the ball is really inside.
      for (int k = 0; k < gate.getNumOverlappingObjects(); ++k) {
        btCollisionObject& ball = *gate.getOverlappingObject(k);
        const Vec3 at = inverse(pose) * position_of(ball);
        if (ball.getUserIndex() == 1 || std::abs(at.x) > gate_half.x + 0.09F || std::abs(at.z) > gate_half.z) continue;
        ball.setUserIndex(1);
        mirror.set_look(&ball, {.color = color});
        ++painted;
      }
    });
  }

  // White balls start all the way down to the gates, and go back to the top when they leave the table.
  auto& balls = stage.keep<std::vector<btRigidBody*>>();
  auto& sphere = world.make<btSphereShape>(0.26F);
  const int count = stage.slider("balls", 90, 1, 400);
  Dice dice;
  for (int i = 0; i < count; ++i) {
    const Vec3 at{0.75F * (i % 10 - 4.5F), 0.8F + 0.7F * std::floor(i / 90.F), -1 - 0.7F * (i / 10 % 9)};
    balls.push_back(&world.add(sphere, 1, {table * (at + dice.within({0.08F, 0, 0.08F}))}));
    balls.back()->setActivationState(DISABLE_DEACTIVATION);
    mirror.set_look(balls.back(), {.color = ivory});
  }

  stage.on_step([&mirror, &balls, table, dice](float) mutable {
    for (btRigidBody* ball : balls) {
      if (length(position_of(*ball)) < 11) continue;
      launch(*ball, {table * (Vec3{0, 1.5F, -6.2F} + dice.within({3.6F, 0.5F, 0.4F}))});
      ball->setUserIndex(0);
      mirror.set_look(ball, {.color = ivory});
    }
  });

  stage.report("painted", [&painted] { return painted; });
  stage.camera().look_at({6, 6, 12}, {0.2F, 1.3F, 1});
}

const sandbox::Demo triggers_entry{"triggers", "Glass gates paint the balls that roll through them", triggers,
                                   "Rigid bodies"};

}  // namespace
}  // namespace gimbal::demos

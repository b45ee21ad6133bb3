#include "bullet_world.hpp"
#include "mannequin.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

// Up the steps, over the gap, down the ramp and through the crates. A coin floats over each point.
constexpr std::array<Vec3, 8> route{{{-6, 0, 0.5F},
                                     {-6, 1.2F, -4},
                                     {-2, 1.2F, -4},
                                     {2.5F, 1.2F, -4},
                                     {6, 1.2F, -4},
                                     {6, 0, 3},
                                     {1.5F, 0, 3.5F},
                                     {-4, 0, 3.5F}}};
constexpr float ride_height = 1.1F;

/// A capsule that hovers on a ray, so steps and slopes need no code of their own, and it can push and be pushed.
struct Runner {
  btRigidBody& body;
  float heading = -pi / 2;
  float stride = 0;    // The phase of the legs.
  float airborne = 0;  // Eases from 0 to 1 after leaving the ground.

  /// How far the ground is below the capsule's centre, some way ahead.
  float clearance(const BulletWorld& world, Vec3 ahead = {}) const {
    const btVector3 from = to_bullet(position_of(body) + ahead);
    btCollisionWorld::ClosestRayResultCallback hit(from, from - btVector3(0, 10, 0));
    hit.m_collisionFilterMask = ~btBroadphaseProxy::CharacterFilter;
    world.rayTest(hit.m_rayFromWorld, hit.m_rayToWorld, hit);
    return 10 * hit.m_closestHitFraction;
  }

  void run(const BulletWorld& world, Vec3 wish, bool jump, float seconds) {
    Vec3 velocity = from_bullet(body.getLinearVelocity());
    const float gap = clearance(world) - ride_height;
    const bool grounded = gap < (airborne > 0.3F ? 0 : 0.3F) && velocity.y < 3.5F;
    velocity += (wish - velocity) * Vec3{1, 0, 1} * ((grounded ? 9 : 2) * seconds);
    if (grounded) velocity.y = jump ? 5 : std::min(-14 * gap, 3.F);
    body.setLinearVelocity(to_bullet(velocity));
    if (length(wish) > 0.1F) heading += std::remainder(std::atan2(wish.x, wish.z) - heading, 2 * pi) * 10 * seconds;
    stride += 2.7F * std::hypot(velocity.x, velocity.z) * seconds * (1 - airborne);
    airborne += ((grounded ? 0 : 1) - airborne) * 14 * seconds;
  }

  /// A run cycle: each joint swings with the stride.
  std::array<Pose, bone_count> skeleton(Vec3 center) const {
    const float effort = std::min(length(from_bullet(body.getLinearVelocity())) / 4, 1.F);
    std::array<Quat, bone_count> turns{about_x(0.14F * effort), about_y(0.2F * effort * std::sin(stride))};
    for (const int right : {0, 1}) {
      const float side = right ? -1 : 1;
      const float swing = side * effort * std::sin(stride);
      turns[left_thigh + 2 * right] = about_x(-0.8F * swing - 0.35F * effort - 0.3F * airborne);
      turns[left_shin + 2 * right] = about_x(effort * (0.85F + 0.7F * side * std::cos(stride + 0.5F)));
      turns[left_arm + 2 * right] = about_x(0.85F * swing) * about_z(side * (0.6F * airborne - 1.3F));
      turns[left_forearm + 2 * right] = about_y(-side * (0.25F + 1.15F * effort));
    }

    const float bounce = effort * (0.04F * std::abs(std::sin(stride)) - 0.06F);
    std::array<Pose, bone_count> poses{
        Pose{center + Vec3{0, bones[pelvis].joint.y - ride_height + bounce, 0}, about_y(heading)}};
    for (int i = 0; i < bone_count; ++i) {
      const Bone& bone = bones[i];
      poses[i] = poses[bone.parent] * Pose{bone.joint - bones[bone.parent].center(), turns[i]} *
                 Pose{bone.center() - bone.joint};
    }
    return poses;
  }
};

void add_course(BulletWorld& world, link::Mirror& mirror) {
  const auto block = [&](Vec3 half, const Pose& pose, float shade) {
    mirror.set_look(&world.add_box(half, 0, pose), {.color = link::gradient(shade)});
  };
  world.add_floor();
  for (int i = 1; i <= 5; ++i) block({1.2F, 0.1F * i, 0.25F}, {{-6, 0.1F * i, -0.05F - 0.5F * i}}, 0.6F - 0.07F * i);
  for (const float x : {-4.1F, 4.1F}) block({3.1F, 0.6F, 1.2F}, {{x, 0.6F, -4}}, 0.18F);

  std::vector<Vec3> ramp;
  for (const float x : {-1.2F, 1.2F}) ramp.insert(ramp.end(), {{x, 0, 0}, {x, 1.2F, 0}, {x, 0, 4}});
  mirror.set_look(&world.add(world.hull(ramp), 0, {{6, 0, -2.8F}}), {.color = link::gradient(0.4F)});
  auto& crate = world.box({0.25F, 0.25F, 0.25F});
  for (int row = 0; row < 5; ++row)
    for (int i = 0; i < 5 - row; ++i)
      mirror.set_look(&world.add(crate, 1, {{-1.5F, 0.25F + 0.5F * row, 2.4F + 0.55F * (i + row / 2.F)}}),
                      {.color = link::gradient(0.6F + 0.1F * row)});
  for (int i = 0; i < 4; ++i) world.add_ball(0.55F, 3, {2.F * i - 3, 0.55F, 0.9F * (i % 2) - 0.8F});
}

/// Each coin comes back a few seconds after it is taken.
void add_coins(sandbox::Stage& stage, const btRigidBody& taker) {
  render::Scene& scene = stage.scene();
  const render::Instance coin{scene.add_mesh(render::cylinder_mesh(0.24F, 0.035F)),
                              scene.add_material({.color = rgb(0xffc83d), .roughness = 0.3F, .metallic = 0.6F})};
  auto& taken = stage.keep<int>(0);
  for (const Vec3 point : route)
    stage.on_frame(
        [&stage, &taker, &taken, at = point + Vec3{0, 1.1F, 0}, id = scene.add(coin), back_at = 0.0](float) mutable {
          if (stage.time() >= back_at && length(position_of(taker) - at) < 0.9F) {
            back_at = stage.time() + 4;
            ++taken;
          }
          const Quat spin = about_y(3 * static_cast<float>(stage.time()) + at.x) * about_x(pi / 2);
          stage.scene().set_pose(id, {stage.time() < back_at ? Vec3{at.x, -1, at.z} : at, spin});
        });
  stage.report("coins", [&taken] { return taken; });
}

void character(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  add_course(world, mirror);

  auto& body = world.add(world.make<btCapsuleShape>(0.3F, 0.8F), 70, {{-3.5F, ride_height, 2.5F}});
  body.getBroadphaseHandle()->m_collisionFilterGroup = btBroadphaseProxy::CharacterFilter;
  body.setAngularFactor(0);
  body.setFriction(0);
  body.setActivationState(DISABLE_DEACTIVATION);
  mirror.set_look(&body, {.hidden = true});
  auto& runner = stage.keep<Runner>(Runner{body});
  auto& skin = stage.keep<render::Actor>(stage.scene(), mannequin());
  skin.set_color(link::palette(0));
  add_coins(stage, body);

  auto& speed = stage.keep<float>(4.F);
  stage.tune("speed", speed, 1, 8);
  stage.on_step([&stage, &world, &runner, &speed, next = std::size_t{0}](float seconds) mutable {
    const sandbox::Input& input = stage.input();
    const Vec3 forward = normalize((stage.camera().target - stage.camera().position) * Vec3{1, 0, 1});
    Vec3 way = forward * input.move.y + cross(forward, {0, 1, 0}) * input.move.x;
    bool jump = input.down(sandbox::Key::space) || input.down(sandbox::Key::pad_south);
    if (!input.has_moved) {
      way = (route[next] - position_of(runner.body)) * Vec3{1, 0, 1};
      if (length(way) < 0.6F) next = (next + 1) % route.size();
      way = normalize(way);
      jump = jump || runner.clearance(world, way * 0.3F) > ride_height + 1;
    }
    runner.run(world, way * (speed / std::max(length(way), 1.F)), jump, seconds);
  });
  stage.on_frame(
      [&mirror, &runner, &skin](float) { pose_mannequin(skin, runner.skeleton(mirror.pose(&runner.body).position)); });

  stage.report("feet_height", [&body] { return position_of(body).y - ride_height; });
  stage.scene().sun.direction = {0.25F, 0.7F, 0.65F};
  stage.hint("Run with W A S D or the left stick. Space or the bottom button jumps.");
  stage.camera().look_at(position_of(body) + Vec3{-4.6F, 3.6F, 8}, position_of(body));

  // It looks a little towards the middle of the course, to show what is coming.
  stage.camera().follow([&mirror, &body] {
    const Vec3 at = mirror.pose(&body).position;
    return at + normalize(Vec3{0, -2, 0} - at) * 1.5F;
  });
}

const sandbox::Demo character_entry{"character", "A runner on steps, a gap and a ramp, who plays until you do",
                                    character, "Joints and characters"};

}  // namespace
}  // namespace gimbal::demos

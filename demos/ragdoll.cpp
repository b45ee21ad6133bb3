#include "bullet_world.hpp"
#include "mannequin.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

struct Ragdoll {
  render::Actor skin;
  std::array<btRigidBody*, bone_count> bodies{};
};

void join_bone(BulletWorld& world, btRigidBody& parent, btRigidBody& child, int index, const Pose& stance) {
  const Bone& bone = bones[index];
  const bool knee = index == left_shin || index == right_shin;
  if (knee || index == left_forearm || index == right_forearm) {
    // A hinge turns about z, and these bend one way only.
    const Pose at = stance * Pose{bone.joint, knee ? about_y(-pi / 2) : about_x(std::copysign(pi / 2, -bone.joint.x))};
    world.join<btHingeConstraint>(parent, child, frame_on(parent, at), frame_on(child, at)).setLimit(0, 2.2F);
    return;
  }

  // A cone twists about x, which runs along the bone. A hip's cone leans forward.
  const Pose at = stance * Pose{bone.joint, link::turn_y_to(bone.center() - bone.joint) * about_z(pi / 2)};
  const bool hip = index == left_thigh || index == right_thigh;
  const Pose cone{at.position, axis_angle(stance.rotation * Vec3{1, 0, 0}, hip ? -0.5F : 0) * at.rotation};
  const float swing = index == chest || index == head ? 0.5F : hip ? 0.85F : 1.35F;
  world.join<btConeTwistConstraint>(parent, child, frame_on(parent, cone), frame_on(child, at))
      .setLimit(swing, swing, 0.4F);
}

void add_ragdoll(BulletWorld& world, link::Mirror& mirror, Ragdoll& doll, const Pose& stance, Vec3 velocity) {
  for (int i = 0; i < bone_count; ++i) {
    const Bone& bone = bones[i];
    const Vec3 span = bone.to - bone.from;
    btCapsuleShape& shape = std::abs(span.x) > std::abs(span.y) ? world.make<btCapsuleShapeX>(bone.radius, length(span))
                                                                : world.make<btCapsuleShape>(bone.radius, length(span));
    auto& body = world.add(shape, 90 * bone.radius, stance * Pose{bone.center()});
    body.setLinearVelocity(to_bullet(velocity * bone.center().y));
    body.setDamping(0.02F, 0.8F);
    body.setFriction(0.25F);
    doll.bodies[i] = &body;
    mirror.set_look(&body, {.hidden = true});
    if (i != pelvis) join_bone(world, *doll.bodies[bone.parent], body, i, stance);
  }
}

float widest_bone_gap(const std::vector<Ragdoll>& dolls) {
  float widest = 0;
  for (const Ragdoll& doll : dolls)
    for (int i = 0; i < bone_count; ++i) {
      const auto on = [&](int b) {
        return from_bullet(doll.bodies[b]->getWorldTransform()) * (bones[i].joint - bones[b].center());
      };
      widest = std::max(widest, length(on(i) - on(bones[i].parent)));
    }
  return widest;
}

void ragdoll(sandbox::Stage& stage) {
  constexpr int steps = 10;
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 3}));
  world.add_floor();
  for (int i = 0; i < steps; ++i) {
    const float top = 0.25F * (steps - i);
    auto& step =
        world.add_box({2.8F, top / 2, i == 0 ? 1.2F : 0.17F}, 0, {{0, top / 2, i == 0 ? -3.03F : 0.34F * i - 2}});
    mirror.set_look(&step, {.color = blend(rgb(0x76869c), rgb(0x4f6079), i % 2)});
  }

  const int count = stage.slider("count", 6, 1, 60);
  const render::Actor first(stage.scene(), mannequin());
  auto& dolls = stage.keep<std::vector<Ragdoll>>(count, Ragdoll{first});
  Dice dice;
  for (int i = 0; i < count; ++i) {
    const int rank = i / 3;
    const Pose stance{{1.8F * (i % 3 - 1.F), 2.55F + 2 * std::floor(rank / 2.F), -2.1F - 1.2F * (rank % 2)},
                      about_y(dice.between(-0.8F, 0.8F))};
    add_ragdoll(world, mirror, dolls[i], stance, {0, 1.6F + rank % 2 * 1.6F, dice.between(1.2F, 2)});
    dolls[i].skin.set_color(link::palette(i + i / 4));
  }

  stage.on_frame([&mirror, &dolls](float) {
    for (Ragdoll& doll : dolls) {
      std::array<Pose, bone_count> poses;
      for (int i = 0; i < bone_count; ++i) poses[i] = mirror.pose(doll.bodies[i]);
      pose_mannequin(doll.skin, poses);
    }
  });

  stage.report("joint_gap", [&dolls] { return widest_bone_gap(dolls); });
  report_lowest(stage, mirror);
  stage.hint("Drag one by a hand or a foot.");
  stage.camera().look_at({4.4F, 3.2F, 7}, {0.2F, 1.45F, 0.3F});
}

const sandbox::Demo ragdoll_entry{"ragdoll", "Skinned figures tumble down a flight of steps", ragdoll,
                                  "Joints and characters"};

}  // namespace
}  // namespace gimbal::demos

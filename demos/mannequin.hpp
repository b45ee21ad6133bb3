#pragma once

#include <gimbal/render/model.hpp>

namespace gimbal::demos {

/// A capsule of the mannequin, which stands on y = 0 with its arms out and faces +z.
struct Bone {
  int parent;  ///< The pelvis is its own.
  Vec3 joint;  ///< Where it turns on its parent.
  Vec3 from;
  Vec3 to;
  float radius;
  Vec3 center() const { return (from + to) / 2; }
};

enum BoneName : std::uint8_t {
  pelvis,
  chest,
  head,
  left_thigh,
  left_shin,
  right_thigh,
  right_shin,
  left_arm,
  left_forearm,
  right_arm,
  right_forearm,
  bone_count
};

inline constexpr std::array<Bone, bone_count> bones{{
    {pelvis, {0, 0.98F, 0}, {-0.05F, 0.98F, 0}, {0.05F, 0.98F, 0}, 0.125F},
    {pelvis, {0, 1.08F, 0}, {0, 1.2F, 0}, {0, 1.33F, 0}, 0.14F},
    {chest, {0, 1.52F, 0}, {0, 1.65F, 0.01F}, {0, 1.7F, 0}, 0.11F},
    {pelvis, {0.1F, 0.92F, 0}, {0.105F, 0.84F, 0}, {0.12F, 0.56F, 0}, 0.082F},
    {left_thigh, {0.12F, 0.5F, 0}, {0.12F, 0.45F, 0}, {0.12F, 0.07F, 0}, 0.064F},
    {pelvis, {-0.1F, 0.92F, 0}, {-0.105F, 0.84F, 0}, {-0.12F, 0.56F, 0}, 0.082F},
    {right_thigh, {-0.12F, 0.5F, 0}, {-0.12F, 0.45F, 0}, {-0.12F, 0.07F, 0}, 0.064F},
    {chest, {0.2F, 1.41F, 0}, {0.21F, 1.41F, 0}, {0.44F, 1.41F, 0}, 0.06F},
    {left_arm, {0.48F, 1.41F, 0}, {0.52F, 1.41F, 0}, {0.78F, 1.41F, 0}, 0.05F},
    {chest, {-0.2F, 1.41F, 0}, {-0.21F, 1.41F, 0}, {-0.44F, 1.41F, 0}, 0.06F},
    {right_arm, {-0.48F, 1.41F, 0}, {-0.52F, 1.41F, 0}, {-0.78F, 1.41F, 0}, 0.05F},
}};

/// One seamless skin over the bones. Node i is at the centre of bone i, with the world's axes.
render::Model mannequin();
/// Takes a pose in the world for each bone's centre.
void pose_mannequin(render::Actor& actor, const std::array<Pose, bone_count>& poses);

}  // namespace gimbal::demos

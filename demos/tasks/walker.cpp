#include "walker.hpp"

#include <numbers>
#include <utility>

namespace gimbal::demos {
namespace {

constexpr int walker_steps = 500;
constexpr int stride_ticks = 26;
constexpr float swing_share = 0.45F;
constexpr float limb_length = 0.2F;
constexpr float foot_radius = 0.022F;
constexpr float walking_height = 0.31F;
constexpr float walking_speed = 0.9F;

// For the hip, the thigh and the shin.
constexpr std::array<float, 3> rest_angles{0, -0.65F, 1.3F};
constexpr std::array<float, 3> joint_reach{0.4F, 0.8F, 0.9F};

constexpr float squared(float value) { return value * value; }

class WalkerEnvironment final : public RobotEnvironment<Walker> {
  void shove() override {
    for (int leg = 0; leg < Walker::legs; ++leg) soles_[leg] = robot->sole(leg);
    if (noise.uniform() > 0.01F) return;
    const Vec3 kick{noise.uniform(-0.8F, 0.8F), 0, noise.uniform(-0.8F, 0.8F)};
    robot->body.setBaseVel(robot->body.getBaseVel() + to_bullet(kick));
  }

  /// Each foot should trace an arc in its turn, and stay put on the ground for the rest of the stride.
  float gait() const {
    float misses = 0;
    float slips = 0;
    for (int leg = 0; leg < Walker::legs; ++leg) {
      const float swing = robot->stride(leg) / swing_share;
      const Vec3 sole = robot->sole(leg);
      const Vec3 velocity = (sole - soles_[leg]) / Robot::control_seconds;
      misses += squared(sole.y - (swing < 1 ? 0.07F * std::sin(std::numbers::pi_v<float> * swing) : 0));
      if (swing >= 1) slips += squared(velocity.x) + squared(velocity.z);
    }
    return std::exp(-misses / 0.003F) + 0.3F * std::exp(-slips / 0.5F);
  }

  float posture() const {
    const Pose torso = robot->torso();
    const Vec3 spin = from_bullet(robot->body.getBaseOmega());
    float splay = 0;
    for (int leg = 0; leg < Walker::legs; ++leg) splay += squared(robot->body.getJointPos(3 * leg));
    const float tilt = 1 - (torso.rotation * Vec3{0, 1, 0}).y;
    const float veer = 1 - (torso.rotation * Vec3{1, 0, 0}).x;
    return 0.4F * std::exp(-tilt / 0.01F - squared(torso.position.y - walking_height) / 0.002F) +
           0.3F * (std::exp(-veer / 0.03F) - veer) + 0.2F * std::exp(-splay / 0.1F - dot(spin, spin) / 4);
  }

  float reward() override {
    const Vec3 velocity = from_bullet(robot->body.getBaseVel());
    const float pace = 0.7F * std::clamp(velocity.x / walking_speed, -0.5F, 1.F) +
                       std::exp(-(squared(velocity.x - walking_speed) + squared(velocity.z)) / 0.2F);
    return 0.3F + pace + gait() + posture() - 0.05F * robot->jerk;
  }

  rl::Figures figures() const override {
    const float distance = robot->torso().position.x;
    return {{"distance", distance}, {"success", !robot->fallen() && distance >= 5 ? 1 : 0}};
  }

  std::array<Vec3, Walker::legs> soles_{};  // Before the step.
};

}  // namespace

Walker::Walker() : Robot(4, joints, 6, {0.03F, 0.15F, 0.14F}) {
  add_floor().setFriction(1);
  auto& hip = make<btSphereShape>(0.046F);
  auto& thigh = make<btCapsuleShape>(0.03F, limb_length);
  auto& shin = make<btCapsuleShape>(foot_radius, limb_length);
  for (int leg = 0; leg < legs; ++leg) add_leg(leg);
  add_body();
  add_part(-1, box(torso_half));

  const std::array<btCollisionShape*, 3> shapes{&hip, &thigh, &shin};
  for (int joint = 0; joint < joints; ++joint) add_part(joint, *shapes[joint % 3]);
  getSolverInfo().m_numIterations = 8;
}

// The inertias take in the motors' rotors, which also keeps the servos stable at this time step.
void Walker::add_leg(int leg) {
  const float front = leg < 2 ? 1 : -1;
  const float side = leg % 2 == 0 ? 1 : -1;
  const int hip = 3 * leg;
  const btQuaternion unturned = btQuaternion::getIdentity();
  const btVector3 inertia(0.008F, 0.002F, 0.008F);
  const btVector3 half_limb(0, -limb_length / 2, 0);
  body.setupRevolute(hip, 0.5F, inertia, -1, unturned, {side, 0, 0}, {0.21F * front, -0.01F, 0.09F * side},
                     {0, 0, 0.02F * side}, true);
  body.setupRevolute(hip + 1, 0.7F, inertia, hip, unturned, {0, 0, 1}, {0, 0, 0.035F * side}, half_limb, true);
  body.setupRevolute(hip + 2, 0.3F, inertia, hip + 1, unturned, {0, 0, 1}, half_limb, half_limb, true);
}

void Walker::place(rl::Noise& noise) {
  const Quat turn = axis_angle({0, 1, 0}, noise.uniform(-0.7F, 0.7F));
  body.setBaseWorldTransform(to_bullet(Pose{{0, 0.38F, 0}, turn}));
  body.clearVelocities();
  for (int joint = 0; joint < joints; ++joint)
    body.setJointPos(joint, rest_angles[joint % 3] + noise.uniform(-0.15F, 0.15F));
  targets = {};
  ticks_ = 0;
  update_parts();
}

void Walker::observe(std::span<float> observation) const {
  auto out = observation.begin();
  const Quat to_torso = inverse(torso().rotation);
  for (const Vec3 in_world :
       {Vec3{0, 1, 0}, Vec3{1, 0, 0}, from_bullet(body.getBaseVel()), from_bullet(body.getBaseOmega()) / 4}) {
    const Vec3 own = to_torso * in_world;
    out = std::ranges::copy(std::array{own.x, own.y, own.z}, out).out;
  }

  for (int joint = 0; joint < joints; ++joint) {
    *out++ = body.getJointPos(joint) - rest_angles[joint % 3];
    *out++ = body.getJointVel(joint) / 10;
    *out++ = targets[joint];
  }
  *out++ = std::cos(2 * std::numbers::pi_v<float> * stride(0));
  *out = std::sin(2 * std::numbers::pi_v<float> * stride(0));
}

void Walker::act(std::span<const float> action) {
  jerk = 0;
  for (int joint = 0; joint < joints; ++joint)
    jerk += squared(action[joint] - std::exchange(targets[joint], action[joint]));
  ticks_ = (ticks_ + 1) % stride_ticks;
}

void Walker::drive() {
  for (int joint = 0; joint < joints; ++joint) {
    const float target = rest_angles[joint % 3] + joint_reach[joint % 3] * targets[joint];
    const float torque = 40 * (target - body.getJointPos(joint)) - 1 * body.getJointVel(joint);
    body.addJointTorque(joint, std::clamp(torque, -25.F, 25.F));
  }
}

bool Walker::fallen() const {
  const Pose pose = torso();
  return pose.position.y < 0.15F || (pose.rotation * Vec3{0, 1, 0}).y < 0.6F;
}

Vec3 Walker::sole(int leg) const {
  const btTransform& shin = body.getLink(3 * leg + 2).m_collider->getWorldTransform();
  return from_bullet(shin * btVector3(0, -limb_length / 2, 0)) - Vec3{0, foot_radius, 0};
}

// Diagonal legs move together.
float Walker::stride(int leg) const {
  const int lead = leg == 0 || leg == 3 ? 0 : stride_ticks / 2;
  return static_cast<float>((ticks_ + lead) % stride_ticks) / stride_ticks;
}

const rl::Task walker_task{{
    .name = "walker",
    .summary = "Walk on four legs, in Bullet",
    .spaces = {.observations = 14 + 3 * Walker::joints, .actions = std::vector<rl::Range>(Walker::joints)},
    .episode_steps = walker_steps,
    .make = [] { return std::make_unique<WalkerEnvironment>(); },
    .sac = {.steps = 300'000, .environments = 16, .discount = 0.97F, .updates_per_step = 0.5F, .temperature = 0.1F},
    .ppo = {.steps = 8'000'000,
            .environments = 128,
            .horizon = 32,
            .hidden = {128, 64},
            .batch = 1024,
            .learning_rate = 1e-3F,
            .discount = 0.97F,
            .epochs = 5,
            .entropy_weight = 0.003F,
            .clip_norm = 1,
            .deviation = 0.3F,
            .decay_steps = 8'000'000},
}};

}  // namespace gimbal::demos

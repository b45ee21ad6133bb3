#pragma once

#include "robot.hpp"

namespace gimbal::demos {

/// A 12 kg robot that faces +x. Each of its four legs has a hip that rolls, a thigh and a shin, on position servos.
class Walker final : public Robot {
public:
  static constexpr int legs = 4;
  static constexpr int joints = 3 * legs;
  static constexpr Vec3 torso_half{0.26F, 0.055F, 0.1F};

  Walker();
  void place(rl::Noise& noise) override;
  void observe(std::span<float> observation) const override;
  void act(std::span<const float> action) override;
  bool fallen() const override;

  Pose torso() const { return from_bullet(body.getBaseWorldTransform()); }
  /// The lowest point of a foot.
  Vec3 sole(int leg) const;
  /// How far a leg is through its stride, from 0 to 1, by a clock that the policy sees. It should be in the air for
  /// the first part.
  float stride(int leg) const;

  std::array<float, joints> targets{};  ///< The last action.
  float jerk = 0;                       ///< Its squared distance from the one before.

private:
  void add_leg(int leg);
  void drive() override;

  int ticks_ = 0;
};

extern const rl::Task walker_task;

}  // namespace gimbal::demos

#pragma once

#include "robot.hpp"

namespace gimbal::demos {

/// A cart of 1 kg on a rail along x, pushed with up to 12 N, with a free pole of 1 m whose angle is 0 when it stands.
class Cartpole final : public Robot {
public:
  static constexpr int cart = 0, pole = 1;
  static constexpr float rail_height = 1.3F;
  static constexpr float rail_reach = 2.4F;

  Cartpole();
  void place(rl::Noise& noise) override;
  void observe(std::span<float> observation) const override;
  void act(std::span<const float> action) override { push = action[0]; }
  /// Within 11 degrees.
  bool standing() const { return std::cos(body.getJointPos(pole)) > 0.98F; }

  float push = 0;  ///< From -1 to 1.

private:
  void drive() override;
};

extern const rl::Task cartpole_task;

}  // namespace gimbal::demos

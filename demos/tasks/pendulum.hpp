#pragma once

#include <gimbal/ml/task.hpp>

namespace gimbal::demos {

/// Gymnasium's Pendulum-v1: a rod of 1 m and 1 kg under a gravity of 10, whose angle is 0 when it stands.
class Pendulum final : public rl::Environment {
public:
  void reset(std::uint64_t seed, std::span<float> observation) override;
  rl::Outcome step(std::span<const float> action, std::span<float> observation) override;

  double angle = 0;
  double speed = 0;

private:
  void observe(std::span<float> observation) const;
};

extern const rl::Task pendulum_task;
extern const rl::Task device_pendulum_task;

}  // namespace gimbal::demos

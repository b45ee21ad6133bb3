#pragma once

#include <gimbal/ml/task.hpp>

namespace gimbal::demos {

/// The pendulum as kernels. Its settings for PPO are the workload of `gimbal bench ppo`.
rl::TaskDesc device_pendulum();

}  // namespace gimbal::demos

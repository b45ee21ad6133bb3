#pragma once

#include "props.hpp"
#include "tasks/robot.hpp"

namespace gimbal::demos {

// The files of demos/policies/, built in.
std::span<const unsigned char> cartpole_policy();
std::span<const unsigned char> walker_policy();

/// Links a robot that the stage keeps, and drives it with the shipped policy, with that of `--policy` or `--model`, or
/// with one that is trained meanwhile.
link::Mirror& pilot(sandbox::Stage& stage, Robot& robot, const rl::Task& task, std::span<const unsigned char> shipped);

}  // namespace gimbal::demos

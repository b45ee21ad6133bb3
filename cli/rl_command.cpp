#include <gimbal/ml/rl.hpp>

#include "command.hpp"

const gimbal::cli::Command rl_command{"rl", "Train a robot by reinforcement learning", gimbal::rl::run};

#include <gimbal/sandbox/sandbox.hpp>

#include "command.hpp"

const gimbal::cli::Command demo_command{"demo", "Run a demo, in a window or headless", gimbal::sandbox::run};
const gimbal::cli::Command replay_command{"replay", "Play a recording, or compare two", gimbal::sandbox::replay};

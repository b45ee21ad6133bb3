#include <gimbal/sandbox/sandbox.hpp>

#include "command.hpp"

const gimbal::cli::Command demo_command{"demo", "Run a demo, in a window or headless", gimbal::sandbox::run};

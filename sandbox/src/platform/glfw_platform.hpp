#pragma once

#include <gimbal/sandbox/platform.hpp>

namespace gimbal::sandbox::detail {

/// Throws Error(unavailable) if there is no display.
std::unique_ptr<Platform> open_glfw_window(const Display& wanted);

}  // namespace gimbal::sandbox::detail

#pragma once

#include <gimbal/sandbox/platform.hpp>

/// The sandbox's platform layer on SDL 2. Throws ErrorCode::unavailable if there is no display.
std::unique_ptr<gimbal::sandbox::Platform> open_sdl_window(const gimbal::sandbox::Display& wanted);

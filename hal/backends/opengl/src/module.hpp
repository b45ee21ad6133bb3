#pragma once

#include <gimbal/hal/backend.hpp>

namespace gimbal::hal::backend::opengl {

/// OpenGL 4.3 or OpenGL ES 3.2. Each is a module of its own, made from the same code.
enum class Api : std::uint8_t { desktop, es };

std::vector<Adapter> list(Api api);
std::unique_ptr<Device> open(Api api, const Options& options);

}  // namespace gimbal::hal::backend::opengl

#pragma once

#include <gimbal/hal/info.hpp>

#include <string_view>

// What OpenGL has no query for, and so must be read from the name in GL_RENDERER.
namespace gimbal::hal::backend::opengl {

/// A GPU that is not known to be discrete counts as integrated.
DeviceKind kind_of(std::string_view renderer);
/// OpenGL 4 demands doubles, so a driver whose GPU has none emulates them, tens of times slower. A GPU that is not
/// known to have them counts as lacking them.
bool has_real_doubles(std::string_view renderer);

}  // namespace gimbal::hal::backend::opengl

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// glslang, kept behind three functions. Sources have their own #version line. Any thread may call these.
namespace gimbal::hal::backend {

enum class ShaderKind { vertex, fragment, compute };

/// Compiles for Vulkan 1.1. Throws ErrorCode::compile_failed, whose message is the log: "ERROR: SOURCE:LINE: ...".
std::vector<std::uint32_t> compile_spirv(std::string_view source, ShaderKind kind);

/// Checks by OpenGL's rules instead of Vulkan's, and fails in the same way.
void check_glsl_es(std::string_view source, ShaderKind kind);

/// For cache keys.
std::string spirv_compiler_version();

}  // namespace gimbal::hal::backend

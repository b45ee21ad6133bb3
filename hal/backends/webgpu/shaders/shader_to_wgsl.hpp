#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gimbal::hal::backend {

/// A vertex or fragment shader as `Shader::wgsl` has it. Throws with the words of the tool that refused it.
std::string shader_to_wgsl(const std::vector<std::uint32_t>& spirv);

}  // namespace gimbal::hal::backend

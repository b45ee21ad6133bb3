#pragma once

#include <gimbal/hal/detail/kernel_source.hpp>

#include <optional>
#include <string>

namespace gimbal::hal::backend {

struct ShaderFault {
  std::string file;  ///< Empty if the compiler named no line of the kernel's source.
  std::uint32_t line = 0;
  std::string message;
};

/// Compiles a kernel as the strictest of the shading languages, and returns its first error.
std::optional<ShaderFault> check_as_shader(const detail::KernelSource& source);

}  // namespace gimbal::hal::backend

#pragma once

#include <gimbal/hal/detail/kernel_source.hpp>

#include <string>

namespace gimbal::hal::backend {

struct GlslDialect {
  bool vulkan = false;
  bool es = false;
  bool subgroups = false;          ///< Needs KHR_shader_subgroup's basic, ballot and shuffle parts, in full subgroups.
  std::uint32_t item_lanes = 256;  ///< The group size of a kernel that states none.
};

/// A whole compute shader, dispatched as `groups` x 1 x 1. View i is the std430 storage block at binding i.
/// `Dispatch::data` is one std140 uniform block, bound after the last view on Vulkan and at 0 on OpenGL.
std::string glsl_kernel(const detail::KernelSource& source, const GlslDialect& dialect);

}  // namespace gimbal::hal::backend

#pragma once

#include <gimbal/hal/detail/kernel_source.hpp>

#include <string>
#include <vector>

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

/// What a native kernel's source declares.
struct GlslBindings {
  std::uint64_t lanes = 0;
  std::vector<std::uint32_t> storage;
  std::vector<std::uint32_t> uniform;
  std::uint64_t uniform_bytes = 0;  ///< Of the largest block.
};

/// A kernel that reaches past its signature would use whatever was bound before, or crash the driver.
void check_signature(const detail::KernelSource& source, const GlslBindings& declared, bool vulkan);

}  // namespace gimbal::hal::backend

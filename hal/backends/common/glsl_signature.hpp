#pragma once

#include <gimbal/hal/detail/kernel_source.hpp>

#include <vector>

namespace gimbal::hal::backend {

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

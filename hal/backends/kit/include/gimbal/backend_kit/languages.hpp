#pragma once

#include <gimbal/backend_kit/tree.hpp>

// Whole programs in the languages that Gimbal's own back ends take. Each throws ErrorCode::unsupported for a native
// kernel.
namespace gimbal::kit {

/// Which GLSL to write.
struct GlslDialect {
  bool vulkan = false;
  bool es = false;
  bool subgroups = false;          ///< Needs KHR_shader_subgroup's basic, ballot and shuffle parts, in full subgroups.
  std::uint32_t item_lanes = 256;  ///< The group size of a kernel that states none.
  std::uint32_t subgroup_lanes = 0;  ///< The width of a subgroup, if it is certain.
};

/// A compute shader, dispatched as `groups` x 1 x 1. View i is the std430 storage block at binding i.
/// `Dispatch::data` is one std140 uniform block, bound after the last view on Vulkan and at 0 on OpenGL.
std::string glsl_kernel(const KernelSource& source, const GlslDialect& dialect);

/// Options for the two languages below. Their entry is named "gimbal_" and the kernel's name. It takes the kernel's own
/// parameters in order, then `uint count` and `uint first_group`. For `fast_math`, also relax division and denormals by
/// the compiler's options.
struct CDialect {
  bool subgroups = false;          ///< Through NVIDIA's inline PTX.
  std::uint32_t item_lanes = 256;  ///< The group size of a kernel that states none.
};

/// CUDA that needs no headers. A view is a pointer to its first element. If the macro K_ON_ENTRY is defined, the
/// kernel starts with it.
std::string cuda_kernel(const KernelSource& source, const CDialect& dialect);
/// OpenCL C 1.2. A view is a pointer followed by a ulong offset in bytes.
std::string opencl_kernel(const KernelSource& source, const CDialect& dialect);

}  // namespace gimbal::kit

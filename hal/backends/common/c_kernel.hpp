#pragma once

#include <gimbal/hal/detail/kernel_source.hpp>

#include <string>

// Whole programs whose entry is named "gimbal_" and the kernel's name. It takes the kernel's own parameters in order,
// then `uint count` and `uint first_group`. For `fast_math`, the back end also relaxes division and denormals by
// option.
namespace gimbal::hal::backend {

struct CDialect {
  bool subgroups = false;          ///< On OpenCL this means NVIDIA's inline PTX.
  std::uint32_t item_lanes = 256;  ///< The group size of a kernel that states none.
};

/// A view is a pointer to its first element. The text needs no headers.
std::string cuda_kernel(const detail::KernelSource& source, const CDialect& dialect);
/// A view is a pointer followed by a ulong offset in bytes. The text is OpenCL C 1.2.
std::string opencl_kernel(const detail::KernelSource& source, const CDialect& dialect);

}  // namespace gimbal::hal::backend

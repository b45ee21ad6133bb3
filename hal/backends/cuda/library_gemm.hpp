#pragma once

#include "kernel.hpp"

namespace gimbal::hal::cuda {

/// The override for large products, on cuBLASLt. Null for any other operation, and where that library is not installed.
std::unique_ptr<Kernel> create_library_gemm(const Context& context, std::string_view operation,
                                            std::span<const std::byte> description);

}  // namespace gimbal::hal::cuda

#pragma once

#include "kernel.hpp"

namespace gimbal::hal::cuda {

/// The GEMM override, for products that allow TF32 on a chip that has it. Null for anything else. Needs the context to
/// be current.
std::unique_ptr<Kernel> create_tensor_gemm(const Context& context, const Compiler& compiler, std::string_view operation,
                                           std::span<const std::byte> description);

}  // namespace gimbal::hal::cuda

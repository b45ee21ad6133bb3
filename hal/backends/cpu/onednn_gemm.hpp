#pragma once

#include "host_device.hpp"

namespace gimbal::hal::backend {

/// The GEMM override, on oneDNN's matrix product. Null for any other operation.
std::unique_ptr<HostOverride> create_onednn_gemm(std::string_view operation, std::span<const std::byte> description);
/// The same for convolutions.
std::unique_ptr<HostOverride> create_onednn_convolution(std::string_view operation,
                                                        std::span<const std::byte> description);

/// What both do to a row of sums, as GemmOverride says. `bias` and `gate` may be null.
void finish_row(float slope, float gate_slope, std::span<float> values, const float* bias, const float* gate);

}  // namespace gimbal::hal::backend

#pragma once

#include "host_device.hpp"

namespace gimbal::hal::backend {

/// The GEMM override, on oneDNN's matrix product. Null for any other operation.
std::unique_ptr<HostOverride> create_onednn_gemm(std::string_view operation, std::span<const std::byte> description);

}  // namespace gimbal::hal::backend

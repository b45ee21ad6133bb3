#pragma once

#include <gimbal/hal/backend.hpp>

namespace gimbal::hal::cuda {

/// CUB's sort of pairs or its scan. Null for anything else, and on a GPU that CUB was not compiled for. Needs the
/// context to be current.
std::unique_ptr<backend::Kernel> create_cub_override(std::string_view operation,
                                                     std::span<const std::byte> description);

}  // namespace gimbal::hal::cuda

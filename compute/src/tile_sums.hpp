#pragma once

#include "storage.hpp"

namespace gimbal::compute::detail {

/// Elements for each group of the kernels that sum and scan.
inline constexpr std::uint64_t sum_tile = 256 * 15;

/// Records the sum of each tile of a dense run of 32-bit numbers, and returns the sums as a row.
Region tile_sums(hal::Commands& commands, const Region& run);

}  // namespace gimbal::compute::detail

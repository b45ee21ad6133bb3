#pragma once

#include <gimbal/compute/primitives.hpp>

namespace gimbal::compute::detail {

/// How a pass moves its keys: through tiles that many lanes sort together, or in chunks that one lane walks.
enum class SortShape : std::uint8_t { tiles, chunks };

/// `sort`, in a shape of the caller's choice.
void sort(hal::Commands& commands, const Region& keys, const Region* values, const SortOptions& options,
          SortShape shape);

}  // namespace gimbal::compute::detail

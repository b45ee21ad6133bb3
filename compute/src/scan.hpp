#pragma once

#include <gimbal/compute/primitives.hpp>

namespace gimbal::compute::detail {

/// The scan of integers that reads each once, between two flat arrays of whole vectors that lie apart. A lane looks for
/// an earlier tile's total `patience` times, and then sums that tile itself.
void scan_in_one_pass(hal::Commands& commands, const Region& to, const Region& from, bool inclusive,
                      std::uint32_t patience = 200);

}  // namespace gimbal::compute::detail

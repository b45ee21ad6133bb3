#pragma once

#include <cstdint>

namespace gimbal::test {

/// How often this thread has called operator new. Link gimbal_allocation_counter, which replaces it.
std::uint64_t allocations();

}  // namespace gimbal::test

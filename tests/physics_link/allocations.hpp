#pragma once

#include <cstdint>

namespace gimbal::link::fixtures {

/// How often this thread has called operator new.
std::uint64_t allocations();

}  // namespace gimbal::link::fixtures

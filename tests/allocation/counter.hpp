#pragma once

#include <cstddef>

/// The calls of operator new on this thread so far. Drivers allocate as they please on threads of their own.
std::size_t allocations();

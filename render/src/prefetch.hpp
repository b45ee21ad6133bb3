#pragma once

#include <cstdint>

namespace gimbal::render::detail {

/// Asks for the memory that a walk through an array will soon reach, since the processor's own guess stops at each
/// page. The address need not be valid.
#if defined(__GNUC__)
[[gnu::always_inline]] inline void prefetch(const void* at, std::intptr_t bytes_ahead = 3072) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(at) + bytes_ahead));
}
#else
inline void prefetch(const void* /*at*/, std::intptr_t /*bytes_ahead*/ = 0) {}
#endif

}  // namespace gimbal::render::detail

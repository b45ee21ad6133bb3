// What speeds up the loops over all poses. A compiler without these vectors takes one body at a time.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

// Unless a function that only prefetches is inlined, GCC takes it for one with no effect and drops the call.
#if defined(__GNUC__)
#define GIMBAL_LINK_PREFETCHER [[gnu::always_inline]] inline
#else
#define GIMBAL_LINK_PREFETCHER inline
#endif

namespace gimbal::link {

/// Asks for the cache line at an offset from an address, which need not be valid.
GIMBAL_LINK_PREFETCHER void prefetch([[maybe_unused]] const void* at, [[maybe_unused]] std::uintptr_t bytes_ahead) {
#if defined(__GNUC__)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + bytes_ahead), 0, 2);
#endif
}

}  // namespace gimbal::link

#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 12)
#define GIMBAL_LINK_LANES

namespace gimbal::link::lanes {

using Floats [[gnu::vector_size(16)]] = float;
using Bits [[gnu::vector_size(16)]] = std::uint32_t;

inline Floats load(const void* from) {
  Floats value;
  std::memcpy(&value, from, sizeof value);
  return value;
}
inline void store(void* to, Floats value) { std::memcpy(to, &value, sizeof value); }

inline Floats abs(Floats v) { return Floats(Bits(v) & 0x7fffffffU); }
inline Floats copysign(Floats size, Floats sign) { return Floats(Bits(abs(size)) | (Bits(sign) & 0x80000000U)); }
inline Floats sqrt(Floats v) {
#if defined(__SSE__)
  return __builtin_ia32_sqrtps(v);
#elif defined(__aarch64__)
  return vsqrtq_f32(v);
#else
  return Floats{std::sqrt(v[0]), std::sqrt(v[1]), std::sqrt(v[2]), std::sqrt(v[3])};
#endif
}

inline std::array<Floats, 4> transpose(Floats a, Floats b, Floats c, Floats d) {
  const Floats ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5), ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Floats cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5), cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  return {__builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5), __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7),
          __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5), __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7)};
}

}  // namespace gimbal::link::lanes
#endif

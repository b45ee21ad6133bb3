#pragma once

#include <cstdint>

// The kernel language's vectors, laid out as every device has them. Three-component vectors have no common layout, so
// they stay out of buffers and arguments.
namespace gimbal {
namespace detail {

template <class T> struct alignas(2 * sizeof(T)) Vector2 {
  T x, y;
  bool operator==(const Vector2&) const = default;
};

template <class T> struct alignas(4 * sizeof(T)) Vector4 {
  T x, y, z, w;
  bool operator==(const Vector4&) const = default;
};

}  // namespace detail

/// Two floats, laid out as in a kernel.
using float2 = detail::Vector2<float>;
/// Four floats.
using float4 = detail::Vector4<float>;
/// Two signed integers.
using int2 = detail::Vector2<std::int32_t>;
/// Four signed integers.
using int4 = detail::Vector4<std::int32_t>;
/// Two unsigned integers.
using uint2 = detail::Vector2<std::uint32_t>;
/// Four unsigned integers.
using uint4 = detail::Vector4<std::uint32_t>;

/// A matrix as a kernel has it. `columns[3]` holds a transform's translation.
struct float4x4 {
  float4 columns[4];
};

/// Two numbers of half precision, the first in the low bits.
struct half2 {
  std::uint32_t bits;
};

/// Four of them.
struct half4 {
  uint2 bits;
};

/// Rounds to the nearest. Past 65,504 that is infinity.
half2 to_half2(float2 v);
/// The same for four.
half4 to_half4(float4 v);
/// Exact.
float2 to_float2(half2 h);
/// The same for four.
float4 to_float4(half4 h);

/// A total that kernels add floats to with `atomic_add`, and that comes out the same in any order. It starts as zero,
/// counts in steps of 2^-32, and must stay between -2^31 and 2^31.
struct fixed_sum {
  std::uint32_t low;
  std::uint32_t high;

  /// The total.
  double value() const { return static_cast<std::int32_t>(high) + low * 0x1p-32; }
};

}  // namespace gimbal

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

using float2 = detail::Vector2<float>;
using float4 = detail::Vector4<float>;
using int2 = detail::Vector2<std::int32_t>;
using int4 = detail::Vector4<std::int32_t>;
using uint2 = detail::Vector2<std::uint32_t>;
using uint4 = detail::Vector4<std::uint32_t>;

}  // namespace gimbal

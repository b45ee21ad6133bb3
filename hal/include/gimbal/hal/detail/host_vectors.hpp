#pragma once

#include <gimbal/hal/detail/host_math.hpp>
#include <gimbal/hal/vectors.hpp>

// The kernel language's vector arithmetic, for host entries.
namespace gimbal::hal::detail::host {

using gimbal::detail::Vector2;
using gimbal::detail::Vector4;

template <class T> struct Vector3 {
  T x, y, z;
};

using float3 = Vector3<float>;
using int3 = Vector3<std::int32_t>;
using uint3 = Vector3<uint>;

template <class V> inline constexpr int width = 0;
template <class T> inline constexpr int width<Vector2<T>> = 2;
template <class T> inline constexpr int width<Vector3<T>> = 3;
template <class T> inline constexpr int width<Vector4<T>> = 4;

template <class V>
concept Vector = width<V> != 0;
template <class V> using Part = decltype(V::x);

/// Applies `function` to each component of the vectors.
template <Vector V, class Function, class... Vectors> V each(Function function, const Vectors&... v) {
  if constexpr (width<V> == 2) {
    return {function(v.x...), function(v.y...)};
  } else if constexpr (width<V> == 3) {
    return {function(v.x...), function(v.y...), function(v.z...)};
  } else {
    return {function(v.x...), function(v.y...), function(v.z...), function(v.w...)};
  }
}

template <class T, class From> constexpr T to(From value) { return static_cast<T>(value); }
template <Vector V, Vector From> V convert(const From& v) {
  return each<V>([](Part<From> part) { return static_cast<Part<V>>(part); }, v);
}

template <Vector V> V make(Part<V> all) {
  return each<V>([all] { return all; });
}
template <Vector V, class... Rest> V make(Part<V> x, Part<V> y, Rest... rest) { return {x, y, rest...}; }
template <Vector V> V make(const Vector3<Part<V>>& v, Part<V> w) { return {v.x, v.y, v.z, w}; }
template <class T> Vector3<T> xyz(const Vector4<T>& v) { return {v.x, v.y, v.z}; }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define GIMBAL_HOST_OPERATOR(OP)                                                       \
  template <Vector V> V operator OP(const V& a, const V& b) {                          \
    return each<V>([](Part<V> left, Part<V> right) { return left OP right; }, a, b);   \
  }                                                                                    \
  template <Vector V> V operator OP(const V& a, Part<V> b) { return a OP make<V>(b); } \
  template <Vector V> V operator OP(Part<V> a, const V& b) { return make<V>(a) OP b; } \
  template <Vector V, class B> V& operator OP##=(V& a, const B& b) { return a = a OP b; }
// NOLINTEND(bugprone-macro-parentheses)
GIMBAL_HOST_OPERATOR(+)
GIMBAL_HOST_OPERATOR(-)
GIMBAL_HOST_OPERATOR(*)
GIMBAL_HOST_OPERATOR(/)
#undef GIMBAL_HOST_OPERATOR

template <Vector V> V operator+(const V& v) { return v; }
template <Vector V> V operator-(const V& v) {
  return each<V>([](Part<V> part) { return -part; }, v);
}

#define GIMBAL_HOST_ON_VECTORS(name)                                           \
  template <Vector V, class... Rest> V name(const V& v, const Rest&... rest) { \
    return each<V>([](auto... parts) { return name(parts...); }, v, rest...);  \
  }
GIMBAL_HOST_ON_VECTORS(abs)
GIMBAL_HOST_ON_VECTORS(min)
GIMBAL_HOST_ON_VECTORS(max)
GIMBAL_HOST_ON_VECTORS(clamp)
GIMBAL_HOST_ON_VECTORS(floor)
GIMBAL_HOST_ON_VECTORS(ceil)
GIMBAL_HOST_ON_VECTORS(mix)
GIMBAL_HOST_ON_VECTORS(fma)
GIMBAL_HOST_ON_VECTORS(sqrt)
#undef GIMBAL_HOST_ON_VECTORS

inline float dot(const float2& a, const float2& b) { return a.x * b.x + a.y * b.y; }
inline float dot(const float3& a, const float3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline float dot(const float4& a, const float4& b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
template <Vector V> float length(const V& v) { return sqrt(dot(v, v)); }
template <Vector V> V normalize(const V& v) { return v * rsqrt(dot(v, v)); }

inline float3 cross(const float3& a, const float3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace gimbal::hal::detail::host

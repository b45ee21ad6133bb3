#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

#ifdef __GNUC__
#define GIMBAL_HOST_LIBM(name) __builtin_##name
/// Starts a host entry. All that it calls is compiled into it.
#define GIMBAL_HOST_ENTRY __attribute__((flatten))
#else
#include <math.h>
#define GIMBAL_HOST_LIBM(name) ::name
#define GIMBAL_HOST_ENTRY
#endif

#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)  // GCC misaligns 32-byte stack slots on Windows.
#define GIMBAL_HOST_HAS_AVX2 1
#define GIMBAL_HOST_AVX2_ENTRY __attribute__((flatten, target("avx2,fma")))
#else
#define GIMBAL_HOST_HAS_AVX2 0
#endif

// Each stands before a loop. The first promises that no turn depends on another.
#if defined(__clang__)
#define GIMBAL_HOST_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#define GIMBAL_HOST_UNROLL _Pragma("unroll")
#elif defined(__GNUC__)
#define GIMBAL_HOST_INDEPENDENT _Pragma("GCC ivdep")
#define GIMBAL_HOST_UNROLL _Pragma("GCC unroll 65")
#else
#define GIMBAL_HOST_INDEPENDENT
#define GIMBAL_HOST_UNROLL
#endif

// The kernel language's scalar functions. They neither branch nor call the C library, so loops over them vectorise.
namespace gimbal::hal::detail::host {

using uint = std::uint32_t;

template <class T>
concept Number = std::integral<T> || std::floating_point<T>;

inline uint float_bits(float x) { return std::bit_cast<uint>(x); }
inline float bits_float(uint bits) { return std::bit_cast<float>(bits); }
inline uint popcount(uint bits) { return static_cast<uint>(std::popcount(bits)); }
inline uint leading_zeros(uint bits) { return static_cast<uint>(std::countl_zero(bits)); }
inline uint mul_hi(uint a, uint b) { return static_cast<uint>(std::uint64_t{a} * b >> 32); }

#define GIMBAL_HOST_FROM_LIBM(name, c_name)                             \
  inline float name(float x) { return GIMBAL_HOST_LIBM(c_name##f)(x); } \
  inline double name(double x) { return GIMBAL_HOST_LIBM(c_name)(x); }
GIMBAL_HOST_FROM_LIBM(abs, fabs)
GIMBAL_HOST_FROM_LIBM(floor, floor)
GIMBAL_HOST_FROM_LIBM(ceil, ceil)
GIMBAL_HOST_FROM_LIBM(trunc, trunc)
GIMBAL_HOST_FROM_LIBM(round, rint)
GIMBAL_HOST_FROM_LIBM(sqrt, sqrt)
#undef GIMBAL_HOST_FROM_LIBM

template <std::integral T> T abs(T x) { return x < 0 ? -x : x; }
template <Number T> T min(T a, T b) { return b < a ? b : a; }
template <Number T> T max(T a, T b) { return a < b ? b : a; }
template <Number T> T clamp(T x, T low, T high) { return min(max(x, low), high); }
template <std::floating_point T> T fma(T a, T b, T c) { return a * b + c; }
template <std::floating_point T> T mix(T a, T b, T t) { return a + (b - a) * t; }
template <std::floating_point T> T rsqrt(T x) { return 1 / sqrt(x); }
template <std::floating_point T> T sign(T x) { return (x > 0 ? T{1} : T{0}) - (x < 0 ? T{1} : T{0}); }
inline bool is_nan(float x) { return (float_bits(x) & 0x7fffffff) > 0x7f800000; }
inline bool is_inf(float x) { return (float_bits(x) & 0x7fffffff) == 0x7f800000; }
inline bool is_nan(double x) { return std::bit_cast<std::uint64_t>(x) << 1 > std::uint64_t{0x7ff} << 53; }
inline bool is_inf(double x) { return std::bit_cast<std::uint64_t>(x) << 1 == std::uint64_t{0x7ff} << 53; }

namespace series {

inline constexpr double pi = 3.141592653589793;
inline constexpr double ln2 = 0.6931471805599453;
inline constexpr float infinity = std::bit_cast<float>(0x7f800000U);
inline constexpr float not_a_number = std::bit_cast<float>(0x7fc00000U);
/// Adding this rounds to an integer, which then sits in the low bits of the sum.
inline constexpr float rounder = 0x1.8p23F;

template <class T> T polynomial(T /*x*/, double last) { return static_cast<T>(last); }
template <class T, class... Rest> T polynomial(T x, double first, Rest... rest) {
  return static_cast<T>(first) + x * polynomial(x, rest...);
}

inline float blend(uint mask, float yes, float no) {
  return bits_float((float_bits(yes) & mask) | (float_bits(no) & ~mask));
}
/// For a condition that the compiler would otherwise turn into a branch.
inline float select(bool condition, float yes, float no) { return blend(0U - static_cast<uint>(condition), yes, no); }

inline float with_sign_of(float size, float sign) {
  return bits_float(float_bits(size) ^ (float_bits(sign) & 1U << 31));
}
inline float power_of_two(int exponent) { return bits_float(static_cast<uint>(exponent + 127) << 23); }

/// e^x is 2^exponent * (1 + fraction).
struct Exponential {
  int exponent;
  float fraction;

  /// `rest` is at most ln(2) / 2 in size.
  Exponential(float rounded, float rest)
      : exponent(static_cast<int>(float_bits(rounded) - float_bits(rounder))),
        fraction(rest + rest * rest * polynomial(rest, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040)) {}

  static Exponential of(float x) {
    // The first part of ln 2 has so few bits that its product is exact.
    constexpr float high = 0.693359375F;
    const float rounded = x * static_cast<float>(1 / ln2) + rounder;
    const float whole = rounded - rounder;
    return {rounded, x - whole * high - whole * static_cast<float>(ln2 - high)};
  }

  /// Given x in units of ln 2. What would be denormal is zero, which spares the processor's slow path.
  float value(float in_bits) const {
    const float first = select(in_bits < -126, 0, 1 + fraction) * power_of_two(exponent >> 1);
    const float whole = first * power_of_two(exponent - (exponent >> 1));
    return select(in_bits < -126, 0, select(in_bits > 129, infinity, whole));
  }
};

/// x is 2^exponent * (1 + fraction), with the second factor between the square roots of 1/2 and 2.
struct Logarithm {
  float exponent;
  float fraction;

  explicit Logarithm(float x) {
    const bool denormal = x < 0x1p-126F;
    const uint bits = float_bits(x * select(denormal, 0x1p23F, 1));
    const int whole = static_cast<int>(bits - 0x3f3504f3) >> 23;
    exponent = static_cast<float>(whole) - select(denormal, 23, 0);
    fraction = bits_float(bits - (static_cast<uint>(whole) << 23)) - 1;
  }

  template <class T> T of_factor() const {
    const T ratio = fraction / (fraction + T{2});
    if constexpr (sizeof(T) == 4) return ratio * polynomial(ratio * ratio, 2., 2. / 3, 2. / 5, 2. / 7, 2. / 9);
    return ratio * polynomial(ratio * ratio, 2., 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13);
  }

  static float at_edges(float x, float result) {
    return select(x > 0, select(x == infinity, x, result), select(x == 0, -infinity, not_a_number));
  }
};

/// sin(x + quarters * pi / 2).
inline float sine(float x, uint quarters) {
  constexpr double wide_rounder = 0x1.8p52;
  constexpr double high = 0x1.921fb5p0;  // The first 25 bits of pi / 2.
  constexpr double low = 1.5893254773528196e-8;
  const double rounded = x * (2 / pi) + wide_rounder;
  const double whole = rounded - wide_rounder;
  const auto far_rest = static_cast<float>(x - whole * high - whole * low);
  const float rest = select(abs(far_rest) > 1, 0, far_rest);  // Only where floats lie many turns apart.
  const uint quadrant = static_cast<uint>(std::bit_cast<std::uint64_t>(rounded)) + quarters;
  const float square = rest * rest;
  const float odd = rest + rest * square * polynomial(square, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880);
  const float even = polynomial(square, 1., -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800);
  return with_sign_of(blend(0U - (quadrant & 1), even, odd), bits_float(quadrant << 30));
}

}  // namespace series

inline float exp(float x) { return series::Exponential::of(x).value(x * static_cast<float>(1 / series::ln2)); }

inline float exp2(float x) {
  const float rounded = x + series::rounder;
  return series::Exponential(rounded, (x - (rounded - series::rounder)) * static_cast<float>(series::ln2)).value(x);
}

inline float log(float x) {
  const series::Logarithm parts(x);
  return series::Logarithm::at_edges(x, parts.exponent * static_cast<float>(series::ln2) + parts.of_factor<float>());
}

inline float log2(float x) {
  const series::Logarithm parts(x);
  return series::Logarithm::at_edges(x,
                                     parts.exponent + parts.of_factor<float>() * static_cast<float>(1 / series::ln2));
}

/// A negative base gives NaN, as it does on some GPUs.
inline float pow(float x, float y) {
  using namespace series;
  const Logarithm parts(x);
  const double bits = y * (parts.exponent + parts.of_factor<double>() * (1 / ln2) + Logarithm::at_edges(x, 0));
  const float rounded = static_cast<float>(bits) + rounder;
  const Exponential power(rounded, static_cast<float>((bits - (rounded - rounder)) * ln2));
  return select(y == 0, 1, select(x == 1, 1, power.value(static_cast<float>(bits))));
}

inline float tanh(float x) {
  const auto parts = series::Exponential::of(2 * series::select(abs(x) > 10, 10, abs(x)));
  const float scale = series::power_of_two(parts.exponent);
  const float less_one = scale * parts.fraction + (scale - 1);
  return series::with_sign_of(less_one / (less_one + 2), x);
}

inline float sin(float x) { return series::sine(x, 0); }
inline float cos(float x) { return series::sine(x, 1); }
inline float tan(float x) { return sin(x) / cos(x); }

inline float atan2(float y, float x) {
  using namespace series;
  const bool steep = abs(y) > abs(x);
  const float small = select(steep, abs(x), abs(y));
  const float large = select(steep, abs(y), abs(x));
  const float slope = select(small == large, select(large == 0, 0, 1), small / large);
  const bool turned = slope > 0.41421356F;  // tan(pi / 8)
  const float rest = select(turned, (slope - 1) / (slope + 1), slope);
  float angle =
      rest * polynomial(rest * rest, 1., -1. / 3, 1. / 5, -1. / 7, 1. / 9, -1. / 11, 1. / 13, -1. / 15, 1. / 17);
  angle += select(turned, static_cast<float>(pi / 4), 0);
  angle = select(steep, static_cast<float>(pi / 2) - angle, angle);
  return with_sign_of(select(float_bits(x) >> 31 != 0, static_cast<float>(pi) - angle, angle), y);
}

inline float atan(float x) { return atan2(x, 1); }
inline float asin(float x) { return atan2(x, sqrt((1 - x) * (1 + x))); }
inline float acos(float x) { return atan2(sqrt((1 - x) * (1 + x)), x); }

}  // namespace gimbal::hal::detail::host

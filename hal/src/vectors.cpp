#include <gimbal/hal/vectors.hpp>

#include <algorithm>
#include <cmath>

namespace gimbal {
namespace {

// IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
constexpr std::uint32_t half_sign = 0x8000;
constexpr std::uint32_t half_infinity = 0x7c00;
constexpr std::uint32_t half_nan = 0x7e00;
constexpr int fraction_bits = 10;
constexpr int lowest_exponent = -14;

std::uint32_t half_bits(float x) {
  const std::uint32_t sign = std::signbit(x) ? half_sign : 0;
  if (!std::isfinite(x)) return sign | (std::isnan(x) ? half_nan : half_infinity);

  // A fraction that rounds up to the next power of two carries into the exponent by itself.
  const int exponent = std::max(std::ilogb(x), lowest_exponent);
  const auto steps = static_cast<std::uint32_t>(std::nearbyint(std::ldexp(std::abs(x), fraction_bits - exponent)));
  return sign |
         std::min((static_cast<std::uint32_t>(exponent - lowest_exponent) << fraction_bits) + steps, half_infinity);
}

float half_value(std::uint32_t bits) {
  const std::uint32_t size = bits & (half_sign - 1);
  const std::uint32_t above_lowest = std::max(size >> fraction_bits, 1U) - 1;
  const auto steps = static_cast<float>(size - (above_lowest << fraction_bits));
  const float value = size > half_infinity ? NAN
                      : size == half_infinity
                          ? INFINITY
                          : std::ldexp(steps, static_cast<int>(above_lowest) + lowest_exponent - fraction_bits);
  return (bits & half_sign) != 0 ? -value : value;
}

}  // namespace

half2 to_half2(float2 v) { return {half_bits(v.x) | half_bits(v.y) << 16}; }
half4 to_half4(float4 v) { return {{to_half2({v.x, v.y}).bits, to_half2({v.z, v.w}).bits}}; }
float2 to_float2(half2 h) { return {half_value(h.bits), half_value(h.bits >> 16)}; }

float4 to_float4(half4 h) {
  return {half_value(h.bits.x), half_value(h.bits.x >> 16), half_value(h.bits.y), half_value(h.bits.y >> 16)};
}

}  // namespace gimbal

#pragma once

#include <gimbal/hal/math.hpp>

namespace gimbal::render::detail {

inline std::uint32_t pack_bytes(float r, float g, float b, float a) {
  const auto byte = [](float value) {
    return value > 0 ? static_cast<std::uint32_t>(std::lround(std::min(value, 1.0F) * 255)) : 0U;
  };
  return byte(r) | byte(g) << 8 | byte(b) << 16 | byte(a) << 24;
}

/// Square roots spend the bits nearly as sRGB does, and cost a shader one multiplication.
inline std::uint32_t pack_roots(Color c) { return pack_bytes(std::sqrt(c.r), std::sqrt(c.g), std::sqrt(c.b), c.a); }

inline Color unpack_roots(std::uint32_t bits) {
  const auto at = [bits](int shift) { return static_cast<float>(bits >> shift & 255) / 255; };
  return {at(0) * at(0), at(8) * at(8), at(16) * at(16), at(24)};
}

inline std::uint32_t pack_srgb(Color c) {
  const auto encode = [](float v) { return v <= 0.0031308F ? 12.92F * v : 1.055F * std::pow(v, 1 / 2.4F) - 0.055F; };
  return pack_bytes(encode(c.r), encode(c.g), encode(c.b), c.a);
}

inline Vec3 channels(Color c) { return {c.r, c.g, c.b}; }

}  // namespace gimbal::render::detail

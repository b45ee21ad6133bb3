#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

// The little geometry that scenes need. Space is right-handed with y up, and angles are in radians.
namespace gimbal {

/// A point or an offset on a plane, such as the screen.
struct Vec2 {
  float x = 0, y = 0;
  bool operator==(const Vec2&) const = default;
};

/// A point, a direction or a colour.
struct Vec3 {
  float x = 0, y = 0, z = 0;
  bool operator==(const Vec3&) const = default;
};

constexpr Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
constexpr Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
constexpr Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
constexpr Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
constexpr Vec3 operator*(float s, Vec3 a) { return a * s; }
constexpr Vec3 operator/(Vec3 a, float s) { return {a.x / s, a.y / s, a.z / s}; }
constexpr Vec3& operator+=(Vec3& a, Vec3 b) { return a = a + b; }
constexpr Vec3& operator-=(Vec3& a, Vec3 b) { return a = a - b; }
/// The scalar product.
constexpr float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
/// The vector product, by the right-hand rule.
constexpr Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
/// From `a` at 0 to `b` at 1, and on beyond them.
constexpr Vec3 mix(Vec3 a, Vec3 b, float t) { return a + (b - a) * t; }
/// Whether no component is infinite or NaN.
inline bool is_finite(Vec3 a) { return std::isfinite(a.x) && std::isfinite(a.y) && std::isfinite(a.z); }
/// The Euclidean length.
inline float length(Vec3 a) { return std::sqrt(dot(a, a)); }
/// Zero stays zero.
inline Vec3 normalize(Vec3 a) {
  const float size = length(a);
  return size > 0 ? a / size : a;
}

/// A rotation, as a unit quaternion.
struct Quat {
  float x = 0, y = 0, z = 0, w = 1;
  bool operator==(const Quat&) const = default;
};

/// `b` first, then `a`.
constexpr Quat operator*(Quat a, Quat b) {
  return {a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
          a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}
constexpr Vec3 operator*(Quat q, Vec3 v) {
  const Vec3 axis{q.x, q.y, q.z};
  return v + 2 * cross(axis, cross(axis, v) + q.w * v);
}
/// The opposite turn. `q` must have unit length.
constexpr Quat inverse(Quat q) { return {-q.x, -q.y, -q.z, q.w}; }
/// Whether no component is infinite or NaN.
inline bool is_finite(Quat q) { return is_finite(Vec3{q.x, q.y, q.z}) && std::isfinite(q.w); }
/// A right-handed turn, in radians. The axis may have any length.
inline Quat axis_angle(Vec3 axis, float angle) {
  const Vec3 v = normalize(axis) * std::sin(angle / 2);
  return {v.x, v.y, v.z, std::cos(angle / 2)};
}
/// The normalised blend along the shorter arc: quick, and right for the small turn of one physics step.
inline Quat mix(Quat a, Quat b, float t) {
  const float s = 1 - t;
  const float u = std::copysign(t, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w);
  const Quat q{a.x * s + b.x * u, a.y * s + b.y * u, a.z * s + b.z * u, a.w * s + b.w * u};
  const float scale = 1 / std::sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
  return {q.x * scale, q.y * scale, q.z * scale, q.w * scale};
}

/// A rotation followed by a translation.
struct Pose {
  Vec3 position;
  Quat rotation;
  bool operator==(const Pose&) const = default;
};

constexpr Vec3 operator*(const Pose& pose, Vec3 point) { return pose.position + pose.rotation * point; }
constexpr Pose operator*(const Pose& a, const Pose& b) { return {a * b.position, a.rotation * b.rotation}; }
/// The pose that undoes it.
constexpr Pose inverse(const Pose& pose) { return {inverse(pose.rotation) * -pose.position, inverse(pose.rotation)}; }
/// From `a` at 0 to `b` at 1.
inline Pose mix(const Pose& a, const Pose& b, float t) {
  return {mix(a.position, b.position, t), mix(a.rotation, b.rotation, t)};
}

/// Column by column, as GLSL stores it.
struct Mat4 {
  std::array<float, 16> m{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
  bool operator==(const Mat4&) const = default;
};

constexpr Mat4 operator*(const Mat4& a, const Mat4& b) {
  Mat4 product{{}};
  for (unsigned column = 0; column < 16; column += 4)
    for (unsigned k = 0; k < 4; ++k)
      for (unsigned row = 0; row < 4; ++row) product.m[column + row] += a.m[4 * k + row] * b.m[column + k];
  return product;
}
/// Transforms a point, dividing by w.
constexpr Vec3 operator*(const Mat4& matrix, Vec3 p) {
  const auto row = [&, &m = matrix.m](unsigned i) { return m[i] * p.x + m[4 + i] * p.y + m[8 + i] * p.z + m[12 + i]; };
  return Vec3{row(0), row(1), row(2)} / row(3);
}
/// Scales, then poses.
constexpr Mat4 to_matrix(const Pose& pose, Vec3 scale = {1, 1, 1}) {
  const Vec3 x = pose.rotation * Vec3{scale.x, 0, 0};
  const Vec3 y = pose.rotation * Vec3{0, scale.y, 0};
  const Vec3 z = pose.rotation * Vec3{0, 0, scale.z};
  const Vec3 p = pose.position;
  return {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, p.x, p.y, p.z, 1}};
}

/// A box along the axes, empty at first.
struct Bounds {
  Vec3 lower{huge, huge, huge};
  Vec3 upper{-huge, -huge, -huge};

  /// Grows to hold the point.
  void add(Vec3 p) {
    lower = {std::min(lower.x, p.x), std::min(lower.y, p.y), std::min(lower.z, p.z)};
    upper = {std::max(upper.x, p.x), std::max(upper.y, p.y), std::max(upper.z, p.z)};
  }
  /// Whether it holds no point yet.
  bool empty() const { return lower.x > upper.x; }
  /// The middle, or zero if it is empty.
  Vec3 center() const { return empty() ? Vec3{} : lower * 0.5F + upper * 0.5F; }
  /// The lengths of its sides, or zero if it is empty.
  Vec3 size() const { return empty() ? Vec3{} : upper - lower; }

private:
  static constexpr float huge = std::numeric_limits<float>::max();
};

/// A half-line, as from the eye through a pixel.
struct Ray {
  Vec3 origin;
  Vec3 direction;
};

/// Linear light, with straight alpha.
struct Color {
  float r = 1, g = 1, b = 1, a = 1;
  bool operator==(const Color&) const = default;
};

/// From sRGB as a colour picker shows it: `rgb(0xff8800)`.
inline Color rgb(std::uint32_t hex, float alpha = 1) {
  const auto decode = [hex](int shift) {
    const float value = static_cast<float>(hex >> shift & 255) / 255;
    return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
  };
  return {decode(16), decode(8), decode(0), alpha};
}

}  // namespace gimbal

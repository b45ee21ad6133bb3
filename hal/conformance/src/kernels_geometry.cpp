// Each reference is in double precision, by another formula than the kernel language's own.
#include "harness.hpp"
#include "kernels_geometry.kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace gimbal::conformance {
namespace {

using Four = std::array<double, 4>;
using Matrix = std::array<Four, 4>;  ///< By columns.

Four exact(float4 v) { return {v.x, v.y, v.z, v.w}; }
Matrix exact(const float4x4& m) {
  return {exact(m.columns[0]), exact(m.columns[1]), exact(m.columns[2]), exact(m.columns[3])};
}

std::vector<float4> random_vectors(std::size_t count, std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto next = [&] { return static_cast<float>(random() % 4096) / 1024 - 2; };
  std::vector<float4> vectors(count);
  for (float4& v : vectors) v = {next(), next(), next(), next()};
  return vectors;
}

void expect_close(const Context& t, float4 found, const Four& expected, double tolerance, std::string_view what) {
  for (std::size_t i = 0; i < 4; ++i) t.expect_near(exact(found)[i], expected[i], tolerance, what);
}

/// The quaternion of a turn, which is an axis of unit length and an angle.
Four quaternion_of(const Four& turn) {
  const double sine = std::sin(turn[3] / 2);
  return {turn[0] * sine, turn[1] * sine, turn[2] * sine, std::cos(turn[3] / 2)};
}

Four turn_of(float4 v, double angle) {
  const double length = std::hypot(double{v.x}, double{v.y}, double{v.z});
  return {v.x / length, v.y / length, v.z / length, angle};
}

/// Rodrigues' formula.
Four turned(const Four& v, const Four& turn) {
  const double along = (turn[0] * v[0] + turn[1] * v[1] + turn[2] * v[2]) * (1 - std::cos(turn[3]));
  Four result{};
  for (std::size_t i = 0; i < 3; ++i) {
    const double across = turn[(i + 1) % 3] * v[(i + 2) % 3] - turn[(i + 2) % 3] * v[(i + 1) % 3];
    result[i] = v[i] * std::cos(turn[3]) + across * std::sin(turn[3]) + turn[i] * along;
  }
  return result;
}

float4 rounded(const Four& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2]), static_cast<float>(v[3])};
}

/// Leibniz's sum over permutations.
double determinant_of(const Matrix& m) {
  std::array<std::size_t, 4> rows{0, 1, 2, 3};
  double sum = 0;
  do {
    double term = 1;
    for (std::size_t i = 0; i < 4; ++i) {
      term *= m[i][rows[i]];
      for (std::size_t j = 0; j < i; ++j) term *= rows[j] > rows[i] ? -1 : 1;
    }
    sum += term;
  } while (std::next_permutation(rows.begin(), rows.end()));
  return sum;
}

void expect_inverse(const Context& t, const Matrix& m, const Matrix& inverse) {
  for (std::size_t column = 0; column < 4; ++column) {
    for (std::size_t row = 0; row < 4; ++row) {
      double sum = 0;
      for (std::size_t k = 0; k < 4; ++k) sum += m[k][row] * inverse[column][k];
      t.expect_near(sum, row == column ? 1 : 0, 1e-5, "a matrix times its inverse");
    }
  }
}

}  // namespace

CONFORMANCE(kernels, a_function_reads_a_view_and_a_table) {
  const auto y = t.buffer<float>(3);
  t.dispatch(geometry::blur, 3, t.buffer<float>({4, 8, 0, 16, -4}), y);
  t.expect_equal(t.device.read(y), {5, 6, 7});
}

CONFORMANCE(kernels, bodies_spin) {
  constexpr std::size_t count = 100;
  constexpr float dt = 0.05F;
  const std::vector<float4> starts = random_vectors(count, 1);
  const std::vector<float4> omegas = random_vectors(count, 2);
  std::vector<float4> orientations;
  orientations.reserve(count);
  for (const float4 start : starts) orientations.push_back(rounded(quaternion_of(turn_of(start, start.w))));

  const auto tips = t.buffer<float4>(count);
  t.dispatch(geometry::spin, count, t.buffer(orientations), t.buffer(omegas), tips, dt);

  const std::vector<float4> found = t.device.read(tips);
  for (std::size_t i = 0; i < count; ++i) {
    const float4 omega = omegas[i];
    const Four tip = turned(turned({0, 2, 0}, turn_of(starts[i], starts[i].w)),
                            turn_of(omega, std::hypot(omega.x, omega.y, omega.z) * dt));
    expect_close(t, found[i], {std::max(tip[0], -1.0), std::max(tip[1], -1.0), std::max(tip[2], -1.0), 1}, 1e-5, "tip");
  }
}

CONFORMANCE(kernels, quaternions) {
  std::vector<float4> turns = random_vectors(100, 3);
  for (std::size_t i = 0; i < turns.size(); ++i) turns[i] = rounded(turn_of(turns[i], 0.031 * static_cast<double>(i)));
  const auto y = t.buffer<float4>(5 * turns.size());
  t.dispatch(geometry::rotations, turns.size(), t.buffer(turns), y);

  const std::vector<float4> found = t.device.read(y);
  for (std::size_t i = 0; i < turns.size(); ++i) {
    const auto [x, up, z, angle] = exact(turns[i]);
    // Larger turns have the accuracy of the driver's trigonometry.
    const double tolerance = angle < 0.15 ? 2e-6 : 5e-3;
    expect_close(t, found[5 * i], quaternion_of({x, up, z, angle}), tolerance, "quat_from_matrix");
    expect_close(t, found[5 * i + 1], {x * angle, up * angle, z * angle}, tolerance, "quat_to_rotation");
    expect_close(t, found[5 * i + 2], turned({1, 2, 3}, {x, up, z, angle}), tolerance, "quat_rotate");
    expect_close(t, found[5 * i + 3], quaternion_of({x, up, z, angle / 4}), tolerance, "quat_slerp");
    expect_close(t, found[5 * i + 4], {0, 0, 0, 1}, tolerance, "a quaternion times its conjugate");
  }
}

CONFORMANCE(kernels, matrices) {
  constexpr std::size_t count = 20;
  const std::vector<float4> columns = random_vectors(4 * count, 4);
  std::vector<float4x4> inputs(count);
  for (std::size_t i = 0; i < count; ++i) {
    // A heavy diagonal keeps each far from singular.
    float4* const m = std::copy_n(&columns[4 * i], 4, inputs[i].columns) - 4;
    m[0].x += 8, m[1].y -= 8, m[2].z += 8, m[3].w += 8;
  }

  const auto y = t.buffer<float4x4>(4 * count);
  const auto determinants = t.buffer<float2>(count);
  t.dispatch(geometry::matrices, count, t.buffer(inputs), y, determinants);

  const std::vector<float4x4> found = t.device.read(y);
  const std::vector<float2> found_determinants = t.device.read(determinants);
  for (std::size_t i = 0; i < count; ++i) {
    const Matrix m = exact(inputs[i]);
    Matrix corner = m;
    corner[3] = {0, 0, 0, 1};
    corner[0][3] = corner[1][3] = corner[2][3] = 0;
    expect_inverse(t, m, exact(found[4 * i]));
    expect_inverse(t, corner, exact(found[4 * i + 1]));
    t.expect_near(found_determinants[i].x, determinant_of(m), 1e-2, "determinant of 4 x 4");
    t.expect_near(found_determinants[i].y, determinant_of(corner), 1e-3, "determinant of 3 x 3");

    for (std::size_t column = 0; column < 4; ++column) {
      Four product{};
      Four sum{};
      for (std::size_t row = 0; row < 4; ++row) {
        for (std::size_t k = 0; k < 4; ++k) product[row] += m[row][k] * m[column][k];
        sum[row] = column == 3 && row == i % 4 ? 7 : 2 * m[column][row];
        sum[row] += m[0][row] * m[1][column] - (row == column ? 1 : 0);
      }
      expect_close(t, found[4 * i + 2].columns[column], product, 1e-4, "product");
      expect_close(t, found[4 * i + 3].columns[column], sum, 1e-4, "sum");
    }
  }
}

CONFORMANCE(kernels, swizzles_and_subscripts) {
  const auto x = t.buffer(std::vector<int4>(4, {1, 2, 3, 4}));
  t.dispatch(geometry::swizzles, 4, x);
  t.expect_equal(t.device.read(x), {{3, -996, 40, 31}, {3, 5, -960, 30}, {3, 4, 41, -970}, {-996, 4, 40, 30}});
}

CONFORMANCE(kernels, shading_functions) {
  const std::vector<float4> inputs = random_vectors(100, 5);
  const auto results = t.buffer<float4>(4 * inputs.size());
  t.dispatch(geometry::shading, inputs.size(), t.buffer(inputs), results);

  const auto smooth = [](double v) { return v <= -1 ? 0 : v >= 1 ? 1 : 0.5 + 0.75 * v - 0.25 * v * v * v; };
  constexpr double degree = std::numbers::pi / 180;
  const std::vector<float4> found = t.device.read(results);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto [x, y, z, w] = exact(inputs[i]);
    expect_close(t, found[4 * i],
                 {std::fmod(x + 3, 1), std::fmod(x + 3, 0.75), std::clamp(y, 0.0, 1.0), z < 0 ? -2. : 2}, 1e-6,
                 "fract, mod, saturate and copysign");
    expect_close(t, found[4 * i + 1], {smooth(x), smooth(y), z < 0 ? 0. : 1, w < 0 ? 0. : 1}, 1e-6, "steps");
    expect_close(t, found[4 * i + 2], {x, -y, z, std::hypot(x - z, y - w)}, 1e-5, "reflect and distance");
    expect_close(t, found[4 * i + 3], {0.3, -std::sqrt(0.91), w / degree, (x * x + y * y + z * z + w * w) * degree},
                 1e-4, "refract and angles");
  }
}

}  // namespace gimbal::conformance

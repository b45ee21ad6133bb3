#include "harness.hpp"
#include "kernels_memory.kernel.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace gimbal::conformance {
namespace {

/// By IEEE 754's definition. Infinity stands at 65,536, where the next number would be.
float value_of_half(std::uint32_t bits) {
  const auto exponent = static_cast<int>(bits >> 10);
  return std::ldexp(static_cast<float>((bits & 1023) + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
}

}  // namespace

CONFORMANCE(kernels, own_names_hide_built_in_ones) {
  const auto y = t.buffer<std::int32_t>(1);
  t.dispatch(memory::own_names, 1, y, 5);
  t.expect_equal(t.device.read(y), {21});
}

CONFORMANCE(kernels, functions_take_views) {
  const auto taken = t.buffer<std::uint32_t>(7);
  const auto y = t.buffer<std::uint32_t>(7);
  t.dispatch(memory::calls, 7, t.buffer<std::uint32_t>({5, 1, 0, 2, 4}), taken, y, 5U);
  t.expect_equal(t.device.read(y), {4, 13, 2, 1, 13, 2, 1});
  t.expect_equal(t.device.read(taken), {0, 1, 0, 0, 1, 0, 0});
}

CONFORMANCE(kernels, functions_hold_blocks) {
  std::vector<float> a(64);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(i);
  const auto y = t.buffer<float>(2);
  t.dispatch(memory::blocks_in_a_function, 2, t.buffer(a), t.buffer(std::vector<float>(64, 1)), y);
  t.expect_equal(t.device.read(y), {2 * 496 - 64, 2 * 1520 - 64});
}

CONFORMANCE(kernels, floats_add_up_the_same_in_any_order) {
  std::mt19937 random(6);
  std::vector<float> x(30000);
  std::array<double, 4> expected{};
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = std::ldexp(static_cast<float>(random() % 2000001) - 1e6F, -10 - static_cast<int>(i % 31));
    expected[i % 3] += x[i];
    expected[3] -= x[i];
  }

  const auto sums = t.buffer<fixed_sum>(4);
  const auto shuffled_sums = t.buffer<fixed_sum>(4);
  const auto y = t.buffer<float>(4);
  t.dispatch(memory::scatter, x.size(), t.buffer(x), sums);
  t.dispatch(memory::totals, 4, sums, y);
  std::shuffle(x.begin(), x.end(), random);
  t.dispatch(memory::scatter, x.size(), t.buffer(x), shuffled_sums);

  t.expect(t.device.read(sums)[3].value() == t.device.read(shuffled_sums)[3].value(), "the order changes no bit");
  for (std::size_t i = 0; i < 4; ++i) {
    t.expect_near(t.device.read(sums)[i].value(), expected[i], 30000 * 0x1p-32, "the sum");
    t.expect_near(t.device.read(y)[i], expected[i], std::abs(expected[i]) * 1e-6, "the sum as a kernel reads it");
  }
}

CONFORMANCE(kernels, every_half_converts_exactly_and_ties_go_to_even) {
  constexpr std::uint32_t finite = 0x7c00;
  std::vector<float4> x(finite);
  for (std::uint32_t bits = 0; bits < finite; ++bits) {
    const float tie = (value_of_half(bits) + value_of_half(bits + 1)) / 2;
    x[bits] = {value_of_half(bits), -std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 1e9F)};
  }

  const auto halves = t.buffer<half4>(finite);
  const auto y = t.buffer<float4>(finite);
  t.dispatch(memory::pack, finite, t.buffer(x), halves);
  t.dispatch(memory::unpack, finite, halves, y);

  const std::vector<half4> packed = t.device.read(halves);
  const std::vector<float4> unpacked = t.device.read(y);
  for (std::uint32_t bits = 0; bits < finite; ++bits) {
    const uint2 expected{bits | (bits | 0x8000) << 16, (bits + bits % 2) | (bits + 1) << 16};
    t.expect(packed[bits].bits == expected && to_half4(x[bits]).bits == expected, "the nearest half");
    t.expect(unpacked[bits].x == x[bits].x && unpacked[bits].y == -x[bits].x, "the value of a half");
    t.expect(bits + 1 == finite || to_float4(packed[bits]) == unpacked[bits], "the host reads it likewise");
  }
}

}  // namespace gimbal::conformance

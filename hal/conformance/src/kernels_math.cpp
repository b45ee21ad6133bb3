#include "harness.hpp"
#include "kernels_math.kernel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gimbal::conformance {
namespace {

struct Reference {
  const char* name;
  double (*of)(double);
  double tolerance = 0;  ///< Relative to the result, or to 1 if that is more.
};

/// Every eighth from -7.875 to 7.875, which has the ties and the zero, and then values in between.
std::vector<float> function_inputs(bool eighths_only) {
  std::vector<float> inputs;
  for (int step = -63; step <= 63; ++step) inputs.push_back(static_cast<float>(step) / 8);
  for (int step = 0; step < 400 && !eighths_only; ++step)
    inputs.push_back(static_cast<float>(7.9 * std::sin(step * 1.7)));
  return inputs;
}

void expect_rows(const Context& t, const hal::Kernel<hal::In<float>, hal::Out<float>>& kernel,
                 const std::vector<float>& inputs, const std::vector<Reference>& rows) {
  const auto outputs = t.buffer<float>(inputs.size() * rows.size());
  t.dispatch(kernel, inputs.size(), t.buffer(inputs), outputs);
  const std::vector<float> results = t.device.read(outputs);
  auto result = results.begin();
  for (const Reference& row : rows) {
    for (const float input : inputs) {
      const double expected = row.of(input);
      t.expect_near(*result++, expected, row.tolerance * std::max(1.0, std::abs(expected)),
                    fmt::format("{} for {}", row.name, input));
    }
  }
}

double positive(double x) { return static_cast<float>(std::abs(x)) + 0.01F; }

// The loosest of the APIs' own bounds.
std::vector<Reference> smooth_references() {
  constexpr double tight = 4e-6;
  constexpr double angle = 1e-3;
  return {{"exp", [](double x) { return std::exp(x); }, tight},
          {"exp2", [](double x) { return std::exp2(x); }, tight},
          {"sin", [](double x) { return std::sin(x); }, angle},
          {"cos", [](double x) { return std::cos(x); }, angle},
          {"tanh", [](double x) { return std::tanh(x); }, 2e-5},
          {"atan", [](double x) { return std::atan(x); }, angle},
          {"log", [](double x) { return std::log(positive(x)); }, tight},
          {"log2", [](double x) { return std::log2(positive(x)); }, tight},
          {"sqrt", [](double x) { return std::sqrt(positive(x)); }, tight},
          {"rsqrt", [](double x) { return 1 / std::sqrt(positive(x)); }, tight},
          {"pow", [](double x) { return std::pow(positive(x), double{1.7F}); }, tight},
          {"atan2", [](double x) { return std::atan2(x, std::cos(x)); }, angle},
          {"tan", [](double x) { return std::tan(x / 8); }, angle},
          {"asin", [](double x) { return std::asin(x / 8); }, angle},
          {"acos", [](double x) { return std::acos(x / 8); }, angle}};
}

using Wide = std::array<double, 4>;

std::array<Wide, 7> vector_references(const Wide& a, const Wide& b) {
  std::array<Wide, 7> rows{};
  rows[1] = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 0};
  for (int i = 0; i < 4; ++i) {
    rows[0][i] = -a[i] + 2 * b[i] - a[i] * b[i] / 4;
    rows[1][3] += a[i] * b[i];
    rows[2][i] = i < 3 ? a[i] / std::hypot(a[0], a[1], a[2]) : std::hypot(2 * a[0] - 1, 2 * a[1] - 1);
    rows[3][i] = std::min(a[i], b[i]) + std::max(a[i], 0.5) + std::clamp(b[i], -1.0, 1.0);
    rows[4][i] = 0.75 * a[i] + 0.25 * b[i] + a[i] * b[i] + a[i];
    rows[5][i] = std::sqrt(std::abs(a[i])) + std::ceil(b[i]);
    rows[6][i] = i < 3 ? std::floor((std::clamp(std::abs(std::floor(a[i])), 1.0, 3.0) * (i + 1) + 1) / 2) : 4;
  }
  return rows;
}

std::uint32_t float_bits_of(double x) { return std::bit_cast<std::uint32_t>(static_cast<float>(x)); }

Wide widened(float4 v) { return {v.x, v.y, v.z, v.w}; }

}  // namespace

CONFORMANCE(kernels, smooth_functions) {
  expect_rows(t, language::smooth_functions, function_inputs(false), smooth_references());
}

CONFORMANCE(kernels, fast_math) {
  std::vector<Reference> rows = smooth_references();
  for (Reference& row : rows) row.tolerance = 1e-3;
  expect_rows(t, language::fast_functions, function_inputs(false), rows);
}

CONFORMANCE(kernels, exact_functions) {
  expect_rows(t, language::exact_functions, function_inputs(true),
              {{"abs", [](double x) { return std::abs(x); }},
               {"floor", [](double x) { return std::floor(x); }},
               {"ceil", [](double x) { return std::ceil(x); }},
               {"round", [](double x) { return std::nearbyint(x); }},
               {"trunc", [](double x) { return std::trunc(x); }},
               {"sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }},
               {"min", [](double x) { return std::min(x, 0.5); }},
               {"max", [](double x) { return std::max(x, 0.5); }},
               {"clamp", [](double x) { return std::clamp(x, -1.0, 2.0); }},
               {"mix", [](double x) { return 0.75 * x + 1; }},
               {"mix past its ends", [](double x) { return 1 + 2 * x; }},
               {"shifted popcount", [](double x) { return 0x1p20 * std::popcount(float_bits_of(x)); }},
               {"shifted leading_zeros", [](double x) { return 0x1p20 * std::countl_zero(float_bits_of(x)); }},
               {"fma", [](double x) { return 3 * x + 0.5; }},
               {"int", [](double x) { return std::trunc(x); }},
               {"bool", [](double x) { return x > 0   ? 2.0
                                              : x < 0 ? 1.0
                                                      : 0.0; }}});
}

CONFORMANCE(kernels, special_values) {
  const std::vector<float> values{INFINITY, -INFINITY, 3e38F, -200, 0, NAN};
  std::vector<std::uint32_t> bits(values.size());
  std::ranges::transform(values, bits.begin(), [](float value) { return std::bit_cast<std::uint32_t>(value); });
  const auto flags = t.buffer<uint4>(bits.size());
  const auto limits = t.buffer<float2>(bits.size());
  t.dispatch(language::special_values, bits.size(), t.buffer(bits), flags, limits);
  const std::vector<uint4> found = t.device.read(flags);
  const std::vector<float2> reached = t.device.read(limits);
  for (std::size_t i = 0; i < values.size(); ++i) {
    t.expect((found[i].x != 0) == std::isnan(values[i]), fmt::format("is_nan for {}", values[i]));
    t.expect((found[i].y != 0) == std::isinf(values[i]), fmt::format("is_inf for {}", values[i]));
    if (std::isnan(values[i])) continue;
    t.expect(found[i].z == bits[i], fmt::format("the bits of {}", values[i]));
    t.expect_near(reached[i].x, std::tanh(values[i]), 1e-6, fmt::format("tanh for {}", values[i]));
    t.expect_near(reached[i].y, std::exp(-std::abs(values[i])), 1e-6, fmt::format("exp for {}", -std::abs(values[i])));
  }
}

CONFORMANCE(kernels, integer_functions) {
  std::vector<std::uint32_t> inputs{0, 1, 7, 0x7fffffff, 0x80000000, 0xfffffff9, 0xffffffff};
  for (std::uint32_t i = 0; i < 100; ++i) inputs.push_back(i * 2654435761U >> i % 32);
  std::vector<uint4> bits;
  std::vector<int4> numbers;
  for (const std::uint32_t u : inputs) {
    const std::int32_t i = static_cast<std::int32_t>(u) / 2;
    bits.push_back({static_cast<std::uint32_t>(std::popcount(u)), static_cast<std::uint32_t>(std::countl_zero(u)),
                    static_cast<std::uint32_t>(u * std::uint64_t{0x9e3779b9} >> 32),
                    std::min(u, 77U) + u % 10 + (~u >> 3)});
    numbers.push_back({std::abs(i), std::clamp(i, -5, 9), std::max(i, -3), (i >> 2) + i / 7});
  }
  const auto found_bits = t.buffer<uint4>(inputs.size());
  const auto found_numbers = t.buffer<int4>(inputs.size());
  t.dispatch(language::integer_functions, inputs.size(), t.buffer(inputs), found_bits, found_numbers);
  t.expect_equal(t.device.read(found_bits), bits, "unsigned result");
  t.expect_equal(t.device.read(found_numbers), numbers, "signed result");
}

CONFORMANCE(kernels, vector_functions) {
  constexpr std::size_t pairs = 37;
  std::vector<float4> inputs;
  for (int i = 0; i < int{2 * pairs}; ++i) {
    const auto part = [i](int which) { return static_cast<float>(4 * std::sin(i * 4 + which + 1)); };
    inputs.push_back({part(0), part(1), part(2), part(3)});
  }
  const auto outputs = t.buffer<float4>(7 * pairs);
  t.dispatch(language::vector_functions, pairs, t.buffer(inputs), outputs);
  const std::vector<float4> results = t.device.read(outputs);
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    const auto rows = vector_references(widened(inputs[2 * pair]), widened(inputs[2 * pair + 1]));
    for (std::size_t row = 0; row < rows.size(); ++row)
      for (std::size_t i = 0; i < 4; ++i)
        t.expect_near(widened(results[7 * pair + row])[i], rows[row][i], 2e-5,
                      fmt::format("row {}, component {}", row, i));
  }
}

CONFORMANCE(kernels, doubles) {
  const std::vector<double> inputs{-2.5, 1e-12, 1 + 1e-12, 12345.678901234};
  const auto values = t.buffer(inputs);
  const auto run = [&] { t.dispatch(language::double_functions, inputs.size(), values, 0.5F, 1 + 1e-10); };
  if (!t.device.info().capabilities.doubles) {
    t.note("refused");
    return t.expect_error(ErrorCode::unsupported, "double", run);
  }
  run();
  const std::vector<double> results = t.device.read(values);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double expected =
        std::sqrt(std::abs(inputs[i])) * (1 + 1e-10) + std::floor(inputs[i]) / 3 + std::min(inputs[i], 0.5);
    t.expect_near(results[i], expected, 1e-13 * std::abs(expected), "a result in doubles");
  }
}

CONFORMANCE(kernels, long_integers) {
  constexpr std::uint64_t factor = 0x9e3779b97f4a7c15;
  std::vector<std::uint64_t> words{0, 1, 0xffffffff, 0x123456789abcdef0};
  const auto values = t.buffer(words);
  const auto signed_values = t.buffer<std::int64_t>(words.size());
  const auto run = [&] { t.dispatch(language::long_functions, words.size(), values, signed_values, factor); };
  if (!t.device.info().capabilities.int64) {
    t.note("refused");
    return t.expect_error(ErrorCode::unsupported, "64-bit", run);
  }
  run();
  std::vector<std::int64_t> numbers;
  for (std::uint64_t& word : words) {
    const std::uint64_t v = word * factor + 0x100000001;
    word = v ^ v >> 33 ^ v % 1000003;
    numbers.push_back(std::max<std::int64_t>(-static_cast<std::int64_t>(v >> 8) / 3, -5000000000000000) +
                      std::ssize(numbers));
  }
  t.expect_equal(t.device.read(values), words);
  t.expect_equal(t.device.read(signed_values), numbers);
}

}  // namespace gimbal::conformance

#include "fixture.hpp"

#include <algorithm>
#include <climits>

namespace gimbal::compute {
namespace {

using Expressions = ComputeTest;
GIMBAL_ON_COMPUTE_BACKENDS(Expressions);

/// Runs all the formulas fused, each into a row of its own, and compares them with the same text on the host.
template <class T> class Table {
public:
  using Reference = double (*)(double, double);
  Table(const hal::Device& device, const std::vector<T>& first, const std::vector<T>& second)
      : a(device, first), b(device, second) {}

  void add(const char* text, const Expression<T>& formula, Reference reference) {
    rows_.push_back({text, Array<T>(a.device(), a.size()), reference});
    statements_.emplace_back(rows_.back().result, formula);
  }

  void check(double tolerance) const {
    assign(statements_);
    const std::vector<T> first = a.read();
    const std::vector<T> second = b.read();
    for (const Row& row : rows_)
      EXPECT_TRUE(matches(
          row.result.read(), [&](std::size_t i) { return row.reference(first[i], second[i]); }, tolerance))
          << row.text;
  }

  const Array<T> a;
  const Array<T> b;

private:
  struct Row {
    const char* text;
    Array<T> result;
    Reference reference;
  };
  std::vector<Row> rows_;
  std::vector<Statement> statements_;
};

#define STANDARD_FUNCTIONS                                                                                           \
  using std::abs, std::acos, std::asin, std::atan, std::atan2, std::ceil, std::clamp, std::cos, std::exp, std::exp2, \
      std::floor, std::log, std::log2, std::max, std::min, std::pow, std::round, std::sin, std::sqrt, std::tan,      \
      std::tanh, std::trunc
// `Host` is the type that the reference works in.
#define CHECK_AS(formula, reference)                                   \
  table.add(#formula, cast<Element>(formula), [](double x, double y) { \
    [[maybe_unused]] const auto a = static_cast<Host>(x);              \
    [[maybe_unused]] const auto b = static_cast<Host>(y);              \
    STANDARD_FUNCTIONS;                                                \
    return static_cast<double>(static_cast<Element>(reference));       \
  })
#define CHECK_SAME(formula) CHECK_AS(formula, formula)

TEST_P(Expressions, OneLineAtAnySize) {
  for (const std::size_t size : sizes({512, (1U << 18) + 1})) {
    const Floats data = floats(size);
    const Array x(device, data);
    const Array<float> y(device, size + 1);
    y.slice(0, size) = where(x > 0, 1, -1);
    EXPECT_TRUE(matches(y.read(), [&](std::size_t i) { return i == size ? 0 : data[i] > 0 ? 1 : -1; }));
    x += x;
    EXPECT_TRUE(matches(x.read(), [&](std::size_t i) { return data[i] * 2; }));
  }
}

TEST_P(Expressions, LargeArraysMixTypesPlacesAndSingleElements) {
  constexpr std::size_t size = (1U << 18) + 3;
  const Words data = words(size, 1000);
  const Array x(device, data);
  const Array<int> y(device, size);
  const Array<float> z(device, size);
  assign({{y, cast<int>(x + element_index()) - cast<int>(x.slice(9, 1))}, {z, y * 0.5}});
  z.slice(1) += z.slice(0, 1);
  const auto expected = [&](std::size_t i) { return 1.0 * data[i] + i - data[9]; };
  EXPECT_TRUE(matches(y.read(), expected));
  EXPECT_TRUE(matches(z.read(), [&](std::size_t i) { return (expected(i) + (i == 0 ? 0 : expected(0))) / 2; }));
}

TEST_P(Expressions, FloatFunctions) {
  using Element = float;
  using Host = double;
  Table<float> table(device, floats(1031, -0.99F, 0.99F), floats(1031, 0.1F, 3));
  const auto &a = table.a, &b = table.b;
  CHECK_SAME(-a + b * 2 - a / b);
  CHECK_SAME(abs(a) + floor(a * 4) + ceil(b) * 10);
  CHECK_SAME(round(a * 4) + trunc(a * 8) * 10);
  CHECK_SAME(sqrt(b) + exp(a) + exp2(b));
  CHECK_SAME(log(b) + 2 * log2(b));
  CHECK_SAME(sin(b) + 2 * cos(b) + tan(a));
  CHECK_SAME(asin(a) + 2 * acos(a) + 4 * atan(b));
  CHECK_SAME(tanh(a * 100) + atan2(a, b - 1));
  CHECK_SAME(pow(b, a) + pow(a, 2) + pow(a, 3) + pow(a * 0, b) + pow(a * 0, 0));
  CHECK_SAME(min(a, b) + 2 * max(a, b) + clamp(b, 0.5, 1.5));
  CHECK_SAME((a < 0) + 2 * (a >= b) + 4 * (a <= -0.5) + 8 * (a == a * 1) + 16 * (a != b));
  CHECK_SAME((a > 0 && b > 1) + 2 * (a > 0 || b > 1) + 4 * !(a > 0));
  CHECK_AS(rsqrt(b) + sign(a), 1 / sqrt(b) + (a > 0 ? 1 : -1));
  CHECK_AS(cast<int>(a * 4) + 10 * cast<int>(cast<std::uint32_t>(b)), trunc(a * 4) + 10 * floor(b));
  // GLSL promises the least: sines to 2^-11, and their inverses to 4096 units in the last place.
  table.check(1e-3);
}

TEST_P(Expressions, IntegerOperators) {
  using Element = std::int32_t;
  using Host = std::int64_t;
  Integers first{-7, 7, -7, INT_MIN, INT_MAX, 5, 0};
  Integers second{3, -3, -3, -1, 2, 0, 0};
  for (const std::uint32_t word : words(200)) first.push_back(static_cast<int>(word));
  for (const std::uint32_t word : words(200, 80)) second.push_back(static_cast<int>(word) - 40);
  Table<std::int32_t> table(device, first, second);
  const auto &a = table.a, &b = table.b;
  CHECK_SAME(a * b + a - b);
  CHECK_SAME((a & b) + (a | 5) + (~a ^ b));
  CHECK_SAME(min(a, b) + max(a, b) * 3 + abs(b) + -a);
  CHECK_AS(a / b, b == 0 ? 0 : a / b);
  CHECK_AS(a % b, b == 0 ? a : a % b);
  CHECK_AS((a << b) + (a >> b), (a << (b & 31)) + (a >> (b & 31)));
  CHECK_AS(cast<std::uint32_t>(a) / 7 + (cast<std::uint32_t>(a) >> 4), uint32_t(a) / 7 + (uint32_t(a) >> 4));
  CHECK_AS(where(b, sign(b), b * 0.5 + 9), b == 0 ? 9 : b > 0 ? 1 : -1);
  table.check(0);
}

TEST_P(Expressions, DoublesWorkOrAreRefused) {
  using Element = double;
  using Host = double;
  Table<double> table(device, {1 + 1e-12, -2.5, 1e100}, {1, 0.1, 3});
  const auto &a = table.a, &b = table.b;
  CHECK_SAME((a - b) * 1e12 + 0.1);
  CHECK_SAME(sqrt(abs(a)) / b + floor(a) + min(a, b));
  CHECK_AS(where(a > b, b, cast<float>(b)), a > b ? b : float(b));
  if (device.info().capabilities.doubles) {
    table.check(1e-14);
  } else {
    EXPECT_TRUE(fails_with(ErrorCode::unsupported, "doubles", [&] { table.check(0); }));
  }
}

TEST_P(Expressions, FindNanAndInfinity) {
  const Array x(device, Floats{NAN, INFINITY, -INFINITY, 1});
  const Array<int> kind(device, 4);
  kind = is_nan(x) + 2 * is_inf(x);
  EXPECT_EQ(kind.read(), (Integers{1, 2, 2, 0}));
}

TEST_P(Expressions, RowsAndColumnsBroadcast) {
  const Floats data = floats(37 * 53);
  const Floats across = floats(53);
  const Floats down = floats(37);
  const Matrix<float> m(device, 37, 53, data);
  const Array row(device, across);
  const Array column(device, down);
  m = (m + row) * column.as_column() - row.slice(3, 1);
  EXPECT_TRUE(matches(
      m.read(), [&](std::size_t i) { return (data[i] + across[i % 53]) * down[i / 53] - across[3]; }, 1e-6));
  m.column(5) = column;
  EXPECT_EQ(m.column(5).read(), down);
}

TEST_P(Expressions, ValuesAreReadAtEachSubmit) {
  const Array x(device, Floats{1, 2});
  hal::Value<float> step(1);
  hal::Commands commands = device.record();
  assign(commands, x, x + step * x.size() + step);
  for (const float value : {1.0F, 10.0F, 100.0F}) {
    step.set(value);
    device.submit(commands);
  }
  EXPECT_EQ(x.read(), (Floats{334, 335}));
}

TEST_P(Expressions, FusedStatementsActInOrder) {
  const Array a(device, Floats{1, 2, 3, 4});
  const Array b(device, Floats{10, 20, 30, 40});
  const Array<float> c(device, 4);
  const Expression<float> total = a + b;
  assign({{c, a},
          {a, b},
          {b, c},
          {c, total},
          {a, total + a},
          {c.slice(1), a.slice(0, 3) + c.slice(1)},
          {b, b + c.slice(3)}});
  EXPECT_EQ(a.read(), (Floats{21, 42, 63, 84}));
  EXPECT_EQ(c.read(), (Floats{11, 43, 75, 107}));
  EXPECT_EQ(b.read(), (Floats{108, 109, 110, 111}));
}

TEST_P(Expressions, OverlapReadsTheOldElements) {
  const Floats data = floats(3000);
  const Array x(device, data);
  x.slice(1) = x.slice(0, 2999) + x.slice(1);
  EXPECT_TRUE(matches(x.read(), [&](std::size_t i) { return i == 0 ? data[0] : data[i - 1] + data[i]; }));

  x.write(data);
  const MatrixView<float> square = x.slice(0, 2500).as_matrix(50, 50);
  square = square.transposed() - square.row(0);
  EXPECT_TRUE(matches(square.read(), [&](std::size_t i) { return data[i % 50 * 50 + i / 50] - data[i % 50]; }));
}

TEST_P(Expressions, NeedNoTemporaries) {
  const Array<float> a(device, 1000), b(device, 1000), c(device, 1000);
  const std::uint64_t before = device.allocated_bytes();
  hal::Commands commands = device.record();
  assign(commands, {{b, sqrt(a * a + 1) / (a + 2)}, {c, where(b > a, b, c)}});
  EXPECT_EQ(device.allocated_bytes(), before);
}

TEST_P(Expressions, HundredAndEightyStatementsOverFortyArrays) {
  constexpr std::size_t size = 1031;
  std::vector<Array<float>> arrays;
  std::vector<std::vector<double>> expected;
  for (int i = 0; i < 40; ++i) {
    const Floats data = floats(size);
    arrays.emplace_back(device, data);
    expected.emplace_back(data.begin(), data.end());
  }
  std::vector<Statement> statements;
  for (int i = 0; i < 180; ++i) {
    const Words pick = words(4, 39);
    const float weight = floats(1, 0.2F, 0.8F)[0];
    statements.emplace_back(arrays[pick[0]],
                            arrays[pick[1]] * weight + max(arrays[pick[2]], -arrays[pick[3]]) * (1 - weight));
    for (std::size_t k = 0; k < size; ++k)
      expected[pick[0]][k] =
          expected[pick[1]][k] * weight + std::max(expected[pick[2]][k], -expected[pick[3]][k]) * (1 - weight);
  }
  assign(statements);
  for (int i = 0; i < 40; ++i)
    EXPECT_TRUE(matches(
        arrays[i].read(), [&](std::size_t k) { return expected[i][k]; }, 1e-5));
}

TEST_P(Expressions, OneStatementSplitsAtTheLimits) {
  std::vector<Array<int>> arrays;
  Expression<int> total = 0;
  Expression<bool> all_positive = true;
  int expected = 0;
  arrays.reserve(40);
  for (int i = 0; i < 40; ++i) arrays.emplace_back(device, Integers{i + 1, i - 30});
  for (int i = 0; i < 200; ++i) {
    total = total + arrays[i % 40] * i;
    expected += (i % 40 + 1) * i;
  }
  for (const Array<int>& array : arrays) all_positive = all_positive && array > 0;
  arrays[0] = where(all_positive, total, -1);
  EXPECT_EQ(arrays[0].read(), (Integers{expected, -1}));
}

TEST_P(Expressions, MismatchesNameBothSidesAndRecordNothing) {
  const Array<float> x(device, 5, "x"), y(device, 6, "y");
  hal::Commands commands = device.record();
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument,
                         "array \"x\" of 5 elements does not match the target, the array \"y\" of 6", [&] {
                           assign(commands, {{x, 1}, {y, 2}, {y, x + 1}});
                         }));
  device.submit(commands);
  EXPECT_EQ(x.read(), Floats(5));

  const Array<float> foreign(open(), 5, "far");
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, "\"far\" of 5 elements is on " + GetParam(), [&] { x = x + foreign; }));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "nests more than 1000", [&] {
    for (Expression<float> chain = x;;) chain = chain + x;
  }));
}

}  // namespace
}  // namespace gimbal::compute

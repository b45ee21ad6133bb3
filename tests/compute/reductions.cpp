#include "fixture.hpp"
#include "scan.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

namespace gimbal::compute {
namespace {

class Reductions : public ComputeTest {
protected:
  void check_whole(std::size_t size) {
    SCOPED_TRACE(size);
    const Floats data = floats(size, -1, 2);
    const Array x(device, data);
    EXPECT_NEAR(sum(x), std::accumulate(data.begin(), data.end(), 0.0), 1e-6 * size);
    const Words bits = words(size);
    EXPECT_EQ(sum(Array(device, bits)), std::accumulate(bits.begin(), bits.end(), 0U));
    if (size == 0) return;
    EXPECT_EQ(min(x), std::ranges::min(data));
    EXPECT_EQ(max(x), std::ranges::max(data));
    EXPECT_EQ(argmax(x), std::ranges::max_element(data) - data.begin());

    // Few distinct values, so that the first of many ties must win.
    Integers small;
    for (const std::uint32_t word : bits) small.push_back(static_cast<int>(word % 1000) - 500);
    EXPECT_EQ(argmin(Array(device, small)), std::ranges::min_element(small) - small.begin());
  }

  void check_lines(const MatrixView<float>& m, Per per) {
    SCOPED_TRACE(testing::Message() << m.rows() << " x " << m.columns()
                                    << (per == Per::row ? " by row" : " by column"));
    const MatrixView<float> lines = per == Per::row ? m : m.transposed();
    const Floats data = lines.read();
    const Array<float> sums(device, lines.rows()), lowest(device, lines.rows());
    const Array<std::uint32_t> places(device, lines.rows());
    run([&](hal::Commands& commands) {
      sum(commands, sums, m, per);
      min(commands, lowest, m, per);
      argmax(commands, places, m, per);
    });
    const auto line = [&](std::size_t i) { return std::span(data).subspan(i * lines.columns(), lines.columns()); };
    EXPECT_TRUE(matches(
        sums.read(), [&](std::size_t i) { return std::accumulate(line(i).begin(), line(i).end(), 0.0); }, 1e-6));
    EXPECT_TRUE(matches(lowest.read(), [&](std::size_t i) { return std::ranges::min(line(i)); }));
    EXPECT_TRUE(
        matches(places.read(), [&](std::size_t i) { return std::ranges::max_element(line(i)) - line(i).begin(); }));
  }

  void check_lines(std::size_t rows, std::size_t columns) {
    const Matrix<float> m(device, rows, columns, floats(rows * columns, 0, 1));
    check_lines(m, Per::row);
    check_lines(m, Per::column);
  }

  void check_scans(std::size_t size) {
    SCOPED_TRACE(size);
    const Words bits = words(size);
    const Floats data = floats(size, 0, 1);
    const Array x(device, bits);
    const Array<std::uint32_t> y(device, size + 2);
    const Array z(device, data);
    run([&](hal::Commands& commands) {
      exclusive_scan(commands, y.view().view(1, size), x);
      inclusive_scan(commands, x, x);
      inclusive_scan(commands, z, z);
    });
    Words expected(size + 2);
    std::exclusive_scan(bits.begin(), bits.end(), expected.begin() + 1, 0U);
    EXPECT_TRUE(matches(y.read(), [&](std::size_t i) { return expected[i]; }));
    EXPECT_TRUE(matches(x.read(), [&](std::size_t i) { return expected[i + 1] + bits[i]; }));
    double running = 0;
    EXPECT_TRUE(matches(
        z.read(), [&](std::size_t i) { return running += data[i]; }, 2e-6));
  }
};
GIMBAL_ON_COMPUTE_BACKENDS(Reductions);

TEST_P(Reductions, OfAWholeArray) {
  for (const std::size_t size : sizes({8192, 3 * 3840})) check_whole(size);
}

TEST_P(Reductions, ByRowAndByColumn) {
  for (const auto& [rows, columns] : {std::pair{1, 1}, {1, 300}, {257, 10}, {37, 531}, {3, 9001}, {33, 64}})
    check_lines(rows, columns);
  const Matrix<float> m(device, 40, 50, floats(2000, 0, 1));
  check_lines(m.block(3, 5, 31, 41).transposed(), Per::row);
  const Floats part = m.block(3, 5, 31, 41).read();
  EXPECT_EQ(argmax(m.block(3, 5, 31, 41)), std::ranges::max_element(part) - part.begin());
}

TEST_P(Reductions, CrossPieces) {
  use_small_buffers();
  check_whole(5003);
  check_lines(97, 37);
  check_lines(3, 1500);
  const Array x(device, floats(97 * 37, 0, 1));
  check_lines(x.as_matrix(97, 37), Per::row);
  check_lines(x.as_matrix(97, 37), Per::column);
}

TEST_P(Reductions, OfNothingAndOfNan) {
  const Array<float> none(device, 0);
  EXPECT_EQ(min(none), INFINITY);
  EXPECT_EQ(max(none), -INFINITY);
  EXPECT_EQ(argmax(none), ~0U);
  EXPECT_EQ(max(Array<int>(device, 0)), INT_MIN);

  Floats data = floats(9000);
  data[8500] = data[8900] = NAN;
  data[3] = INFINITY;
  const Array x(device, data);
  EXPECT_TRUE(std::isnan(min(x)));
  EXPECT_EQ(argmax(x), 8500U);
  EXPECT_EQ(max(Array(device, Words{1, 0x80000000, ~0U})), ~0U);
}

TEST_P(Reductions, OfFormulasAndOfDoubles) {
  const Array x(device, Floats{3, -4, 12});
  EXPECT_EQ(sum(x * x), 169);
  EXPECT_EQ(sum(x > 0), 2);
  run([&](hal::Commands& commands) { sum(commands, x.slice(1, 1), x); });
  EXPECT_EQ(x.read(), (Floats{3, 11, 12}));
  if (!device.info().capabilities.doubles) return;
  const Array precise(device, std::vector<double>{1e15, 1, -1e15, 0.5});
  EXPECT_EQ(sum(precise), 1.5);
  EXPECT_EQ(argmin(precise), 2U);
}

TEST_P(Reductions, ScansMatchALoop) {
  for (const std::size_t size : sizes({3840})) check_scans(size);
}

TEST_P(Reductions, ScansOfSeveralLevels) {
  if (GetParam() == "check") GTEST_SKIP() << "too slow with every access checked";
  device = open({.overrides = false});
  check_scans(3840 * 1024 + 7);
}

// With no patience, every tile sums all the earlier ones itself, as it would if their groups had stalled.
TEST_P(Reductions, ScanInOnePassWhetherOrNotTilesWait) {
  const bool gpu = device.info().is_gpu();
  for (const auto& [tiles, patience] :
       {std::pair{gpu ? 9000U : 600U, 200U}, {gpu ? 40U : 4U, 0U}, {gpu ? 3000U : 2U, 1U}}) {
    std::vector<std::uint32_t> words(std::size_t{4096} * tiles - 76);
    std::ranges::generate(words, engine);
    const Array<std::uint32_t> x(device, words), y(device, words.size());
    const std::uint32_t tries = patience;
    for (int again = 0; again < 2; ++again)
      run([&](hal::Commands& commands) {
        detail::scan_in_one_pass(commands, y.region(), x.region(), again == 0, tries);
      });
    std::exclusive_scan(words.begin(), words.end(), words.begin(), 0U);
    EXPECT_TRUE(y.read() == words) << tiles << " tiles";
  }
}

TEST_P(Reductions, AgreeWithoutSubgroups) {
  device = open({.overrides = false, .subgroups = false});
  check_whole(20011);
  check_scans(20011);
}

TEST_P(Reductions, RepeatExactly) {
  const Array x(device, floats(100003));
  const float first = sum(x);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(sum(x), first);
}

TEST_P(Reductions, MisuseIsRefused) {
  use_small_buffers();
  const Matrix<float> m(device, 3, 4);
  const Array<float> x(device, 4), large(device, 2000);
  hal::Commands commands = device.record();
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "3 x 4 matrix gives 3 results, which do not match the array of 4",
                         [&] { sum(commands, x, m, Per::row); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "names no array", [&] { sum(element_index()); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "overlaps",
                         [&] { exclusive_scan(commands, x.slice(1), x.slice(0, 3)); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "one size", [&] { exclusive_scan(commands, x, m); }));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "scan cannot cross pieces",
                         [&] { inclusive_scan(commands, large, large); }));
}

}  // namespace
}  // namespace gimbal::compute

#include "fixture.hpp"

#include <algorithm>
#include <numeric>

namespace gimbal::compute {
namespace {

class Rows : public ComputeTest {
protected:
  /// Gathers some rows, a few of them past the end, and scatters them back into an emptied table.
  void check(const MatrixView<float>& table, std::size_t count) {
    SCOPED_TRACE(testing::Message() << count << " of " << table.rows() << " x " << table.columns());
    const std::size_t width = table.columns();
    const Floats data = floats(table.size());
    table.write(data);
    Words picks(std::max<std::size_t>(table.rows() + 3, count));
    std::iota(picks.begin(), picks.end(), 0U);
    std::shuffle(picks.begin(), picks.end(), engine);
    picks.resize(count);
    if (count > 1) picks[1] = ~0U;

    const Array indices(device, picks);
    const Matrix<float> list(device, count, width, Floats(count * width, 9));
    run([&](hal::Commands& commands) {
      gather(commands, list, table, indices);
      assign(commands, table, 0);
      scatter(commands, table, list, indices);
    });
    EXPECT_TRUE(matches(list.read(), [&](std::size_t i) {
      return picks[i / width] < table.rows() ? data[picks[i / width] * width + i % width] : 0;
    }));
    EXPECT_TRUE(
        matches(table.read(), [&](std::size_t i) { return std::ranges::count(picks, i / width) != 0 ? data[i] : 0; }));
  }
};
GIMBAL_ON_COMPUTE_BACKENDS(Rows);

TEST_P(Rows, GatherAndScatter) {
  for (const auto& [rows, columns, count] : {std::array{0, 3, 2}, {5, 3, 0}, {1, 1, 1}, {101, 7, 53}, {257, 64, 259}})
    check(Matrix<float>(device, rows, columns), count);
  check(Matrix<float>(device, 40, 20).block(1, 4, 37, 8), 20);
  check(Matrix<float>(device, 40, 20).transposed(), 11);
}

TEST_P(Rows, CrossPieces) {
  use_small_buffers();
  check(Matrix<float>(device, 211, 24), 101);
  check(Array<float>(device, 211 * 23).as_matrix(211, 23), 101);
  check(Matrix<float>(device, 4, 1500), 5);
  check(Matrix<float>(device, 3001, 1), 1500);
}

TEST_P(Rows, OfVectorsInBuffers) {
  const std::vector<float4> data{{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}};
  const auto from = device.own(device.create_buffer<float4>({.data = data}));
  const auto to = device.own(device.create_buffer<float4>({.count = 4}));
  const Array indices(device, Words{2, 2, 0, 1});
  run([&](hal::Commands& commands) { gather(commands, to, from, indices.view()); });
  EXPECT_EQ(device.read(to), (std::vector{data[2], data[2], data[0], data[1]}));
}

TEST_P(Rows, CompactionKeepsTheOrder) {
  const Array count(device, Words{99});
  for (const std::size_t size : sizes({3840})) {
    Floats data = floats(size);
    const Array x(device, data);
    const Array<float> kept(device, size);
    run([&](hal::Commands& commands) { compact(commands, kept, count, x, x > 0.25); });
    std::erase_if(data, [](float number) { return number <= 0.25F; });
    ASSERT_EQ(count.read()[0], data.size());
    data.resize(size);
    EXPECT_TRUE(kept.read() == data) << size;
  }
}

TEST_P(Rows, CompactionCountsWhatDoesNotFit) {
  const Array from(device, std::vector<int2>{{1, 2}, {3, 4}, {5, 6}, {7, 8}});
  const Array flags(device, Words{7, 0, 1, 1});
  const Array<int2> to(device, 3);
  const Array<std::uint32_t> count(device, 1);
  run([&](hal::Commands& commands) { compact(commands, to.slice(0, 2), count, from, flags); });
  EXPECT_EQ(count.read(), Words{3});
  EXPECT_EQ(to.read(), (std::vector<int2>{{1, 2}, {5, 6}, {0, 0}}));
}

TEST_P(Rows, MisuseIsRefused) {
  const Matrix<float> table(device, 9, 4), list(device, 2, 5);
  const Array<std::uint32_t> indices(device, 2);
  hal::Commands commands = device.record();
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "2 x 5 matrix and of the 9 x 4",
                         [&] { gather(commands, list, table, indices); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "one row for each index",
                         [&] { scatter(commands, list.slice_columns(1), table, indices); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "overlaps",
                         [&] { gather(commands, table.slice_rows(0, 2), table, indices); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "one element",
                         [&] { compact(commands, list, indices, table, table > 0); }));
}

}  // namespace
}  // namespace gimbal::compute

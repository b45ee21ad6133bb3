#include <deque>
#include <numeric>

#include "toys.hpp"

namespace gimbal::rl {
namespace {

using Replay = test::OnDevice;

/// Row `number`, whose every element says which row and column it is.
void number_row(std::uint64_t number, std::span<float> row) {
  for (std::size_t i = 0; i < row.size(); ++i) row[i] = static_cast<float>((number * 31 + i) % 16'000'057);
  row.front() = static_cast<float>(number);
}

std::vector<float> numbered_rows(std::uint64_t first, std::uint64_t count, std::uint64_t columns) {
  std::vector<float> rows(count * columns);
  for (std::uint64_t i = 0; i < count; ++i) number_row(first + i, std::span(rows).subspan(i * columns, columns));
  return rows;
}

/// The numbers of a batch's rows, each of which must be whole.
std::vector<std::uint64_t> numbers_in(const compute::Matrix<float>& batch) {
  const std::vector<float> values = batch.read();
  std::vector<std::uint64_t> numbers;
  for (auto row = values.begin(); row != values.end(); row += static_cast<std::ptrdiff_t>(batch.columns())) {
    numbers.push_back(static_cast<std::uint64_t>(*row));
    const std::vector<float> wanted = numbered_rows(numbers.back(), 1, batch.columns());
    EXPECT_TRUE(std::equal(wanted.begin(), wanted.end(), row)) << "row " << numbers.back();
  }
  return numbers;
}

TEST_P(Replay, HoldsTheNewestRowsAcrossBuffersAndSamplesOnlyThem) {
  const hal::Device small = open({.buffer_limit = 4096});
  constexpr std::uint64_t capacity = 500;
  ReplayBuffer replay(small, capacity, 7, 3);
  const compute::Matrix<float> batch(small, 64, 7);
  hal::Commands sample = small.record();
  replay.sample(sample, batch);

  std::mt19937 engine(1);
  std::uint64_t total = 0;
  for (int turn = 0; turn < 25; ++turn) {
    const std::uint64_t count = turn == 20 ? 3 * capacity + 1 : 1 + engine() % 120;
    replay.append(numbered_rows(total, count, 7));
    total += count;
    ASSERT_EQ(replay.size(), std::min(total, capacity));
    const std::uint64_t oldest = total - replay.size();
    const std::uint64_t first = engine() % replay.size();
    EXPECT_EQ(replay.read(first, replay.size() - first), numbered_rows(oldest + first, replay.size() - first, 7));
    small.submit(sample);
    for (const std::uint64_t number : numbers_in(batch)) ASSERT_TRUE(number >= oldest && number < total) << number;
  }
  EXPECT_EQ(replay.random().draws(), 25);
}

TEST_P(Replay, SamplesEvenly) {
  ReplayBuffer replay(device, 20, 2);
  replay.append(numbered_rows(0, 27, 2));
  const compute::Matrix<float> batch(device, 10'000, 2);
  hal::Commands sample = device.record();
  replay.sample(sample, batch);
  device.submit(sample);
  std::map<std::uint64_t, double> counts;
  for (const std::uint64_t number : numbers_in(batch)) ++counts[number];
  ASSERT_EQ(counts.size(), 20);
  double chi_squared = 0;
  for (const auto& [number, count] : counts) chi_squared += (count - 500) * (count - 500) / 500;
  EXPECT_LT(chi_squared, 43.8);  // The 99.9th percentile for 19 degrees of freedom.
}

TEST_P(Replay, ThreeBillionFloatsWrapAround) {
  if (device.info().kind != hal::DeviceKind::discrete_gpu || std::getenv("GIMBAL_TEST_LARGE") == nullptr)
    GTEST_SKIP() << "it needs a GPU with 13 GB free, and GIMBAL_TEST_LARGE=1";
  constexpr std::uint64_t columns = 1000, capacity = 3'000'000, extra = 5000, part = 2500;
  ReplayBuffer replay(device, capacity, columns);
  for (std::uint64_t first = 0; first < capacity + extra; first += part)
    replay.append(numbered_rows(first, part, columns));
  ASSERT_EQ(replay.size(), capacity);
  // The oldest rows, those around float 2^31, and those at the end of the memory followed by the newest at its start.
  for (const std::uint64_t first :
       {std::uint64_t{0}, (std::uint64_t{1} << 31) / columns - 2 * extra, capacity - 2 * extra})
    EXPECT_TRUE(replay.read(first, 2 * extra) == numbered_rows(extra + first, 2 * extra, columns)) << first;

  const compute::Matrix<float> batch(device, 8192, columns);
  hal::Commands sample = device.record();
  replay.sample(sample, batch);
  device.submit(sample);
  const std::vector<std::uint64_t> numbers = numbers_in(batch);
  const auto [least, most] = std::ranges::minmax(numbers);
  EXPECT_TRUE(least >= extra && least < 2 * extra) << least;
  EXPECT_TRUE(most >= capacity && most < capacity + extra) << most;
}

// With a window of exp(-4 u), the newest tenth of the rows is drawn with the chance 1 - (ln 10 - 0.9) / 4.
TEST_P(Replay, FavoursRecentRowsByItsRecency) {
  constexpr std::uint32_t held = 400'000;
  std::vector<float> rows(held + 1000);
  std::iota(rows.begin(), rows.end(), -1000.F);
  ReplayBuffer replay(device, held, 1, 3);
  replay.append(rows);

  const compute::Matrix<float> batch(device, 4096, 1);
  hal::Commands commands = device.record();
  replay.sample(commands, batch, 4);
  device.submit(commands);
  const std::vector<float> drawn = batch.read();
  EXPECT_NEAR(std::ranges::count_if(drawn, [](float row) { return row >= 0.9F * held; }) / 4096.0,
              1 - (std::log(10) - 0.9) / 4, 0.03);
  EXPECT_LT(std::ranges::min(drawn), 0.3 * held);
}

GIMBAL_ON_COMPUTE_BACKENDS(Replay);

TEST(ReplayMisuse, IsRefused) {
  const hal::Device device = host_device();
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "from 1 to", [&] { ReplayBuffer(device, 0, 4); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::out_of_memory, "replay buffer", [&] { ReplayBuffer(device, 4'000'000'000, 4096); }));
  ReplayBuffer replay(device, 10, 4);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "whole rows", [&] { replay.append(std::vector<float>(6)); }));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_range, "has 0", [&] { replay.read(0, 1); }));
  hal::Commands commands = device.record();
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "rows of 4",
                         [&] { replay.sample(commands, compute::Matrix<float>(device, 2, 3)); }));
}

}  // namespace
}  // namespace gimbal::rl

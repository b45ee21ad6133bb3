#include "fixture.hpp"
#include "sort.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <numeric>

namespace gimbal::compute {
namespace {

class Sorting : public ComputeTest {
protected:
  /// Sorts the keys with their places as values, and compares both, bit for bit, with a stable sort by `before`.
  template <class T, class Before>
  void check(const std::vector<T>& data, const SortOptions& options, const Before& before) {
    SCOPED_TRACE(testing::Message() << data.size() << " keys, " << options.bits << " bits");
    Words order(data.size());
    std::iota(order.begin(), order.end(), 0U);
    const Array keys(device, data);
    const Array values(device, order);
    run([&](hal::Commands& commands) {
      if (tiled) return detail::sort(commands, keys.region(), &values.region(), options, detail::SortShape::tiles);
      sort_pairs(commands, keys, values, options);
    });
    std::stable_sort(order.begin(), order.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return before(data[a], data[b]); });
    EXPECT_TRUE(matches(values.read(), [&](std::size_t i) { return order[i]; }));
    EXPECT_TRUE(matches(device.read(keys.view().template as<std::uint32_t>()),
                        [&](std::size_t i) { return std::bit_cast<std::uint32_t>(data[order[i]]); }));
  }

  void check_bits(const Words& data, std::uint32_t bits) {
    const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
    check(data, {.bits = bits}, [mask](std::uint32_t a, std::uint32_t b) { return (a & mask) < (b & mask); });
  }

  bool tiled = false;
};
GIMBAL_ON_COMPUTE_BACKENDS(Sorting);

TEST_P(Sorting, PairsAtAnySize) {
  for (const std::size_t size : sizes({3584, 16384})) check_bits(words(size), 32);
}

TEST_P(Sorting, ByLowBitsIsStable) {
  for (const std::uint32_t bits : {0, 1, 4, 5, 12, 20}) check_bits(words(7919), bits);
}

TEST_P(Sorting, InTilesWithAndWithoutSubgroups) {
  tiled = true;
  for (const bool subgroups : {true, false}) {
    device = open({.overrides = false, .subgroups = subgroups});
    check_bits(words(7919), 32);
    check_bits(words(3584), 11);
    check_bits(Words(7168, 0x7F), 8);
    check_bits(Words(4000, ~0U), 16);
  }
}

TEST_P(Sorting, ManyTilesToAChunk) {
  if (!device.info().is_gpu() && GetParam() != "cpu") GTEST_SKIP() << "too slow on an emulated device";
  device = open({.overrides = false});
  const Words data = words(3584 * 4096 + 5003);
  const Array keys(device, data);
  run([&](hal::Commands& commands) {
    detail::sort(commands, keys.region(), nullptr, {.bits = 8}, detail::SortShape::tiles);
  });
  std::array<Words, 256> buckets;
  for (const std::uint32_t key : data) buckets[key & 255].push_back(key);
  Words expected;
  for (const Words& bucket : buckets) expected.insert(expected.end(), bucket.begin(), bucket.end());
  EXPECT_TRUE(keys.read() == expected);
}

TEST_P(Sorting, FloatsHaveAStatedOrder) {
  const auto less = [](float a, float b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); };
  for (const std::size_t size : {5, 1025}) {
    const Floats special{NAN, INFINITY, 0.0F, -0.0F, -INFINITY, -NAN, 1e-42F, -1e-42F};
    Floats data = floats(size, -1e6F, 1e6F);
    for (std::size_t i = 0; i < size; i += i < 8 ? 1 : 7) data[i] = special[i % 8];
    check(data, {}, [&](float a, float b) { return !std::isnan(a) && (std::isnan(b) || less(a, b)); });
    check(data, {.descending = true},
          [&](float a, float b) { return !std::isnan(a) && (std::isnan(b) || less(b, a)); });
  }
}

TEST_P(Sorting, IntegersAtTheirLimits) {
  check(Words{~0U, 0, ~0U, 7, ~0U}, {}, std::less());
  check(Words{~0U, 0, ~0U, 7, 0}, {.descending = true}, std::greater());
  check(Integers{INT_MAX, -1, INT_MIN, 0, INT_MAX}, {}, std::less());
}

TEST_P(Sorting, KeysAloneInAViewAndReplayed) {
  const auto buffer = device.own(device.create_buffer<std::uint32_t>({.count = 5003}));
  hal::Commands commands = device.record();
  sort(commands, buffer.view(3, 4999), {.bits = 24});
  for (int replay = 0; replay < 3; ++replay) {
    Words data = words(5003, (1U << 24) - 1);
    device.write(buffer, data);
    device.submit(commands);
    std::sort(data.begin() + 3, data.end() - 1);
    EXPECT_TRUE(device.read(buffer) == data);
  }
}

TEST_P(Sorting, MisuseIsRefused) {
  use_small_buffers();
  const Array<std::uint32_t> keys(device, 10), large(device, 2000);
  const Array<float> numbers(device, 9);
  hal::Commands commands = device.record();
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "of 10 elements and the array of 9",
                         [&] { sort_pairs(commands, keys, numbers); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "overlaps", [&] { sort_pairs(commands, keys, keys); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "by 33 bits", [&] { sort(commands, keys, {.bits = 33}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "by 8 bits", [&] { sort(commands, numbers, {.bits = 8}); }));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "sort cannot cross pieces", [&] { sort(commands, large); }));
}

}  // namespace
}  // namespace gimbal::compute

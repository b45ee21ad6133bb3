#include "fixture.hpp"
#include "user_random.kernel.hpp"

#include <algorithm>
#include <numeric>

namespace gimbal::compute {
namespace {

using Draws = ComputeTest;
GIMBAL_ON_COMPUTE_BACKENDS(Draws);

std::uint32_t philox_word(std::uint64_t seed, std::uint64_t draw, std::uint64_t place) {
  using Word = std::uint32_t;
  std::array<Word, 4> c{Word(place / 4), 0, Word(draw), Word(draw >> 32)};
  for (Word turn = 0; turn < 10; ++turn) {
    const std::uint64_t first = 0xD2511F53ULL * c[0];
    const std::uint64_t second = 0xCD9E8D57ULL * c[2];
    c = {Word(second >> 32) ^ c[1] ^ (Word(seed) + turn * 0x9E3779B9U), Word(second),
         Word(first >> 32) ^ c[3] ^ (Word(seed >> 32) + turn * 0xBB67AE85U), Word(first)};
  }
  return c[place % 4];
}

/// How many standard deviations Pearson's statistic lies from its mean, for bins that should be equally full.
double unevenness(const std::vector<int>& bins) {
  const double expected = std::accumulate(bins.begin(), bins.end(), 0.0) / bins.size();
  double statistic = 0;
  for (const int count : bins) statistic += (count - expected) * (count - expected) / expected;
  return std::abs(statistic - (bins.size() - 1.0)) / std::sqrt(2.0 * (bins.size() - 1.0));
}

TEST_P(Draws, GiveThePublishedPhiloxAnswers) {
  const Array<uint4> bits(device, 3);
  run([&](hal::Commands& commands) {
    commands.dispatch(kernels::bits_at, 1, bits.slice(0, 1), random_state(0, 0), 0U, 0U);
    commands.dispatch(kernels::bits_at, 1, bits.slice(1, 1), random_state(~0ULL, ~0ULL), ~0U, ~0U);
    commands.dispatch(kernels::bits_at, 1, bits.slice(2, 1), random_state(0x299f31d0a4093822, 0x0370734413198a2e),
                      0x243f6a88U, 0x85a308d3U);
  });
  EXPECT_EQ(bits.read(), (std::vector<uint4>{{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                             {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                             {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}));
}

TEST_P(Draws, AreTheSameStreamAtAnySizeAndInPieces) {
  use_small_buffers();
  constexpr std::uint64_t seed = 0x123456789ABCDEF;
  const Random random(device, seed);
  std::uint64_t draw = 0;
  for (const std::size_t size : {0, 1, 5, 1031, 3001}) {
    const Array<std::uint32_t> x(device, size + 3);
    run([&](hal::Commands& commands) { random.bits(commands, x.slice(1, size)); });
    EXPECT_TRUE(
        matches(x.read(), [&](std::size_t i) { return i >= 1 && i <= size ? philox_word(seed, draw, i - 1) : 0; }));
    ++draw;
  }
  const Matrix<std::uint32_t> m(device, 7, 9);
  run([&](hal::Commands& commands) { random.bits(commands, m.transposed()); });
  EXPECT_TRUE(matches(m.transposed().read(), [&](std::size_t i) { return philox_word(seed, draw, i); }));
}

TEST_P(Draws, AdvanceAtEachReplayAndResume) {
  constexpr std::uint64_t start = 0xFFFFFFFD;
  const Random random(device, 5, start);
  const Array<std::uint32_t> x(device, 8);
  const Array<uint4> own(device, 1);
  hal::Commands commands = device.record();
  random.bits(commands, x);
  commands.dispatch(kernels::bits_of_draw, 1, own, random.state());
  random.advance(commands);
  for (std::uint64_t replay = 0; replay < 3; ++replay) {
    device.submit(commands);
    EXPECT_EQ(x.read()[7], philox_word(5, start + 2 * replay, 7));
    EXPECT_EQ(own.read()[0].y, philox_word(5, start + 2 * replay + 1, 1));
  }
  EXPECT_EQ(random.draws(), start + 6);
  random.reset(9, 100);
  device.submit(commands);
  EXPECT_EQ(x.read()[0], philox_word(9, 100, 0));
}

TEST_P(Draws, FollowTheirDistributions) {
  constexpr std::size_t count = 50021;
  const Random random(device, 1);
  const Array<float> flat(device, count), bell(device, count);
  const Array<std::uint32_t> dice(device, count);
  hal::Value<std::uint32_t> bound(0);
  hal::Commands commands = device.record();
  random.uniform(commands, flat, -2.0F, 6.0F);
  random.normal(commands, bell, 3.0F, 0.5F);
  random.integers(commands, dice, bound);
  device.submit(commands);
  EXPECT_EQ(max(dice), 0U);
  EXPECT_TRUE(matches(
      flat.read(), [](std::size_t i) { return -2 + 8 * std::ldexp(philox_word(1, 0, i) >> 8, -24); }, 1e-6));

  std::vector<int> bins(50);
  for (const float x : bell.read()) ++bins.at(static_cast<std::size_t>(25 * std::erfc((3 - x) / 0.5 / std::sqrt(2.0))));
  EXPECT_LT(unevenness(bins), 4);

  // With 32 bits alone, a bound of 3 * 2^30 would make multiples of three twice as likely as other numbers.
  bound.set(3U << 30);
  device.submit(commands);
  bins.assign(36, 0);
  for (const std::uint32_t x : dice.read()) ++bins.at((x >> 28) * 3 + x % 3);
  EXPECT_LT(unevenness(bins), 4);
}

TEST_P(Draws, PermutationsHoldEachNumberOnce) {
  use_small_buffers();
  const Random random(device, 3);
  for (const std::size_t size : {0, 1, 2, 256, 257, 5003}) {
    const Array<std::uint32_t> x(device, size);
    run([&](hal::Commands& commands) { random.permutation(commands, x); });
    Words order = x.read();
    EXPECT_TRUE(size < 256 || !std::ranges::is_sorted(order));
    std::ranges::sort(order);
    EXPECT_TRUE(matches(order, [](std::size_t i) { return i; }));
  }
}

TEST_P(Draws, PermutationsAreEven) {
  const Array<uint2> ends(device, 12000);
  for (const std::uint32_t count : {5U, 20U, 60000U}) {
    run([&](hal::Commands& commands) { commands.dispatch(kernels::shuffle_ends, ends.size(), ends, count); });
    const std::uint32_t side = std::min(count, 20U);
    // The two ends differ, so count the second among the numbers that the first left.
    const std::uint32_t others = std::min(count - 1, 20U);
    std::vector<int> bins(side * others);
    for (const uint2 pair : ends.read())
      ++bins.at(pair.x * side / count * others + (pair.y - (pair.y > pair.x ? 1 : 0)) * others / (count - 1));
    EXPECT_LT(unevenness(bins), 4) << count;
  }
}

TEST_P(Draws, ShuffleKeepsRowsWhole) {
  const Matrix<float> from(device, 101, 3), to(device, 101, 3);
  const Array<std::uint32_t> order(device, 101);
  from = element_index();
  const Random first(device, 8), second(device, 8);
  run([&](hal::Commands& commands) {
    first.shuffle(commands, to, from);
    second.permutation(commands, order);
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "overlaps", [&] { first.shuffle(commands, to, to); }));
  });
  const Words rows = order.read();
  EXPECT_TRUE(matches(to.read(), [&](std::size_t i) { return rows[i / 3] * 3 + i % 3; }));
}

}  // namespace
}  // namespace gimbal::compute

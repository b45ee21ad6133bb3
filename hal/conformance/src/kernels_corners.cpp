#include "harness.hpp"
#include "kernels_corners.kernel.hpp"

#include <bit>
#include <numeric>

namespace gimbal::conformance {

CONFORMANCE(kernels, expressions_have_effects_and_cases_fall_through) {
  const auto y = t.buffer<std::uint32_t>(13);
  t.dispatch(corners::effects, 1, y, 0U);
  t.expect_equal(t.device.read(y), {1111, 1110, 10, 1100, 1000, 3, 3, 12, 8, 7, 347, 15, 1});
}

CONFORMANCE(kernels, atomics_of_both_signs_share_a_struct) {
  const auto tallies = t.buffer<corners::Tally>({{}, {}, {-3, 4, {5, 6}}, {}});
  t.dispatch(corners::tally, 6, tallies, t.buffer<std::int32_t>({5, 2, -7, 9, -1, 4}));

  const std::vector<corners::Tally> found = t.device.read(tallies);
  t.expect(found[0].lowest == -7 && found[0].highest == ~0U, "the even items give -7 and all ones");
  t.expect(found[1].lowest == 0 && found[1].highest == 9, "the odd items give 0 and 9");
  t.expect(found[3].lowest == -3 && found[3].highest == 4 && found[3].last.x == 5 && found[3].last.y == 7,
           "a whole element is read and written");
}

CONFORMANCE(kernels, blocks_repeat_as_memory_says) {
  std::vector<std::uint32_t> start(34);
  std::iota(start.begin(), start.end(), 970U);
  start[32] = 40;
  const auto values = t.buffer(start);
  const auto turns = t.buffer<std::uint32_t>(1);
  t.dispatch(corners::halve_until_small, 1, values, turns);

  for (std::uint32_t& value : std::span(start).first(32)) value /= 32;
  t.expect_equal(t.device.read(turns), {5});
  t.expect_equal(t.device.read(values), start);
}

CONFORMANCE(dispatch, views_of_several_types_share_a_buffer) {
  // The two that are read overlap, and no view but the first starts where an API could bind it.
  constexpr std::uint32_t count = 5, first = 20, second = 22, sums = 27;
  for (const std::uint32_t start : {0U, 56U}) {
    std::vector<std::uint32_t> words(start + 40);
    std::iota(words.begin(), words.end(), 0U);
    const auto all = t.buffer(words);
    t.dispatch(corners::neighbours, count, all.view(start, 4 * count).as<float4>(), all.view(start + first, count),
               all.view(start + second, count), all.view(start + sums, count));

    for (std::uint32_t i = 0; i < count; ++i) {
      std::fill_n(&words[start + 4 * i], 4, std::bit_cast<std::uint32_t>(static_cast<float>(start + first + i)));
      words[start + sums + i] = 2 * (start + i) + first + second;
    }
    t.expect_equal(t.device.read(all), words);
  }
}

CONFORMANCE(dispatch, one_range_is_read_as_two_types_beside_what_is_written) {
  for (const std::uint32_t written : {10U, 128U}) {
    std::vector<float> values(140);
    std::iota(values.begin(), values.end(), 0.0F);
    const auto all = t.buffer(values);
    t.dispatch(corners::both_ways, 6, all.view(4, 6), all.view(4, 6).as<float4>(), all.view(written, 6));

    for (std::uint32_t i = 0; i < 6; ++i) values[written + i] = static_cast<float>(4 + i + 7);
    t.expect_equal(t.device.read(all), values);
  }
}

}  // namespace gimbal::conformance

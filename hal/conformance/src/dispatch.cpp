// How dispatches meet counts and views.
#include <algorithm>

#include "words.hpp"

namespace gimbal::conformance {

CONFORMANCE(dispatch, each_item_is_written_once) {
  for (const std::size_t count : {0, 1, 255, 256, 257, 65536 * 256 + 1}) {
    const auto x = t.buffer<std::uint32_t>(count + 300);
    t.dispatch(basics::increment, count, x);
    Words expected(count + 300, 0);
    std::fill_n(expected.begin(), count, 1);
    t.expect_equal(t.device.read(x), expected);
  }
}

CONFORMANCE(dispatch, each_group_runs_once) {
  for (const std::uint32_t groups : {1, 3, 65535 + 2}) {
    const auto x = t.buffer<uint2>(groups);
    t.dispatch(basics::number_groups, groups, x);
    std::vector<uint2> expected(groups);
    for (std::uint32_t group = 0; group < groups; ++group) expected[group] = {group + 1, groups};
    t.expect_equal(t.device.read(x), expected);
  }
}

CONFORMANCE(dispatch, items_and_groups_have_three_axes) {
  const auto cells = t.buffer<std::uint32_t>(37 * 11 * 3);
  const auto tiles = t.buffer<std::uint32_t>(6);
  hal::Commands commands = t.device.record();
  commands.dispatch(basics::number_cells, {37, 11, 3}, cells, 5U);
  commands.dispatch(basics::number_cells, {37, 0, 3}, cells, 5U);
  commands.dispatch(basics::number_tiles, {3, 2}, tiles);
  t.device.submit(commands);

  Words expected;
  for (std::uint32_t z = 0; z < 3; ++z)
    for (std::uint32_t y = 0; y < 11; ++y)
      for (std::uint32_t x = 0; x < 37; ++x) expected.push_back(5 + x + 100 * y + 10000 * z + 11000000);
  t.expect_equal(t.device.read(cells), expected);
  t.expect_equal(t.device.read(tiles), {0, 1, 2, 100, 101, 102});
}

CONFORMANCE(dispatch, a_count_comes_from_the_device) {
  constexpr std::uint32_t most = 700;
  for (const std::uint32_t count : {0U, 1U, 257U, most, ~0U}) {
    const auto counts = t.buffer<std::uint32_t>(2);
    const auto items = t.buffer<std::uint32_t>(most + 1);
    const auto groups = t.buffer<uint2>(most + 1);
    hal::Commands commands = t.device.record();
    commands.dispatch(basics::poke, 1, counts, 1U, count);
    commands.dispatch_indirect(basics::add_count, counts.view(1), most, items, 1000U);
    commands.dispatch_indirect(basics::number_groups, counts.view(1), most, groups);
    t.device.submit(commands);

    const std::uint32_t ran = std::min(count, most);
    Words expected_items(most + 1, 0);
    std::vector<uint2> expected_groups(most + 1, uint2{0, 0});
    for (std::uint32_t i = 0; i < ran; ++i) {
      expected_items[i] = ran + 1000;
      expected_groups[i] = {i + 1, ran};
    }
    t.expect_equal(t.device.read(items), expected_items, "item");
    t.expect_equal(t.device.read(groups), expected_groups, "group");
  }
}

CONFORMANCE(dispatch, a_view_starts_anywhere) {
  for (const std::uint32_t first : {1, 2, 3, 63, 65, 1027}) {
    const auto x = t.buffer<std::uint32_t>(1100);
    t.dispatch(basics::iota, 5, x.view(first, 5), 10U);
    Words expected(1100, 0);
    for (std::uint32_t i = 0; i < 5; ++i) expected[first + i] = 10 + i;
    t.expect_equal(t.device.read(x), expected);
  }
}

CONFORMANCE(dispatch, a_view_of_12_byte_elements_starts_anywhere) {
  for (const std::uint32_t first : {1, 5, 22, 67}) {
    Words words = random_words(300, first);
    const auto x = t.buffer(words);
    t.dispatch(basics::rotate_triples, 2, x.view().as<basics::Triple>().view(first, 2));
    for (const std::uint32_t triple : {first, first + 1})
      std::rotate(&words[3 * triple], &words[3 * triple + 1], &words[3 * triple + 3]);
    t.expect_equal(t.device.read(x), words);
  }
}

CONFORMANCE(dispatch, views_of_one_buffer_lie_side_by_side) {
  const auto x = t.buffer(Words{1, 2, 3, 0, 0});
  t.dispatch(basics::combine, 2, x.view(0, 2), x.view(1, 2), x.view(3, 2), 100U);
  t.expect_equal(t.device.read(x), {1, 2, 3, 107, 113});
}

CONFORMANCE(dispatch, an_empty_view_is_an_argument) {
  const auto nothing = t.buffer<std::uint32_t>(0);
  const auto result = t.buffer<std::uint32_t>(2);
  t.dispatch(basics::first_or, 1, nothing, result.view(0, 1), 0U, 8U);
  t.dispatch(basics::first_or, 1, result.view(2), result.view(1, 1), 0U, 9U);
  t.expect_equal(t.device.read(result), {8, 9});
}

CONFORMANCE(dispatch, kernels_reach_mapped_memory) {
  const auto x = t.own(t.device.create_buffer<std::uint32_t>({.count = 3, .mapped = true}));
  for (std::uint32_t round = 0; round < 3; ++round) {
    t.device.map(x)[1] = round;
    t.dispatch(basics::scramble, 2, x.view(1), 1U);
    t.expect(t.device.map(x)[1] == round * 3 + 1, "the kernel saw the host's write, and the host the kernel's");
  }
}

}  // namespace gimbal::conformance

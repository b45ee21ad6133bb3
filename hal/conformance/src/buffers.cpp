// Cases that need buffers, copies and fills, but no kernel.
#include <algorithm>

#include "words.hpp"

namespace gimbal::conformance {

CONFORMANCE(buffers, start_as_zero) {
  for (const bool mapped : {false, true}) {
    // Memory that was just given back is the likeliest to come round again.
    t.device.destroy(t.device.create_buffer<std::uint32_t>({.data = random_words(1001, 1), .mapped = mapped}));
    t.device.wait();
    const auto buffer = t.own(t.device.create_buffer<std::uint32_t>({.count = 1001, .mapped = mapped}));
    t.expect_equal(t.device.read(buffer), Words(1001, 0));
  }
}

CONFORMANCE(buffers, round_trip) {
  for (const std::size_t count : {0, 1, 3, 257, 7'000'003}) {
    const Words words = random_words(count, 2);
    const auto buffer = t.buffer(words);
    t.expect(t.device.count(buffer) == count, "the count is as created");
    t.expect_equal(t.device.read(buffer), words);
  }
}

CONFORMANCE(buffers, any_byte_offset) {
  std::vector<std::uint8_t> expected{1, 2, 3, 4, 5};
  const auto bytes = t.own(t.device.create_buffer<std::uint8_t>({.count = 11, .data = expected}));
  t.device.write(bytes.view(6), std::vector<std::uint8_t>{7, 8, 9});
  hal::Commands commands = t.device.record();
  commands.copy(bytes.view(1, 2), bytes.view(9, 2));
  t.device.submit(commands);
  t.expect_equal(t.device.read(bytes), {1, 2, 3, 4, 5, 0, 7, 8, 9, 2, 3});
  t.expect_equal(t.device.read(bytes.view(3).view(1, 3)), {5, 0, 7});
}

CONFORMANCE(buffers, fill_and_copy_run_in_order) {
  const auto a = t.buffer<std::uint32_t>(6);
  const auto b = t.buffer<std::uint32_t>(6);
  hal::Commands commands = t.device.record();
  commands.fill(a, 0x01020304);
  commands.fill(a.view(1, 3), 7);
  commands.copy(a, b);
  commands.fill(a.view(3), 9);
  commands.copy(a.view(4, 1), b.view(0, 1));
  t.device.submit(commands);
  t.expect_equal(t.device.read(a), {0x01020304, 7, 7, 9, 9, 9});
  t.expect_equal(t.device.read(b), {9, 7, 7, 7, 0x01020304, 0x01020304});
}

CONFORMANCE(buffers, writes_keep_their_place_among_submissions) {
  constexpr std::uint32_t rounds = 50;  // More than the queue holds.
  const auto source = t.buffer<std::uint32_t>(1);
  const auto history = t.buffer<std::uint32_t>(rounds);
  Words expected;
  hal::Commands commands = t.device.record();
  for (std::uint32_t round = 0; round < rounds; ++round) {
    t.device.write(source, std::array{expected.emplace_back(round * round + 1)});
    commands.clear();
    commands.copy(source, history.view(round, 1));
    t.device.submit(commands);
  }
  t.expect_equal(t.device.read(history), expected);
}

CONFORMANCE(buffers, mapped_memory_streams_both_ways) {
  const auto upload = t.own(t.device.create_buffer<std::uint32_t>({.count = 999, .mapped = true}));
  const auto download = t.own(t.device.create_buffer<std::uint32_t>({.count = 999, .mapped = true}));
  const auto middle = t.buffer<std::uint32_t>(999);
  hal::Commands commands = t.device.record();
  commands.copy(upload, middle);
  commands.copy(middle, download);
  for (std::uint32_t round = 0; round < 4; ++round) {
    const Words words = random_words(999, round);
    std::ranges::copy(words, t.device.map(upload).begin());
    t.device.submit(commands);
    const auto result = t.device.map(download);
    t.expect_equal(Words(result.begin(), result.end()), words);
  }
}

CONFORMANCE(buffers, thousands_coexist_and_are_counted) {
  const std::uint64_t before = t.device.allocated_bytes();
  std::vector<hal::Owned<hal::Buffer<std::uint32_t>>> buffers;
  buffers.reserve(5000);
  for (std::uint32_t i = 0; i < 5000; ++i) buffers.push_back(t.buffer(Words{i}));
  t.expect(t.device.allocated_bytes() == before + 20000, "each buffer's bytes are counted");
  for (const std::uint32_t i : {0, 2500, 4999}) t.expect_equal(t.device.read(buffers[i]), {i});
  buffers.clear();
  t.expect(t.device.allocated_bytes() == before, "destroyed buffers are not counted");
}

CONFORMANCE(buffers, devices_coexist) {
  const auto mine = t.buffer(Words{1, 2});
  {
    const hal::Device other = t.open();
    const auto theirs = other.own(other.create_buffer<std::uint32_t>({.data = Words{3, 4}}));
    t.expect_equal(t.device.read(mine), {1, 2});
    t.expect_equal(other.read(theirs), {3, 4});
  }
  t.expect_equal(t.device.read(mine), {1, 2});
}

}  // namespace gimbal::conformance

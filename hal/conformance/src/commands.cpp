// Order, replay, lifetimes and timers.
#include <chrono>

#include "words.hpp"

namespace gimbal::conformance {

CONFORMANCE(commands, a_long_chain_runs_in_order) {
  const auto x = t.buffer<std::uint32_t>(300);
  hal::Commands commands = t.device.record();
  for (std::uint32_t link = 0; link < 600; ++link) commands.dispatch(basics::scramble, 300, x, link);
  std::uint32_t expected = 0;
  for (int run = 0; run < 3; ++run) {
    t.device.submit(commands);
    for (std::uint32_t link = 0; link < 600; ++link) expected = expected * 3 + link;
  }
  t.expect_equal(t.device.read(x), Words(300, expected));
}

CONFORMANCE(commands, branches_join) {
  constexpr std::uint32_t count = 100'000;
  const auto source = t.buffer<std::uint32_t>(count);
  const auto left = t.buffer<std::uint32_t>(count);
  const auto right = t.buffer<std::uint32_t>(count);
  const auto joined = t.buffer<std::uint32_t>(count);
  hal::Commands commands = t.device.record();
  commands.dispatch(basics::iota, count, source, 1U);
  commands.dispatch(basics::combine, count, source, source, left, 0U);
  commands.copy(source, right);
  commands.fill(source, 0);  // Must wait for both readers.
  commands.dispatch(basics::combine, count, left, right, joined, 2U);
  Words expected(count);
  for (std::uint32_t i = 0; i < count; ++i) expected[i] = 31 * (i + 1) + 2;
  for (int run = 0; run < 3; ++run) {
    t.device.submit(commands);
    t.expect_equal(t.device.read(joined), expected);
  }
}

CONFORMANCE(commands, values_are_captured_at_each_submit) {
  const auto x = t.buffer<std::uint32_t>(1);
  hal::Value<std::uint32_t> salt;
  std::uint32_t fixed = 5;
  hal::Commands commands = t.device.record();
  commands.dispatch(basics::scramble, 1, x, salt);
  commands.dispatch(basics::scramble, 1, x, fixed);
  commands.dispatch(basics::scramble, 1, x, salt);
  std::uint32_t expected = 0;
  for (std::uint32_t run = 0; run < 100; ++run) {
    salt.set(run / 2 * 7);
    ++fixed;
    t.device.submit(commands);
    for (const std::uint32_t used : {salt.get(), 5U, salt.get()}) expected = expected * 3 + used;
  }
  salt.set(0);
  t.expect_equal(t.device.read(x), {expected});
}

CONFORMANCE(commands, a_count_comes_from_a_buffer) {
  const auto x = t.buffer<std::uint32_t>(4);
  const auto count = t.buffer<std::uint32_t>(1);
  hal::Value<std::uint32_t> value;
  hal::Commands commands = t.device.record();
  commands.dispatch(basics::guarded_fill, 4, x, count, value);
  for (const std::uint32_t n : {3, 2, 1, 0}) {
    t.device.write(count, std::array{n});
    value.set(10 + n);
    t.device.submit(commands);
  }
  t.expect_equal(t.device.read(x), {11, 12, 13, 0});
}

CONFORMANCE(commands, a_recording_changes_while_in_flight) {
  const auto x = t.buffer<std::uint32_t>(1);
  hal::Commands commands = t.device.record();
  const auto thrice = [&] {
    for (int run = 0; run < 3; ++run) t.device.submit(commands);
  };
  thrice();
  commands.dispatch(basics::increment, 1, x);
  thrice();
  commands.dispatch(basics::increment, 1, x);
  thrice();
  commands.clear();
  commands.dispatch(basics::scramble, 1, x, 0U);
  thrice();
  commands = t.device.record();
  t.expect_equal(t.device.read(x), {9 * 27});
}

CONFORMANCE(commands, destroying_what_is_in_flight_is_safe) {
  constexpr std::uint32_t count = 200'000;
  const auto result = t.buffer<std::uint32_t>(count);
  for (std::uint32_t round = 0; round < 4; ++round) {
    const auto doomed = t.device.create_buffer<std::uint32_t>({.data = Words(count, round)});
    hal::Commands commands = t.device.record();
    const auto scratch = commands.scratch<std::uint32_t>(count);
    commands.dispatch(basics::increment, count, scratch);
    commands.dispatch(basics::combine, count, doomed, scratch, result, 0U);
    t.device.submit(commands);
    t.device.destroy(doomed);
    commands.clear();
    const auto successor = t.buffer(Words(count, 99));
    t.expect_equal(t.device.read(result), Words(count, 5 * round + 1));
  }
}

CONFORMANCE(commands, tickets_finish_in_order) {
  const auto x = t.buffer<std::uint32_t>(1000);
  hal::Commands commands = t.device.record();
  commands.dispatch(basics::spin, 1000, x, 1000U);
  const hal::Ticket first = t.device.submit(commands);
  const hal::Ticket second = t.device.submit(commands);
  t.expect(first < second, "tickets grow");
  t.device.wait(second);
  t.expect(t.device.finished(first) && t.device.finished(second), "both have finished");
  // Polling alone must get there too.
  const hal::Ticket third = t.device.submit(commands);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!t.device.finished(third)) t.expect(std::chrono::steady_clock::now() < deadline, "polling sees the end");
}

CONFORMANCE(commands, timers_nest_and_replay) {
  if (!t.device.info().capabilities.timers) t.skip("the device has no timers");
  const auto x = t.buffer<std::uint32_t>(4096);
  const auto outer = t.own(t.device.create_timer("outer"));
  const auto inner = t.own(t.device.create_timer("inner"));
  hal::Commands commands = t.device.record();
  commands.start(outer);
  commands.dispatch(basics::spin, 4096, x, 2000U);
  commands.start(inner);
  commands.dispatch(basics::spin, 4096, x, 2000U);
  commands.stop(inner);
  commands.stop(outer);
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    t.device.submit(commands);
    const double part = t.device.seconds(inner);
    const double whole = t.device.seconds(outer);
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    t.expect(part > 0 && part <= whole, "the inner span is positive and lies within the outer");
    t.expect(whole <= wall.count() * 1.01, "the outer span lies within the host's wait");
  }
}

}  // namespace gimbal::conformance

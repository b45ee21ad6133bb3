// Misuse gives an error that names the cause, and the device stays usable.
#include "words.hpp"

namespace gimbal::conformance {
namespace {

void expect_still_usable(const Context& t) {
  const auto x = t.buffer(Words{1, 2});
  t.dispatch(basics::increment, 2, x);
  t.expect_equal(t.device.read(x), {2, 3});
}

}  // namespace

CONFORMANCE(errors, stale_handle) {
  const auto old = t.device.create_buffer<std::uint32_t>({.count = 4, .label = "old"});
  t.dispatch(basics::increment, 4, old);
  t.device.destroy(old);
  t.expect_error(ErrorCode::invalid_handle, "buffer 'old' was destroyed", [&] { t.device.read(old); });
  t.device.wait();

  // The slot, and probably the API's own name, now belong to another buffer.
  const auto successor = t.buffer<std::uint32_t>(4);
  t.expect_error(ErrorCode::invalid_handle, "stale", [&] { t.dispatch(basics::increment, 4, old); });
  t.expect_error(ErrorCode::invalid_handle, "stale", [&] { t.device.destroy(old); });
  t.dispatch(basics::increment, 4, successor);
  t.expect_equal(t.device.read(successor), Words(4, 1));
}

CONFORMANCE(errors, null_and_foreign_handles) {
  const hal::Device other = t.open();
  const auto foreign = other.own(other.create_buffer<std::uint32_t>({.count = 1}));
  hal::Commands foreign_commands = other.record();
  t.expect_error(ErrorCode::invalid_handle, "null", [&] { t.device.read(hal::Buffer<int>{}); });
  t.expect_error(ErrorCode::invalid_handle, "another device", [&] { t.dispatch(basics::increment, 1, foreign); });
  t.expect_error(ErrorCode::invalid_handle, "another device", [&] { t.device.submit(foreign_commands); });
  const auto mine = t.buffer<int>(1, "mine");
  t.expect_error(ErrorCode::invalid_handle, "buffer 'mine' was passed where a timer is needed",
                 [&] { t.device.seconds({mine.bits}); });
  expect_still_usable(t);
}

CONFORMANCE(errors, replay_of_a_destroyed_buffer) {
  const auto x = t.device.create_buffer<std::uint32_t>({.count = 1, .label = "gone"});
  hal::Commands commands = t.device.record();
  commands.dispatch(basics::increment, 1, x);
  for (int run = 0; run < 3; ++run) t.device.submit(commands);
  t.device.destroy(x);
  t.expect_error(ErrorCode::invalid_handle, "buffer 'gone'", [&] { t.device.submit(commands); });
  const auto successor = t.buffer<std::uint32_t>(1);
  t.expect_error(ErrorCode::invalid_handle, "destroyed", [&] { t.device.submit(commands); });
  t.expect_equal(t.device.read(successor), {0});
}

CONFORMANCE(errors, view_out_of_range) {
  const auto x = t.buffer<std::uint32_t>(10, "ten");
  const auto refused = [&](std::string_view words, const std::function<void()>& action) {
    t.expect_error(ErrorCode::out_of_range, words, action);
  };
  refused("buffer 'ten' has 40 bytes", [&] { t.device.read(x.view(8, 3)); });
  refused("buffer 'ten' has 40 bytes", [&] { t.device.read(x.view(11)); });
  refused("buffer 'ten' has 40 bytes", [&] { t.device.read(x.view(hal::rest - 1, 3)); });
  refused("buffer 'ten' has 40 bytes", [&] { t.device.read(x.view(0, (1ULL << 62) + 1)); });
  refused("parent view has 4", [&] { t.device.read(x.view(2, 4).view(3, 2)); });
  refused("cannot write 44 bytes", [&] { t.device.write(x, Words(11)); });
  refused("kernel 'increment', argument 'x': 11 items", [&] { t.dispatch(basics::increment, 11, x); });
  t.expect_equal(t.device.read(x), Words(10, 0));
}

CONFORMANCE(errors, overlap_and_misalignment) {
  const auto x = t.buffer<std::uint32_t>(12, "twelve");
  hal::Commands commands = t.device.record();
  const auto refused = [&](std::string_view words, const std::function<void()>& action) {
    t.expect_error(ErrorCode::invalid_argument, words, action);
  };
  refused("'b' and 'c' overlap in buffer 'twelve'",
          [&] { commands.dispatch(basics::combine, 3, x.view(0, 3), x.view(3, 3), x.view(5, 3), 1U); });
  refused("overlap", [&] { commands.copy(x.view(0, 4), x.view(3, 4)); });
  refused("one size", [&] { commands.copy(x.view(0, 4), x.view(4, 5)); });
  refused("multiples of 4", [&] { commands.fill(x.view().as<char>().view(1, 4), 1); });
  refused("12-byte elements", [&] { commands.dispatch(basics::rotate_triples, 1, x.view(1).as<basics::Triple>()); });
  refused("BufferDesc::mapped", [&] { t.device.map(x); });
  // Nothing of the refused commands was recorded.
  commands.dispatch(basics::increment, 12, x);
  t.device.submit(commands);
  t.expect_equal(t.device.read(x), Words(12, 1));
}

CONFORMANCE(errors, timer_misuse) {
  if (!t.device.info().capabilities.timers) t.skip("the device has no timers");
  const auto timer = t.own(t.device.create_timer("clock"));
  hal::Commands commands = t.device.record();
  t.expect_error(ErrorCode::invalid_argument, "timer 'clock' has not run", [&] { t.device.seconds(timer); });
  t.expect_error(ErrorCode::invalid_argument, "start it first", [&] { commands.stop(timer); });
  commands.start(timer);
  t.expect_error(ErrorCode::invalid_argument, "already started", [&] { commands.start(timer); });
  t.expect_error(ErrorCode::invalid_argument, "never stopped", [&] { t.device.submit(commands); });
  commands.stop(timer);
  t.device.submit(commands);
  t.expect(t.device.seconds(timer) >= 0, "an empty span is not negative");
}

CONFORMANCE(errors, allocation_that_cannot_be_met) {
  for (const std::uint64_t count : {std::uint64_t{1} << 44, hal::rest}) {
    try {
      t.buffer<float4>(count, "vast");
      t.fail("the allocation succeeded");
    } catch (const Error& error) {
      t.expect(error.code() == ErrorCode::out_of_memory || error.code() == ErrorCode::limit_exceeded, error.what());
      t.expect(std::string_view(error.what()).find("'vast'") != std::string_view::npos, "the message names the buffer");
    }
  }
  expect_still_usable(t);
}

CONFORMANCE(errors, a_64_kb_label_stays_text) {
  std::string label;
  while (label.size() < 65536) label += "%s%n{}{0} \"\xE2\x9D\xA4\n";
  const auto x = t.buffer(Words{1}, label);
  t.expect_error(ErrorCode::out_of_range, label, [&] { t.device.read(x.view(2)); });
  t.dispatch(basics::increment, 1, x);
  t.expect_equal(t.device.read(x), {2});
}

}  // namespace gimbal::conformance

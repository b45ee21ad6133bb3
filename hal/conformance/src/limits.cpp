// What a device says of its limits is true, and going past one is refused by name.
#include "words.hpp"

namespace gimbal::conformance {
namespace {

void expect_values_around(const Context& t, hal::Buffer<std::uint32_t> x, std::uint64_t byte) {
  const std::uint64_t middle = byte / 4;
  t.device.write(x.view(middle - 3), Words{1, 2, 3, 4, 5, 6});
  t.dispatch(basics::scramble, 4, x.view(middle - 2, 4), 1U);
  t.dispatch(basics::iota, 2, x.view(middle + 3, 2), 50U);
  t.expect_equal(t.device.read(x.view(middle - 4, 10)), {0, 1, 7, 10, 13, 16, 6, 50, 51, 0});
  t.expect_equal(t.device.read(x.view(0, 8)), Words(8, 0), "an offset wrapped round, as element");

  // One view that spans the boundary, indexed from its far start.
  const auto index = static_cast<std::uint32_t>(middle + 1);
  const auto poke = [&] { t.dispatch(basics::poke, 1, x.view(0, middle + 256), index, 77U); };
  if (byte + 1024 > t.device.info().limits.view_bytes) {
    t.expect_error(ErrorCode::limit_exceeded, "limits.view_bytes", poke);
    return;
  }
  poke();
  t.expect_equal(t.device.read(x.view(middle, 3)), {13, 77, 6});
}

}  // namespace

CONFORMANCE(limits, the_floor_is_met) {
  const hal::Limits& limits = t.device.info().limits;
  const hal::Limits floor;
  t.expect(limits.lanes >= floor.lanes && limits.views >= floor.views, "there are 256 lanes and 8 views");
  t.expect(limits.shared_bytes >= floor.shared_bytes, "there are 16 KiB of shared memory");
  t.expect(limits.argument_bytes >= floor.argument_bytes, "there are 128 bytes of arguments");
  t.expect(limits.groups >= floor.groups && limits.view_bytes >= floor.view_bytes,
           "there are 65,535 groups and 128 MiB");
}

CONFORMANCE(limits, both_sides_of_bytes_2_to_the_31_and_32) {
  hal::Owned<hal::Buffer<std::uint32_t>> x;  // One serves both, since zeroing gigabytes takes a processor seconds.
  for (const std::uint64_t byte : {std::uint64_t{1} << 32, std::uint64_t{1} << 31}) {
    const auto create = [&] { x = t.buffer<std::uint32_t>(byte / 4 + 256); };
    if (byte + 1024 > t.device.info().limits.buffer_bytes) {
      t.expect_error(ErrorCode::limit_exceeded, "limits.buffer_bytes", create);
      t.note(fmt::format("refused at byte {}", byte));
      continue;
    }
    try {
      if (!x) create();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory) throw;
      t.skip(error.what());
    }
    expect_values_around(t, x, byte);
  }
}

CONFORMANCE(limits, a_forced_buffer_limit_holds) {
  const hal::Device small = t.open({.buffer_limit = 4096});
  t.expect(small.info().limits.view_bytes == 4096, "views are limited with buffers");
  t.expect(small.count(small.create_buffer<float>({.count = 1024})) == 1024, "the limit itself is allowed");
  t.expect_error(ErrorCode::limit_exceeded, "4096", [&] { small.create_buffer<float>({.count = 1025}); });
}

CONFORMANCE(limits, a_dispatch_past_32_bits_is_refused) {
  const auto x = t.buffer<std::uint32_t>(1);
  const auto count = t.buffer<std::uint32_t>(1);
  t.expect_error(ErrorCode::limit_exceeded, "over the limit",
                 [&] { t.dispatch(basics::guarded_fill, std::uint64_t{1} << 32, x, count, 1U); });
}

CONFORMANCE(limits, loops_run_as_far_as_reported) {
  const auto turns =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(t.device.info().limits.loop_iterations, 200'000));
  const auto x = t.buffer(Words{1});
  t.dispatch(basics::spin, 1, x, turns - 1);
  std::uint32_t expected = 1;
  for (std::uint32_t turn = 1; turn < turns; ++turn) expected = (expected ^ (expected >> 7)) * 1664525U + 1013904223U;
  t.expect_equal(t.device.read(x), {expected});
}

}  // namespace gimbal::conformance

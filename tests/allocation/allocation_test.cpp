#include "accumulate.kernel.hpp"
#include "counter.hpp"
#include "support.hpp"

namespace gimbal {
namespace {

class Allocation : public test::OnDevice {
protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!device) return;
    device = hal::Device::open({.backend = GetParam()});  // The API's own validation allocates.
    sums = device.create_buffer<std::uint32_t>({.count = count});
    copy = device.create_buffer<std::uint32_t>({.count = count});
    timer = device.info().capabilities.timers ? device.create_timer() : hal::Timer{};
  }

  void record(hal::Commands& commands) const {
    if (timer) commands.start(timer);
    commands.fill(copy);
    commands.dispatch(kernels::accumulate, count, sums, amount);
    commands.dispatch(kernels::accumulate, count, sums, 1U);
    commands.copy(sums, copy);
    if (timer) commands.stop(timer);
  }

  /// Runs `frame` until every ring has gone round, and counts what as many frames again allocate.
  template <class Frame> std::size_t steady_allocations(Frame frame) {
    std::size_t before = 0;
    for (std::uint32_t i = 0; i < frames; ++i) {
      if (i == frames / 2) {
        device.wait();
        before = allocations();
      }
      amount.set(i);
      frame();
    }
    device.wait();
    const std::size_t made = allocations() - before;
    EXPECT_EQ(device.read(copy), std::vector(count, frames * (frames + 1) / 2));
    EXPECT_GT(allocations(), before + made) << "the count does not see allocations";
    return made;
  }

  static constexpr std::size_t count = 1000;
  static constexpr std::uint32_t frames = 100;
  hal::Buffer<std::uint32_t> sums;
  hal::Buffer<std::uint32_t> copy;
  hal::Timer timer;
  hal::Value<std::uint32_t> amount;
};

TEST_P(Allocation, AReplayMakesNone) {
  hal::Commands commands = device.record();
  record(commands);
  EXPECT_EQ(steady_allocations([&] { device.submit(commands); }), 0U);
}

TEST_P(Allocation, RecordingAgainMakesNone) {
  hal::Commands commands = device.record();
  const auto frame = [&] {
    commands.clear();
    record(commands);
    device.submit(commands);
  };
  EXPECT_EQ(steady_allocations(frame), 0U);
}

GIMBAL_ON_COMPUTE_BACKENDS(Allocation);

class Exhaustion : public test::OnDevice {};

// Neither device sees what the other holds, so the refusal has to come from the driver.
TEST_P(Exhaustion, FailsAtCreationAndLeavesTheDeviceUsable) {
  if (device.info().kind != hal::DeviceKind::discrete_gpu) GTEST_SKIP() << "the device's memory is the host's";
  const std::uint64_t fifth = std::min(device.info().memory_bytes / 5, device.info().limits.buffer_bytes) / 16 * 16;
  const hal::Device other = open();
  std::vector<hal::Owned<hal::Buffer<std::byte>>> held;
  const auto take = [&](const hal::Device& from, std::uint64_t bytes) {
    for (std::uint64_t taken = 0; taken < bytes; taken += fifth)
      held.push_back(from.own(from.create_buffer<std::byte>({.count = fifth, .label = "ballast"})));
    from.wait();
  };
  take(other, 3 * fifth);
  EXPECT_TRUE(test::fails_with(ErrorCode::out_of_memory, "ballast", [&] { take(device, 3 * fifth); }));
  held.clear();
  take(device, 3 * fifth);
  hal::Commands commands = device.record();
  commands.fill(held[0], 0x07070707);
  commands.copy(held[0], held[1]);
  device.submit(commands);
  EXPECT_EQ(device.read(held[1].view(fifth - 4)), std::vector(4, std::byte{7}));
}

// The graphics APIs may spill into the host's memory instead.
INSTANTIATE_TEST_SUITE_P(, Exhaustion, testing::Values("cuda", "opencl"), test::parameter_name);

}  // namespace
}  // namespace gimbal

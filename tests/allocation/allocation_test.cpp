#include "accumulate.kernel.hpp"
#include "allocations.hpp"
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
        before = test::allocations();
      }
      amount.set(i);
      frame();
    }
    device.wait();
    const std::size_t made = test::allocations() - before;
    EXPECT_EQ(device.read(copy), std::vector(count, frames * (frames + 1) / 2));
    EXPECT_GT(test::allocations(), before + made) << "the count does not see allocations";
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

}  // namespace
}  // namespace gimbal

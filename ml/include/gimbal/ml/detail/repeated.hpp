#pragma once

#include <gimbal/hal/device.hpp>

namespace gimbal::ml::detail {

/// One training step, to be replayed any number of times.
class Repeated {
public:
  Repeated(const hal::Device& device, const std::function<void(hal::Commands&)>& record)
      : once_(device.record()), often_(device.record()) {
    record(once_);
    for (std::uint32_t i = 0; i < times_in_often; ++i) record(often_);
  }

  /// Waits only when the device's queue is full.
  void submit(std::uint64_t times) {
    const hal::Device device = once_.device();
    for (; times >= times_in_often; times -= times_in_often) device.submit(often_);
    for (; times > 0; --times) device.submit(once_);
  }

private:
  // A submit costs a GPU about as much as a small layer does, so several steps share one.
  static constexpr std::uint32_t times_in_often = 8;

  hal::Commands once_;
  hal::Commands often_;
};

}  // namespace gimbal::ml::detail

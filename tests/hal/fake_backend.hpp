#pragma once

#include <gimbal/hal/backend.hpp>
#include <gimbal/hal/hal.hpp>

namespace gimbal::test {

/// The state of the back end "fake", which copies and fills but runs no kernel. Its work finishes only when it is
/// waited for, and it fails on demand.
struct Fake {
  struct Order {
    bool barrier;
    std::vector<std::uint32_t> after;
    bool operator==(const Order&) const = default;
  };

  int live_objects = 0;
  int calls = 0;              ///< Allocations and submissions so far.
  int fail_at = -1;           ///< The call that fails.
  bool stays_failed = false;  ///< Whether that failure is the loss of the device.
  std::uint64_t memory_left = hal::rest;
  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;
  int replays_made = 0;
  std::vector<Order> last_order;
  std::size_t last_patches = 0;

  /// Resets the state and opens a device.
  static hal::Device open();
};

extern Fake fake;

/// A kernel with no code, for recording.
hal::Kernel<hal::In<int>, hal::Out<int>, int> fake_kernel();

}  // namespace gimbal::test

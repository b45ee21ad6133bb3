#pragma once

#include <gimbal/hal/backend.hpp>
#include <gimbal/hal/hal.hpp>

namespace gimbal::test {

/// The state of the back end "fake", which has two adapters. It copies, fills and runs kernels, and takes passes but
/// draws nothing. Its work counts as finished only when it is waited for, and it fails on demand.
struct Fake {
  struct Order {
    bool barrier;
    std::vector<std::uint32_t> after;
    bool operator==(const Order&) const = default;
  };

  int live_objects = 0;
  int calls = 0;                     ///< Allocations, mappings and submissions so far.
  int fail_at = -1;                  ///< The call that fails.
  bool stays_failed = false;         ///< Whether that failure is the loss of the device that meets it.
  std::optional<ErrorCode> planted;  ///< Set once that call has failed.
  std::uint64_t memory_left = hal::rest;
  std::uint64_t submitted = 0;  ///< As `completed`, of the device that was last used.
  std::uint64_t completed = 0;
  int replays_made = 0;
  std::vector<Order> last_order;
  std::size_t last_patches = 0;

  /// Registers the back end, and resets the state.
  static void install();
  /// Installs, and opens a device.
  static hal::Device open(bool render = false);
};

extern Fake fake;

/// A kernel with no code, for recording.
hal::Kernel<hal::In<int>, hal::Out<int>, int> fake_kernel();

}  // namespace gimbal::test

#pragma once

#include <gimbal/hal/graphics.hpp>

#include <chrono>
#include <memory>

namespace gimbal::hal::backend {

/// Keeps a Wayland window to its display's rate. A driver that is asked to do that waits for the compositor to want a
/// frame, which for a hidden window it never does. So the driver is told not to wait, and this waits with a limit.
class WaylandPacer {
public:
  /// Null unless the window is on Wayland and asks for vsync.
  static std::unique_ptr<WaylandPacer> for_window(const SurfaceDesc& desc);
  WaylandPacer(const WaylandPacer&) = delete;
  WaylandPacer& operator=(const WaylandPacer&) = delete;
  ~WaylandPacer();

  /// Call it before each frame is presented. False means that the window is hidden, and the frame should be dropped.
  bool wait_for_turn();

private:
  using Clock = std::chrono::steady_clock;
  explicit WaylandPacer(const SurfaceDesc& desc);
  void read_events_until(Clock::time_point deadline);
  void ask_for_turn();

  void* display_;
  void* queue_;              ///< Ours alone, so that the program's own events wait for the program.
  void* surface_;            ///< The program's surface, with its answers sent to `queue_`.
  void* request_ = nullptr;  ///< The frame callback that has not been answered yet.
  Clock::time_point asked_at_;
};

}  // namespace gimbal::hal::backend

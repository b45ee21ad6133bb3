#pragma once

#include <gimbal/render/renderer.hpp>

#include <chrono>

namespace gimbal::render::detail {

/// Times the passes of one view on the host and on the device, and never waits for the device.
class PassTimers {
public:
  explicit PassTimers(hal::Device device) : device_(std::move(device)) {}

  void begin_frame();
  /// Host time since the last pass counts towards this one.
  template <class Record> void time(hal::Commands& commands, std::string_view name, Record record) {
    const hal::Timer timer = next_timer(name);
    if (timer) commands.start(timer);
    record();
    if (timer) commands.stop(timer);
    finish_pass(name);
  }
  /// Submits the frame and totals its times.
  void submit(hal::Commands& commands);

  Stats stats;

private:
  using Clock = std::chrono::steady_clock;
  struct NamedTimer {
    std::string name;
    hal::Owned<hal::Timer> timer;
  };
  /// The timers of one frame in flight.
  struct Round {
    std::vector<NamedTimer> timers;
    std::size_t submitted = 0;
    hal::Ticket ticket{};
  };
  hal::Timer next_timer(std::string_view name);
  void finish_pass(std::string_view name);
  double lap();

  hal::Device device_;
  std::array<Round, 3> rounds_;
  std::size_t round_ = 0;
  std::size_t passes_ = 0;
  Clock::time_point last_;
};

}  // namespace gimbal::render::detail

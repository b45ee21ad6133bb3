#pragma once

#include <thread>
#include <unordered_map>

#include "command_list.hpp"
#include "trace_log.hpp"

namespace gimbal::hal::detail {

using KernelNames = std::unordered_map<const backend::Kernel*, std::string>;

/// Puts a timer round each command or pass of one device's submissions, and turns the readings into spans.
///
/// A timer gives a length but no time of day. So a span starts where it could have at the earliest: at its submission,
/// or at the end of the span before it.
class DeviceTracer {
public:
  DeviceTracer(backend::Device& device, const KernelNames& names);
  DeviceTracer(const DeviceTracer&) = delete;
  DeviceTracer& operator=(const DeviceTracer&) = delete;
  ~DeviceTracer();

  void submit(const backend::CommandList& list, std::uint64_t ticket);
  /// Reads the timers of the submissions up to `completed`, which have finished.
  void harvest(std::uint64_t completed) noexcept;
  /// Waits for and harvests all that the calling thread's devices have submitted.
  static void drain_this_thread();

private:
  struct Timed {
    std::unique_ptr<backend::Timer> timer;
    std::string name;
    std::uint64_t ticket = 0;
    std::int64_t submitted_at = 0;
  };

  /// Appends the commands to `timed_list_`, between time stamps.
  void add_timed(std::span<const backend::Command> commands, std::string name, std::uint64_t ticket);
  std::string name_of(const backend::Command& command, const backend::CommandList& list) const;

  backend::Device& device_;
  const KernelNames& names_;
  const std::string title_;
  const Track track_{Track::Side::device, title_};
  const std::thread::id thread_ = std::this_thread::get_id();
  ListBuilder timed_list_;
  std::deque<Timed> pending_;
  std::vector<std::unique_ptr<backend::Timer>> idle_timers_;
  std::int64_t busy_until_ = 0;
};

}  // namespace gimbal::hal::detail

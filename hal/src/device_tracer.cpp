#include "device_tracer.hpp"

#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <mutex>

namespace gimbal::hal::detail {
namespace {

/// Bounds the timers in flight. The last span of a longer submission covers the rest of it.
constexpr std::size_t most_spans_in_submission = 1024;

struct LiveTracers {
  std::mutex mutex;
  std::vector<DeviceTracer*> all;
};

LiveTracers& live_tracers() {
  static auto* live = new LiveTracers;  // Never freed, since a device may close during exit.
  return *live;
}

template <class Kind> bool holds(const backend::Command& command) {
  return std::holds_alternative<Kind>(command.operation);
}

/// The commands at the front that make one span: a whole pass, or a single one.
std::size_t span_length(std::span<const backend::Command> commands) {
  if (!holds<backend::BeginPass>(commands.front())) return 1;
  return std::ranges::find_if(commands, holds<backend::EndPass>) - commands.begin() + 1;
}

}  // namespace

DeviceTracer::DeviceTracer(backend::Device& device, const KernelNames& names)
    : device_(device),
      names_(names),
      title_(fmt::format("{}:{} ({})", device.info.backend, device.info.index, device.info.name)) {
  const std::lock_guard lock(live_tracers().mutex);
  live_tracers().all.push_back(this);
}

DeviceTracer::~DeviceTracer() {
  const std::lock_guard lock(live_tracers().mutex);
  std::erase(live_tracers().all, this);
}

std::string DeviceTracer::name_of(const backend::Command& command, const backend::CommandList& list) const {
  if (const auto* dispatch = std::get_if<backend::Dispatch>(&command.operation)) return names_.at(dispatch->kernel);
  if (const auto* pass = std::get_if<backend::BeginPass>(&command.operation)) {
    if (pass->label.size == 0) return "pass";
    return {reinterpret_cast<const char*>(list.data.data()) + pass->label.offset, pass->label.size};
  }
  if (holds<backend::GenerateMipmaps>(command)) return "mipmaps";
  return holds<backend::Fill>(command) ? "fill" : "copy";
}

void DeviceTracer::add_timed(std::span<const backend::Command> commands, std::string name, std::uint64_t ticket) {
  if (idle_timers_.empty()) idle_timers_.push_back(device_.create_timer());
  backend::Timer* timer = idle_timers_.back().get();
  pending_.push_back({std::move(idle_timers_.back()), std::move(name), ticket});
  idle_timers_.pop_back();

  timed_list_.add_fence(backend::Timestamp{timer, false});
  for (const backend::Command& command : commands) {
    if (holds<backend::Draw>(command) || holds<backend::EndPass>(command))
      timed_list_.add_in_pass(command.operation);
    else
      timed_list_.add_fence(command.operation);
  }
  timed_list_.add_fence(backend::Timestamp{timer, true});
}

void DeviceTracer::submit(const backend::CommandList& list, std::uint64_t ticket) {
  if (holds<backend::Present>(list.commands.front())) return device_.submit(list, nullptr, {}, ticket);
  const std::size_t earlier = pending_.size();
  timed_list_.clear();
  try {
    for (std::span<const backend::Command> left = list.commands; !left.empty();) {
      const bool is_last = pending_.size() - earlier + 1 == most_spans_in_submission;
      const std::size_t length = is_last ? left.size() : span_length(left);
      if (is_last)
        add_timed(left, fmt::format("{} more commands", length), ticket);
      else if (holds<backend::Timestamp>(left.front()))
        timed_list_.add_fence(left.front().operation);
      else
        add_timed(left.first(length), name_of(left.front(), list), ticket);
      left = left.subspan(length);
    }
    const std::int64_t now = trace_clock();
    for (std::size_t i = earlier; i < pending_.size(); ++i) pending_[i].submitted_at = now;
    const backend::CommandList timed = timed_list_.list();
    device_.submit({timed.commands, list.views, timed.dependencies, list.data}, nullptr, {}, ticket);
  } catch (...) {
    pending_.resize(earlier);
    throw;
  }
}

void DeviceTracer::harvest(std::uint64_t completed) noexcept {
  for (; !pending_.empty() && pending_.front().ticket <= completed; pending_.pop_front()) {
    Timed& timed = pending_.front();
    try {
      const std::int64_t start = std::max(timed.submitted_at, busy_until_);
      busy_until_ = start + static_cast<std::int64_t>(std::max(device_.seconds(*timed.timer), 0.0) * 1e9);
      add_span(track_, timed.name, start, busy_until_);
      idle_timers_.push_back(std::move(timed.timer));
    } catch (const std::exception&) {
      // It costs a span. A lost device says so at its next call.
    }
  }
}

void DeviceTracer::drain_this_thread() {
  const std::lock_guard lock(live_tracers().mutex);
  for (DeviceTracer* tracer : live_tracers().all) {
    if (tracer->thread_ != std::this_thread::get_id() || tracer->pending_.empty()) continue;
    try {
      const std::uint64_t last = tracer->pending_.back().ticket;
      tracer->device_.wait(last);
      tracer->harvest(last);
    } catch (const Error&) {
      // What a lost device did before is still worth writing.
    }
  }
}

}  // namespace gimbal::hal::detail

// Recording of everything but dispatches and passes.
#include <gimbal/support/fail.hpp>

#include <algorithm>

#include "recording.hpp"

namespace gimbal::hal {

using namespace detail;

Commands::Commands(std::unique_ptr<Recording> recording) : recording_(std::move(recording)) {}
Commands::Commands(Commands&&) noexcept = default;
Commands& Commands::operator=(Commands&&) noexcept = default;
Commands::~Commands() = default;

Recording& Commands::recording() const {
  if (!recording_) fail(ErrorCode::invalid_handle, "these commands were moved from; get new ones from Device::record");
  return *recording_;
}

Device Commands::device() const { return Device(recording().core); }

void Commands::clear() { recording().clear(); }

std::uint64_t Commands::scratch_bytes(std::uint64_t size, std::string_view label) {
  return recording().scratch.emplace_back(device().create_bytes(size, {}, false, label));
}

void Commands::copy(ByteView from, ByteView to) {
  Recording& state = recording();
  state.require_no_pass("copy");
  const Extent source = state.core->resources().resolve(from);
  const Extent target = state.core->resources().resolve(to);
  if (source.size != target.size) {
    fail(ErrorCode::invalid_argument, "cannot copy {} bytes of {} to {} bytes of {}; pass views of one size",
         source.size, source.slot->name(), target.size, target.slot->name());
  }

  if (source.overlaps(target))
    fail(ErrorCode::invalid_argument, "the views of a copy overlap in {}; go through another buffer",
         source.slot->name());
  if (source.size == 0) return;
  state.edit().add(backend::Copy{source.range(), target.range()},
                   std::array{Touch{source, false}, Touch{target, true}});
  state.use(*source.slot, false);
  state.use(*target.slot, true);
}

void Commands::fill(ByteView view, std::uint32_t pattern) {
  Recording& state = recording();
  state.require_no_pass("fill");
  const Extent target = state.core->resources().resolve(view);
  if (target.offset % 4 != 0 || target.size % 4 != 0) {
    fail(ErrorCode::invalid_argument, "cannot fill {} bytes from byte {} of {}: both must be multiples of 4",
         target.size, target.offset, target.slot->name());
  }

  if (target.size == 0) return;
  state.edit().add(backend::Fill{target.range(), pattern}, std::array{Touch{target, true}});
  state.use(*target.slot, true);
}

void Commands::start(Timer timer) {
  Recording& state = recording();
  state.require_no_pass("start a timer");
  const auto resource = state.core->resources().get<TimerFacts>(timer.bits);
  if (std::ranges::find(state.timings, timer, &Recording::Timing::timer) != state.timings.end())
    fail(ErrorCode::invalid_argument, "{} was already started in this recording; use another timer", resource.name());
  state.edit().add_fence(backend::Timestamp{resource.object(), false});
  state.timings.push_back({timer});
  state.use(resource.slot, true);
}

void Commands::stop(Timer timer) {
  Recording& state = recording();
  state.require_no_pass("stop a timer");
  const auto resource = state.core->resources().get<TimerFacts>(timer.bits);
  const auto timing = std::ranges::find(state.timings, timer, &Recording::Timing::timer);
  if (timing == state.timings.end() || timing->stopped)
    fail(ErrorCode::invalid_argument, "{} is not running in this recording; start it first", resource.name());
  state.edit().add_fence(backend::Timestamp{resource.object(), true});
  timing->stopped = true;
}

}  // namespace gimbal::hal

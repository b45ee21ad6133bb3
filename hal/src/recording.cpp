#include "recording.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <cstring>

namespace gimbal::hal::detail {

void Recording::drop_replay() {
  core->retire(std::move(replay_), last_ticket_);
  submits_ = 0;
}

ListBuilder& Recording::edit() {
  drop_replay();
  return list_;
}

void Recording::use(Slot& slot, bool write) {
  if (slot.use_hint >= uses_.size() || uses_[slot.use_hint].bits != slot.bits) {
    slot.use_hint = uses_.size();
    uses_.push_back({&slot, slot.bits, write});
  }
  uses_[slot.use_hint].write |= write;
}

void Recording::follow(std::shared_ptr<const void> value, backend::Slice target) {
  followed_.push_back({std::move(value), {list_.size(), target}});
  patches_.reserve(followed_.capacity());
}

void Recording::require_no_pass(std::string_view action) const {
  if (pass) fail(ErrorCode::invalid_argument, "cannot {} inside a pass; call end_pass first", action);
}

void Recording::check_ready() {
  require_no_pass("submit");
  for (const Use& use : uses_) {
    if (use.slot->bits == use.bits && use.slot->object) continue;
    fail(ErrorCode::invalid_handle, "the recording names {}, which was destroyed; clear it and record again",
         use.slot->bits == use.bits ? use.slot->name() : "a resource");
  }

  for (const Timing& timing : timings) {
    if (timing.stopped) continue;
    fail(ErrorCode::invalid_argument, "{} is started but never stopped; call stop before submitting",
         core->resources().get<TimerFacts>(timing.timer.bits).name());
  }
}

void Recording::capture_values() {
  patches_.clear();
  for (const auto& [value, patch] : followed_) {
    if (std::memcmp(list_.data(patch.data), value.get(), patch.data.size) == 0) continue;
    std::memcpy(list_.data(patch.data), value.get(), patch.data.size);
    const auto whole_words = static_cast<std::uint32_t>(round_up(patch.data.size, 4));
    if (replay_) patches_.push_back({patch.command, {patch.data.offset, whole_words}});
  }
}

std::uint64_t Recording::submit() {
  const Trace::Span span("submit");
  check_ready();
  // A replay has no time stamps between its commands.
  if (tracing()) drop_replay();
  for (const Use& use : uses_) Core::wait_for_peer(*use.slot, use.write);
  capture_values();
  try {
    // What runs only once, such as a frame, never pays for a replay.
    if (submits_ == 1 && list_.size() != 0) replay_ = core->backend().create_replay(list_.list());
    last_ticket_ = core->submit(list_.list(), replay_.get(), patches_);
  } catch (...) {
    drop_replay();  // It may have missed its patches.
    throw;
  }

  ++submits_;
  for (const Use& use : uses_) {
    use.slot->last_use = last_ticket_;
    if (use.write) use.slot->last_write = last_ticket_;
  }
  return last_ticket_;
}

void Recording::clear() noexcept {
  edit().clear();
  for (const std::uint64_t bits : scratch)
    if (Slot* slot = core->resources().find(bits)) core->destroy(*slot);
  scratch.clear();
  uses_.clear();
  followed_.clear();
  timings.clear();
  pass.reset();
}

}  // namespace gimbal::hal::detail

// Submission, waiting and deferred destruction.
#include "core.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::hal::detail {

Core::Core(std::unique_ptr<backend::Device> backend, bool overrides, bool validate)
    : backend_(std::move(backend)), use_overrides_(overrides), validates_(validate) {
  retired_.reserve(64);
}

Core::~Core() {
  try {
    wait_on_backend(submitted_);
  } catch (const Error&) {
    // A lost device has no work left to wait for.
  }
}

std::string Core::name() const { return fmt::format("{} ({})", info().backend, info().name); }

std::uint64_t Core::enqueue(const backend::CommandList& list, backend::Replay* replay,
                            std::span<const backend::Patch> patches) {
  const std::uint64_t ticket = submitted_ + 1;
  if (ticket > backend::max_in_flight) wait_on_backend(ticket - backend::max_in_flight);
  if (tracing() && replay == nullptr && info().capabilities.timers) {
    if (!tracer_) tracer_.emplace(*backend_, kernel_names_);
    tracer_->submit(list, ticket);
  } else {
    backend_->submit(list, replay, patches, ticket);
  }
  return submitted_ = ticket;
}

void Core::wait_on_backend(std::uint64_t ticket) {
  if (ticket > completed_) {
    const Trace::Span span("wait");
    backend_->wait(ticket);
    completed_ = ticket;
  }
  if (tracer_) tracer_->harvest(completed_);
}

void Core::flush_transfers() {
  if (transfers_.size() == 0) return;
  enqueue(transfers_.list(), nullptr, {});
  transfers_.clear();
  chunk_used_ = 0;
}

std::uint64_t Core::submit(const backend::CommandList& list, backend::Replay* replay,
                           std::span<const backend::Patch> patches) {
  collect();
  flush_transfers();
  return list.commands.empty() ? submitted_ : enqueue(list, replay, patches);
}

bool Core::finished(std::uint64_t ticket) {
  if (ticket > completed_ && ticket <= submitted_) completed_ = std::max(completed_, backend_->completed());
  return ticket <= completed_;
}

void Core::wait(std::uint64_t ticket) {
  if (ticket > submitted_) flush_transfers();
  wait_on_backend(ticket);
  collect();
}

void Core::wait_for_all() {
  flush_transfers();
  wait(submitted_);
}

void Core::wait_for_peer(const Slot& slot, bool write) {
  const auto* buffer = std::get_if<BufferFacts>(&slot.facts);
  if (buffer == nullptr || buffer->peer_device == nullptr) return;
  if (const Slot* peer = buffer->peer_device->resources().find(buffer->peer))
    buffer->peer_device->wait(write ? peer->last_use : peer->last_write);
}

void Core::retire(std::unique_ptr<backend::Object> object, std::uint64_t ticket) {
  if (object && ticket > completed_) retired_.push_back({std::move(object), ticket});
}

void Core::collect() {
  if (retired_.empty()) return;
  finished(submitted_);
  std::erase_if(retired_, [&](const Retired& retired) { return retired.ticket <= completed_; });
}

void Core::destroy(Slot& slot) {
  const bool is_surface = std::holds_alternative<SurfaceFacts>(slot.facts);
  retire(resources_.remove(slot), slot.last_use);
  // The caller may close the window next, or give it to another device.
  if (is_surface) wait(slot.last_use);
}

std::unique_ptr<backend::Object> Core::allocate(const std::function<std::unique_ptr<backend::Object>()>& create,
                                                const std::function<std::string()>& what) {
  if (!retired_.empty()) flush_transfers();
  collect();
  for (;;) {
    try {
      return create();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory || retired_.empty())
        fail(error.code(), "cannot create {} on {}: {}", what(), name(), error.what());
    }
    wait_for_all();
  }
}

}  // namespace gimbal::hal::detail

#pragma once

#include "kernel.hpp"

namespace gimbal::hal::opencl {

struct Timer : backend::Timer {
  explicit Timer(const Context& context);
  double seconds() const;

  Held<cl_mem> word;  ///< A time stamp is a fill of this, since not every driver times a marker.
  Held<cl_event> start;
  Held<cl_event> stop;
};

/// OpenCL has no command buffer to keep. What a replay saves is setting the arguments.
struct Replay : backend::Replay {
  explicit Replay(const backend::CommandList& list);
  void patch(const backend::CommandList& list, std::span<const backend::Patch> patches) const;

  std::vector<Binding> bindings;  ///< One for each command; empty unless it is a dispatch.
};

/// Runs lists one after another. Only a list with a timer goes to a queue that profiles.
class Queue {
public:
  Queue(const Context& context, bool imports);
  void submit(const backend::CommandList& list, const Replay* replay, std::uint64_t ticket);
  std::uint64_t completed();
  void wait(std::uint64_t ticket);

private:
  void choose_queue(const backend::CommandList& list);
  void enqueue(const backend::CommandList& list, const backend::Dispatch& dispatch, const Binding* binding);
  void enqueue(const backend::Copy& copy);
  void enqueue(const backend::Fill& fill);
  void enqueue(const backend::Timestamp& stamp);
  cl_mem take(const backend::Range& range);
  cl_int release_imports();
  Held<cl_event>& end_of(std::uint64_t ticket) { return ends_[ticket % backend::max_in_flight]; }

  const Context& context_;
  Held<cl_command_queue> plain_queue_;
  Held<cl_command_queue> timed_queue_;
  cl_command_queue queue_;  ///< Whichever took the last list.
  decltype(&clEnqueueAcquireExternalMemObjectsKHR) acquire_ = nullptr;
  decltype(&clEnqueueReleaseExternalMemObjectsKHR) release_ = nullptr;
  std::vector<cl_mem> acquired_;
  std::array<Held<cl_event>, backend::max_in_flight> ends_;
  std::uint64_t submitted_ = 0;
  std::uint64_t completed_ = 0;
};

}  // namespace gimbal::hal::opencl

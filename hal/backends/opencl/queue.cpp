#include "queue.hpp"

#include "memory.hpp"

#include <algorithm>

namespace gimbal::hal::opencl {
namespace {

// NVIDIA's driver has hung on one fill of many gigabytes. Copies are split as a precaution.
constexpr std::uint64_t piece_bytes = 1U << 30;

backend::Range piece(const backend::Range& whole, std::uint64_t start) {
  return {whole.buffer, whole.offset + start, std::min(piece_bytes, whole.size - start)};
}

/// Work that fails once it runs leaves its context in an undefined state.
void check_work(cl_int status) {
  if (status >= 0) return;
  throw Error(ErrorCode::device_lost,
              "the submitted work failed with OpenCL error " + std::to_string(status) +
                  "; a kernel may have indexed outside a view, which the 'check' back end finds");
}

}  // namespace

Timer::Timer(const Context& context)
    : word(create("create a timer", {}, clCreateBuffer, context.handle.get(), CL_MEM_READ_WRITE, sizeof(cl_uint),
                  nullptr)) {}

double Timer::seconds() const {
  cl_ulong from = 0;
  cl_ulong to = 0;
  check(clGetEventProfilingInfo(start.get(), CL_PROFILING_COMMAND_END, sizeof from, &from, nullptr), "read a timer");
  check(clGetEventProfilingInfo(stop.get(), CL_PROFILING_COMMAND_START, sizeof to, &to, nullptr), "read a timer");
  return static_cast<double>(std::max(from, to) - from) * 1e-9;
}

Replay::Replay(const backend::CommandList& list) : bindings(list.commands.size()) {
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    const auto* dispatch = std::get_if<backend::Dispatch>(&list.commands[i].operation);
    if (!dispatch) continue;
    bindings[i] = Binding(*static_cast<const Kernel*>(dispatch->kernel));
    bindings[i].set_views(list, *dispatch);
    bindings[i].set_values(list, *dispatch);
  }
}

void Replay::patch(const backend::CommandList& list, std::span<const backend::Patch> patches) const {
  for (const backend::Patch& patch : patches)
    bindings[patch.command].set_values(list, std::get<backend::Dispatch>(list.commands[patch.command].operation));
}

Queue::Queue(const Context& context, bool imports)
    : context_(context), plain_queue_(context.create_queue()), queue_(plain_queue_.get()) {
  if (!imports) return;
  const auto load = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(context.platform, name));
  };
  load(acquire_, "clEnqueueAcquireExternalMemObjectsKHR");
  load(release_, "clEnqueueReleaseExternalMemObjectsKHR");
}

void Queue::submit(const backend::CommandList& list, const Replay* replay, std::uint64_t ticket) {
  choose_queue(list);
  try {
    for (std::size_t i = 0; i < list.commands.size(); ++i) {
      const auto& operation = list.commands[i].operation;
      if (const auto* dispatch = std::get_if<backend::Dispatch>(&operation))
        enqueue(list, *dispatch, replay ? &replay->bindings[i] : nullptr);
      if (const auto* copy = std::get_if<backend::Copy>(&operation))
        for (std::uint64_t done = 0; done < copy->to.size; done += piece_bytes)
          enqueue(backend::Copy{piece(copy->from, done), piece(copy->to, done)});
      if (const auto* fill = std::get_if<backend::Fill>(&operation))
        for (std::uint64_t done = 0; done < fill->range.size; done += piece_bytes)
          enqueue(backend::Fill{piece(fill->range, done), fill->pattern});
      if (const auto* stamp = std::get_if<backend::Timestamp>(&operation)) enqueue(*stamp);
    }
    check(release_imports(), "release a shared buffer");
    cl_event end = nullptr;
    check(clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &end), "submit work");
    end_of(ticket).reset(end);
    check(clFlush(queue_), "submit work");
  } catch (...) {
    release_imports();
    check_work(clFinish(queue_));  // No ticket covers what was enqueued before the failure.
    throw;
  }
  submitted_ = ticket;
}

void Queue::choose_queue(const backend::CommandList& list) {
  const bool timed = std::ranges::any_of(list.commands, [](const backend::Command& command) {
    return std::holds_alternative<backend::Timestamp>(command.operation);
  });

  if (timed && !timed_queue_) timed_queue_ = context_.create_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_command_queue next = (timed ? timed_queue_ : plain_queue_).get();
  if (next != queue_ && completed_ < submitted_) {
    cl_event last = end_of(submitted_).get();
    check(clEnqueueBarrierWithWaitList(next, 1, &last, nullptr), "submit work");
  }
  queue_ = next;
}

// Gets a buffer from the host or the other API, if either has it.
cl_mem Queue::take(const backend::Range& range) {
  Buffer& buffer = buffer_of(range);
  cl_mem memory = buffer.memory();
  buffer.unmap(queue_);
  if (buffer.imported() && acquire_ && release_ && std::ranges::count(acquired_, memory) == 0) {
    check(acquire_(queue_, 1, &memory, 0, nullptr, nullptr), "acquire a shared buffer");
    acquired_.push_back(memory);
  }
  return memory;
}

cl_int Queue::release_imports() {
  if (acquired_.empty()) return CL_SUCCESS;
  const cl_int status = release_(queue_, acquired_.size(), acquired_.data(), 0, nullptr, nullptr);
  acquired_.clear();
  return status;
}

void Queue::enqueue(const backend::CommandList& list, const backend::Dispatch& dispatch, const Binding* binding) {
  for (const backend::Range& range : list.views.subspan(dispatch.views.offset, dispatch.views.size)) take(range);
  if (binding)
    binding->enqueue(dispatch, queue_);
  else
    static_cast<Kernel*>(dispatch.kernel)->enqueue(list, dispatch, queue_);
}

// A buffer that the host has stays there, since handing it over would move all of it.
void Queue::enqueue(const backend::Copy& copy) {
  const auto& [from, to] = copy;
  std::byte* source = from.buffer != to.buffer ? buffer_of(from).host() : nullptr;
  std::byte* target = from.buffer != to.buffer ? buffer_of(to).host() : nullptr;
  cl_int status = CL_SUCCESS;
  if (source)
    status =
        clEnqueueWriteBuffer(queue_, take(to), CL_FALSE, to.offset, to.size, source + from.offset, 0, nullptr, nullptr);
  else if (target)
    status = clEnqueueReadBuffer(queue_, take(from), CL_FALSE, from.offset, to.size, target + to.offset, 0, nullptr,
                                 nullptr);
  else
    status = clEnqueueCopyBuffer(queue_, take(from), take(to), from.offset, to.offset, to.size, 0, nullptr, nullptr);
  check(status, "copy a buffer");
}

void Queue::enqueue(const backend::Fill& fill) {
  check(clEnqueueFillBuffer(queue_, take(fill.range), &fill.pattern, sizeof fill.pattern, fill.range.offset,
                            fill.range.size, 0, nullptr, nullptr),
        "fill a buffer");
}

void Queue::enqueue(const backend::Timestamp& stamp) {
  auto& timer = static_cast<Timer&>(*stamp.timer);
  const cl_uint zero = 0;
  cl_event event = nullptr;
  check(clEnqueueFillBuffer(queue_, timer.word.get(), &zero, sizeof zero, 0, sizeof zero, 0, nullptr, &event),
        "record a timer");
  (stamp.stop ? timer.stop : timer.start).reset(event);
}

std::uint64_t Queue::completed() {
  std::uint64_t done = completed_;
  for (; done < submitted_; ++done) {
    cl_int state = CL_QUEUED;
    check_work(
        clGetEventInfo(end_of(done + 1).get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr));
    check_work(state);
    if (state != CL_COMPLETE) break;
  }
  wait(done);  // It returns at once, but only a wait makes the writes visible.
  return completed_;
}

void Queue::wait(std::uint64_t ticket) {
  if (ticket <= completed_) return;
  cl_event end = end_of(ticket).get();
  check_work(clWaitForEvents(1, &end));
  completed_ = ticket;
}

}  // namespace gimbal::hal::opencl

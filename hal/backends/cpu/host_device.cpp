#include "host_device.hpp"

#include "processor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <new>

namespace gimbal::hal::backend {
namespace {

constexpr std::uint32_t max_host_views = 64;
constexpr std::align_val_t cache_line{64};

class HostBuffer : public Buffer {
public:
  HostBuffer(std::uint64_t size, std::uint64_t& total)
      : bytes(static_cast<std::byte*>(::operator new(size, cache_line, std::nothrow))), size_(size), total_(total) {
    mappable = true;
    total_ += size_;
  }
  ~HostBuffer() override {
    ::operator delete(bytes, cache_line);
    total_ -= size_;
  }

  std::byte* const bytes;

private:
  std::uint64_t size_;
  std::uint64_t& total_;
};

struct HostTimer : Timer {
  double start = 0;
  double stop = 0;
};

std::byte* start_of(const Range& range) { return static_cast<HostBuffer*>(range.buffer)->bytes + range.offset; }

/// Calls `work(offset, size)` on pieces of a range, with threads if there are enough pieces to pay for them.
template <class Work> void in_pieces(std::uint64_t size, const Work& work) {
  constexpr std::uint64_t piece = 256U << 10;
  const auto pieces = static_cast<std::int64_t>((size + piece - 1) / piece);
  if (pieces < 4) return work(0, size);
#ifdef _OPENMP
#pragma omp parallel for schedule(static)
#endif
  for (std::int64_t index = 0; index < pieces; ++index) work(index * piece, std::min(piece, size - index * piece));
}

void copy_bytes(const Copy& copy) {
  in_pieces(copy.from.size, [&](std::uint64_t offset, std::uint64_t size) {
    std::memcpy(start_of(copy.to) + offset, start_of(copy.from) + offset, size);
  });
}

void fill_words(const Fill& fill) {
  in_pieces(fill.range.size, [&](std::uint64_t offset, std::uint64_t size) {
    std::fill_n(reinterpret_cast<std::uint32_t*>(start_of(fill.range) + offset), size / 4, fill.pattern);
  });
}

}  // namespace

double host_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Adapter HostDevice::adapter() {
  Adapter adapter;
  adapter.name = processor_name();
  adapter.kind = DeviceKind::cpu;
  adapter.compute = true;
  return adapter;
}

HostDevice::HostDevice() {
  static_cast<Adapter&>(info) = adapter();
  info.compute_units = 1;
  info.memory_bytes = usable_memory();
  info.limits = {.lanes = 1024,
                 .views = max_host_views,
                 .shared_bytes = 256U << 10,
                 .argument_bytes = 4096,
                 .groups = ~std::uint32_t{0},
                 .buffer_bytes = info.memory_bytes,
                 .view_bytes = std::min(info.memory_bytes, std::uint64_t{4} << 31)};
  info.capabilities = {.doubles = true, .int64 = true, .timers = true, .native_handles = true};
}

std::unique_ptr<Buffer> HostDevice::create_buffer(std::uint64_t size, bool /*mapped*/, std::string_view label) {
  // A system that overcommits would grant too much, and kill the process when the memory is touched.
  constexpr std::uint64_t small = 16U << 20;
  const std::uint64_t unclaimed = info.memory_bytes - allocated_;
  if (size <= unclaimed && (size <= small || size <= available_memory())) {
    auto buffer = std::make_unique<HostBuffer>(size, allocated_);
    if (buffer->bytes != nullptr) return buffer;
  }
  throw Error(ErrorCode::out_of_memory, fmt::format("buffer '{}' needs {} bytes, but the host has {} to give", label,
                                                    size, std::min(unclaimed, available_memory())));
}

std::byte* HostDevice::map(Buffer& buffer) { return static_cast<HostBuffer&>(buffer).bytes; }

std::unique_ptr<Kernel> HostDevice::create_kernel(const KernelSource& source) {
  if (source.host.baseline == nullptr)
    throw Error(ErrorCode::unsupported, fmt::format("kernel '{}' has no code for the host", source.name));
  auto kernel = std::make_unique<HostKernel>();
  kernel->name = source.name;
  kernel->entries = source.host;
  kernel->per_item = source.lanes == 0;
  if (!kernel->per_item) kernel->lanes = source.lanes;
  for (const Parameter& parameter : source.parameters)
    if (parameter.access != Access::plain) kernel->element_sizes.push_back(parameter.size);
  return kernel;
}

void HostDevice::dispatch(const CommandList& list, const Dispatch& dispatch) {
  std::array<void*, max_host_views> views;
  for (std::uint32_t index = 0; index < dispatch.views.size; ++index) {
    const Range& range = list.views[dispatch.views.offset + index];
    views[index] = range.buffer != nullptr ? start_of(range) : nullptr;
  }
  if (dispatch.data.size == 0) return static_cast<const HostOverride&>(*dispatch.kernel).run(views.data());

  auto& kernel = static_cast<HostKernel&>(*dispatch.kernel);
  std::array<std::uint32_t, max_host_views> counts;
  for (std::uint32_t index = 0; index < dispatch.views.size; ++index) {
    const Range& range = list.views[dispatch.views.offset + index];
    counts[index] = static_cast<std::uint32_t>(range.size / kernel.element_sizes[index]);
  }

  const std::uint64_t scale = kernel.per_item ? kernel.lanes : 1;
  const std::uint64_t last =
      std::min<std::uint64_t>(dispatch.count, (std::uint64_t{dispatch.first_group} + dispatch.groups) * scale);
  run(kernel,
      {views.data(), counts.data(), list.data.data() + dispatch.data.offset,
       static_cast<std::uint32_t>(dispatch.first_group * scale), static_cast<std::uint32_t>(last), dispatch.count});
}

void HostDevice::submit(const CommandList& list, Replay* /*replay*/, std::span<const Patch> /*patches*/,
                        std::uint64_t ticket) {
  for (const Command& command : list.commands) {
    if (const auto* work = std::get_if<Dispatch>(&command.operation)) {
      dispatch(list, *work);
    } else if (const auto* copy = std::get_if<Copy>(&command.operation)) {
      copy_bytes(*copy);
    } else if (const auto* fill = std::get_if<Fill>(&command.operation)) {
      fill_words(*fill);
    } else if (const auto* stamp = std::get_if<Timestamp>(&command.operation)) {
      auto& timer = static_cast<HostTimer&>(*stamp->timer);
      (stamp->stop ? timer.stop : timer.start) = host_seconds();
    }
  }
  completed_ = ticket;
}

std::optional<std::uint64_t> HostDevice::native_handle(std::string_view type, Buffer* buffer, Texture* /*texture*/) {
  if (buffer == nullptr || type != "void*") return std::nullopt;
  return reinterpret_cast<std::uintptr_t>(map(*buffer));
}

std::unique_ptr<Timer> HostDevice::create_timer() { return std::make_unique<HostTimer>(); }

double HostDevice::seconds(Timer& timer) {
  const auto& own = static_cast<HostTimer&>(timer);
  return own.stop - own.start;
}

}  // namespace gimbal::hal::backend

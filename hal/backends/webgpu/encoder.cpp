// The part of the Encoder that submits and dispatches.
#include "encoder.hpp"

#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace gimbal::hal::backend::webgpu {
namespace {

constexpr std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << index; }

/// How to bind a dispatch's views within two of WebGPU's rules: all views of a written buffer must be bound to be
/// written, and no two of those may overlap. The hal's ranges can, since each starts on `Limits::view_alignment`.
struct Aliases {
  Aliases(const Kernel& kernel, std::span<const Range> views) : writable(kernel.writes) {
    const auto shares_with_writer = [&](std::size_t i) {
      for (std::size_t j = 0; j < views.size(); ++j)
        if (j != i && views[j].buffer == views[i].buffer && (kernel.writes & ~(copied | empty) & bit(j)) != 0)
          return true;
      return false;
    };

    // An empty view arrives as the hal's spare buffer, which is the only way that a written range can come twice.
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (views[i].size < kernel.element_bytes[i]) empty |= bit(i);
      for (std::size_t j = 0; j < views.size(); ++j) {
        const bool same =
            views[i].buffer == views[j].buffer && views[i].offset == views[j].offset && views[i].size == views[j].size;
        if (j != i && same && (kernel.writes & bit(i)) != 0) empty |= bit(i);
      }
    }

    for (std::size_t i = 0; i < views.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const Range &a = views[i], &b = views[j];
        const bool overlap = a.buffer == b.buffer && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
        if (overlap && ((copied | empty) & (bit(i) | bit(j))) == 0 && (shares_with_writer(i) || shares_with_writer(j)))
          copied |= bit(a.size < b.size ? i : j);
      }
    }

    for (std::size_t i = 0; i < views.size(); ++i)
      if (((kernel.writes | copied | empty) & bit(i)) == 0 && shares_with_writer(i))
        (kernel.has_variants() ? writable : copied) |= bit(i);
  }

  std::uint64_t writable;
  std::uint64_t copied = 0;  ///< The kernel gets a copy of each of these.
  std::uint64_t empty = 0;   ///< Any other memory will do for each of these.
};

}  // namespace

void Encoder::run(const CommandList& list) {
  gpu_.check();
  list_ = &list;
  const std::uint64_t needed = round_up(list.data.size(), data_alignment) + std::uint64_t{most_moves} * data_alignment;
  if (!data_ || data_->size < needed) data_.emplace(gpu_, std::bit_ceil(needed), false, "arguments");

  // The queue writes it after the earlier submissions have read theirs.
  if (!list.data.empty())
    wgpuQueueWriteBuffer(gpu_.queue.get(), data_->handle.get(), 0, list.data.data(), list.data.size());

  try {
    for (const Command& command : list.commands) std::visit([&](const auto& each) { encode(each); }, command.operation);
    flush();
  } catch (...) {
    compute_pass_ = {};
    render_pass_ = {};
    commands_ = {};
    written_.clear();
    resolves_.clear();
    stopped_.clear();
    throw;
  }
}

WGPUCommandEncoder Encoder::commands() {
  if (compute_pass_) wgpuComputePassEncoderEnd(std::exchange(compute_pass_, {}).get());
  if (!commands_) commands_ = own(wgpuDeviceCreateCommandEncoder(gpu_.device.get(), nullptr));
  bound_ = nullptr;
  return commands_.get();
}

void Encoder::flush() {
  for (Buffer* buffer : written_) buffer->record_return(commands());
  written_.clear();
  const auto finished = own(wgpuCommandEncoderFinish(commands(), nullptr));
  commands_ = {};
  gpu_.check();  // wgpu-native would end the program on a submission that it finds invalid.
  gpu_.submit(finished.get());

  for (Timer* timer : stopped_) timer->fetch();
  stopped_.clear();
  temporaries_.clear();
  moves_ = 0;
}

Range Encoder::scratch(std::size_t number, std::uint64_t size) {
  if (scratch_.size() <= number) scratch_.resize(number + 1);
  std::unique_ptr<Buffer>& buffer = scratch_[number];
  if (!buffer || buffer->size < size) {
    temporaries_.push_back(std::move(buffer));
    buffer = std::make_unique<Buffer>(gpu_, round_up(size, 65536), false, "scratch");
  }
  return {buffer.get(), 0, size};
}

void Encoder::will_read(const Range& range) {
  if (range.buffer != nullptr && range.buffer->mappable) buffer_of(range).send(range, false);
}

void Encoder::will_write(const Range& range, bool replaces) {
  if (!range.buffer->mappable) return;
  buffer_of(range).send(range, replaces);
  buffer_of(range).note_written(range);
  if (std::ranges::count(written_, range.buffer) == 0) written_.push_back(&buffer_of(range));
}

void Encoder::encode(const Dispatch& dispatch) {
  auto& kernel = static_cast<Kernel&>(*dispatch.kernel);
  const std::span<const Range> views = list_->views.subspan(dispatch.views.offset, dispatch.views.size);
  const Aliases aliases(kernel, views);
  views_.assign(views.begin(), views.end());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if ((kernel.writes & bit(i)) != 0)
      will_write(views[i], false);
    else
      will_read(views[i]);
    if ((aliases.empty & bit(i)) != 0) views_[i] = scratch(i, kernel.element_bytes[i]);
    if ((aliases.copied & bit(i)) != 0) copy_words(views[i], views_[i] = scratch(i, views[i].size));
  }

  launch(kernel, views_, aliases.writable, dispatch.data.offset, dispatch.groups);

  // What lies before a view's first element may be another view's, and so is not copied back.
  const std::byte* const skips =
      &list_->data[dispatch.data.offset] + kernel.data_bytes - round_up(4 * views.size(), 16);
  for (std::size_t i = 0; i < views.size(); ++i) {
    if ((aliases.copied & kernel.writes & bit(i)) == 0) continue;
    std::uint32_t skip = 0;
    std::memcpy(&skip, skips + 4 * i, sizeof skip);
    const std::uint64_t early = std::uint64_t{skip} * kernel.element_bytes[i];
    copy_words({views_[i].buffer, early, views[i].size - early},
               {views[i].buffer, views[i].offset + early, views[i].size - early});
  }
}

/// `data` is where in `data_` the kernel's own lies.
void Encoder::launch(Kernel& kernel, std::span<const Range> views, std::uint64_t writable, std::uint32_t data,
                     std::uint32_t groups) {
  const Program<WGPUComputePipeline>& program = kernel.variant(writable);
  std::uint32_t binding = 0;
  for (const Range& view : views) groups_.add(binding++, view);
  groups_.add(binding, {&*data_, 0, kernel.data_bytes});
  const WGPUBindGroup group = groups_.finish(program.layout);

  if (!compute_pass_) compute_pass_ = own(wgpuCommandEncoderBeginComputePass(commands(), nullptr));
  const WGPUComputePassEncoder pass = compute_pass_.get();
  if (std::exchange(bound_, &program) != &program) wgpuComputePassEncoderSetPipeline(pass, program.pipeline.get());
  wgpuComputePassEncoderSetBindGroup(pass, 0, group, 1, &data);
  wgpuComputePassEncoderDispatchWorkgroups(pass, groups, 1, 1);
}

void Encoder::encode(const Timestamp& timestamp) {
  auto& timer = static_cast<Timer&>(*timestamp.timer);
  timer.record(commands(), timestamp.stop);
  if (timestamp.stop) stopped_.push_back(&timer);
}

}  // namespace gimbal::hal::backend::webgpu

// The part of the Encoder that submits and dispatches.
#include "encoder.hpp"

#include "aliases.hpp"

#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace gimbal::hal::backend::webgpu {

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

    // Another view may be read through this one, up to its last word. Every buffer is padded for that.
    if ((kernel.quads & bit(i)) != 0) views_[i].size = round_up(views[i].size, 16);
    if ((aliases.unused & bit(i)) != 0) views_[i] = scratch(i, kernel.element_bytes[i]);
    if ((aliases.copied & bit(i)) != 0) {
      const Range original = std::exchange(views_[i], scratch(i, views_[i].size));
      copy_words(original, views_[i]);
    }
  }

  launch(kernel, views_, aliases.variant, dispatch.data.offset, dispatch.groups);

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
void Encoder::launch(Kernel& kernel, std::span<const Range> views, const wgsl::Variant& variant, std::uint32_t data,
                     std::uint32_t groups) {
  const Program<WGPUComputePipeline>& program = kernel.variant(variant);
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

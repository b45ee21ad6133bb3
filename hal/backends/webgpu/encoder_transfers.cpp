// The part of the Encoder that copies and fills. WebGPU copies whole words between two buffers, fills only with zeros,
// and spaces the rows of an image 256 bytes apart; a kernel does the rest.
#include "encoder.hpp"

#include <gimbal/support/rounding.hpp>

namespace gimbal::hal::backend::webgpu {
namespace {

constexpr std::uint64_t piece_bytes = 16U << 20;  // Within every device's limits on views and on groups.
constexpr std::uint64_t row_alignment = 256;

Range part_of(const Range& range, std::uint64_t done) {
  return {range.buffer, range.offset + done, std::min(range.size - done, piece_bytes)};
}

/// The range, widened to start on a multiple of `alignment` and to end on a word.
Range widened(const Range& range, std::uint64_t alignment) {
  const std::uint64_t start = range.offset / alignment * alignment;
  return {range.buffer, start, round_up(range.offset + range.size, 4) - start};
}

}  // namespace

void Encoder::copy_words(const Range& from, const Range& to) {
  wgpuCommandEncoderCopyBufferToBuffer(commands(), buffer_of(from).handle.get(), from.offset,
                                       buffer_of(to).handle.get(), to.offset, from.size);
}

/// `from` is a scratch buffer's, and `to` is at most one piece.
void Encoder::move_bytes(const Range& from, const Range& to, const Move& move) {
  struct Arguments {
    std::uint32_t first;
    std::uint32_t size;
    Move move;
  };
  if (!mover_) {
    const std::array<Parameter, 3> parameters{
        {{.access = Access::read, .size = 4}, {.access = Access::read_write, .size = 4}, {.size = sizeof(Arguments)}}};
    mover_.emplace(
        gpu_,
        KernelSource{
            .name = "move_bytes", .body = program_text("mover"), .parameters = parameters, .native_language = "wgsl"});
  }

  if (moves_ == most_moves) flush();
  will_write(to, true);
  const Range bound = widened(to, gpu_.info.limits.view_alignment);
  const Arguments arguments{static_cast<std::uint32_t>(to.offset - bound.offset), static_cast<std::uint32_t>(to.size),
                            move};
  const auto at = static_cast<std::uint32_t>(round_up(list_->data.size(), data_alignment) +
                                             std::uint64_t{moves_++} * data_alignment);
  wgpuQueueWriteBuffer(gpu_.queue.get(), data_->handle.get(), at, &arguments, sizeof arguments);

  const auto groups = static_cast<std::uint32_t>(divide_up(widened(to, 4).size / 4, mover_->lanes));
  launch(*mover_, std::array{from, bound}, {mover_->writes}, at, groups);
}

void Encoder::encode(const Copy& copy) {
  const bool in_words = (copy.from.offset | copy.to.offset | copy.from.size) % 4 == 0;

  // An upload that no command precedes goes straight to its place.
  const std::byte* const bytes = buffer_of(copy.from).host_bytes(copy.from);
  if (bytes != nullptr && in_words && !commands_ && !copy.to.buffer->mappable)
    return wgpuQueueWriteBuffer(gpu_.queue.get(), buffer_of(copy.to).handle.get(), copy.to.offset, bytes, copy.to.size);

  will_read(copy.from);
  if (in_words && copy.from.buffer != copy.to.buffer) {
    will_write(copy.to, true);
    return copy_words(copy.from, copy.to);
  }

  for (std::uint64_t done = 0; done < copy.from.size; done += piece_bytes) {
    const Range from = part_of(copy.from, done), to = part_of(copy.to, done);
    const Range between = scratch(0, widened(from, 4).size);
    copy_words(widened(from, 4), between);
    if (in_words) {
      will_write(to, true);
      copy_words(between, to);
    } else {
      move_bytes(between, to, {.origin = static_cast<std::uint32_t>(from.offset % 4), .row = piece_bytes});
    }
  }
}

void Encoder::encode(const Fill& fill) {
  const Range& range = fill.range;
  if (fill.pattern == 0) {
    will_write(range, true);
    return wgpuCommandEncoderClearBuffer(commands(), buffer_of(range).handle.get(), range.offset, range.size);
  }
  for (std::uint64_t done = 0; done < range.size; done += piece_bytes)
    move_bytes(scratch(0, 4), part_of(range, done), {.pattern = fill.pattern});
}

void Encoder::encode(const CopyRows& copy) {
  if (copy.to_image) return upload(copy);

  // Depths can only be copied all at once.
  const TextureDesc& desc = texture_of(copy.image).desc;
  const bool all = desc.format == Format::depth32f;
  const WGPUExtent3D extent{copy.width, all ? std::max(desc.height >> copy.image.level, 1U) : copy.rows, 1};
  const auto row = static_cast<std::uint32_t>(copy.range.size / copy.rows);
  const auto pitch = static_cast<std::uint32_t>(round_up(row, row_alignment));
  const Range spaced = scratch(0, std::uint64_t{pitch} * extent.height);

  const WGPUTexelCopyTextureInfo from = rows_from(copy.image, all ? 0 : copy.first_row);
  const WGPUTexelCopyBufferInfo to{.layout = {.bytesPerRow = pitch, .rowsPerImage = extent.height},
                                   .buffer = buffer_of(spaced).handle.get()};
  wgpuCommandEncoderCopyTextureToBuffer(commands(), &from, &to, &extent);
  move_bytes({spaced.buffer, all ? std::uint64_t{pitch} * copy.first_row : 0, std::uint64_t{pitch} * copy.rows},
             copy.range, {.row = row, .pitch = pitch});
}

void Encoder::upload(const CopyRows& copy) {
  // The queue writes before whatever has not been submitted.
  if (commands_) flush();
  const std::byte* bytes = buffer_of(copy.range).host_bytes(copy.range);
  if (bytes == nullptr) bytes = buffer_of(copy.range).map() + copy.range.offset;

  const auto write = [&](const WGPUTexelCopyTextureInfo& to) {
    const WGPUTexelCopyBufferLayout layout{.bytesPerRow = static_cast<std::uint32_t>(copy.range.size / copy.rows),
                                           .rowsPerImage = copy.rows};
    const WGPUExtent3D extent{copy.width, copy.rows, 1};
    wgpuQueueWriteTexture(gpu_.queue.get(), &to, bytes, copy.range.size, &layout, &extent);
  };
  Texture& texture = texture_of(copy.image);
  if (texture.desc.format != Format::depth32f) return write(rows_from(copy.image, copy.first_row));

  // Depths can only be drawn.
  auto floats = std::make_unique<Texture>(gpu_, TextureDesc{copy.width, copy.rows, Format::r32f});
  write(rows_from({floats.get()}, 0));
  const Rect rows{0, static_cast<std::int32_t>(copy.first_row), static_cast<std::int32_t>(copy.width),
                  static_cast<std::int32_t>(copy.rows)};
  painter_.paint(commands(), floats->whole.get(), texture.plane(copy.image.level, copy.image.layer),
                 WGPUTextureFormat_Depth32Float, rows);
  temporaries_.push_back(std::move(floats));
}

void Encoder::encode(const GenerateMipmaps& mipmaps) {
  auto& texture = static_cast<Texture&>(*mipmaps.texture);
  for (std::uint32_t level = 1; level < texture.desc.levels; ++level)
    for (std::uint32_t layer = 0; layer < texture.desc.layers; ++layer)
      painter_.paint(commands(), texture.plane(level - 1, layer), texture.plane(level, layer),
                     format_of(texture.desc.format));
}

}  // namespace gimbal::hal::backend::webgpu

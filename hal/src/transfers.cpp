// Moves bytes between the host and a device, through a ring of mapped staging chunks.
#include <gimbal/support/fail.hpp>
#include <gimbal/support/parallel.hpp>
#include <gimbal/support/rounding.hpp>

#include <cstring>

#include "core.hpp"

namespace gimbal::hal::detail {
namespace {

constexpr std::uint64_t chunk_bytes = 4U << 20;
constexpr std::size_t chunk_count = 6;
constexpr std::uint32_t most_waiting_transfers = 1024;

}  // namespace

void copy_on_host(std::byte* to, const std::byte* from, std::size_t size) {
  constexpr std::size_t unit = 64;  // So that threads are woken from 2 MiB on.
  gimbal::detail::for_ranges(divide_up(size, unit), [=](std::size_t begin, std::size_t end) {
    std::memcpy(to + begin * unit, from + begin * unit, std::min(end * unit, size) - begin * unit);
  });
}

Slot& Core::internal_buffer(std::uint64_t size, bool mapped, std::string_view label) {
  auto buffer = allocate([&] { return backend_->create_buffer(size, mapped, label); },
                         [&] { return fmt::format("the hal's {} buffer", label); });
  return resources_.add(std::move(buffer), BufferFacts{size, mapped}, label, 0);
}

Extent Core::spare() {
  if (spare_ == nullptr) spare_ = &internal_buffer(256, false, "spare");
  return {spare_, 0, 256};
}

void Core::claim(Slot& slot, bool write) {
  slot.last_use = submitted_ + 1;
  if (write) slot.last_write = slot.last_use;
}

Core::Staged Core::stage(std::uint64_t size) {
  // All at once, so that a steady frame never meets a new chunk.
  while (chunks_.size() < chunk_count) chunks_.push_back(&internal_buffer(chunk_bytes, true, "staging"));
  if (chunk_used_ + size > chunk_bytes || transfers_.size() >= most_waiting_transfers) flush_transfers();
  if (chunk_used_ == 0) {
    chunk_ = (chunk_ + 1) % chunk_count;
    wait(chunks_[chunk_]->last_use);
  }

  // Mapping can fail, so it happens before anything is recorded.
  const Extent extent{chunks_[chunk_], chunk_used_, size};
  std::byte* const bytes = backend_->map(*extent.range().buffer) + extent.offset;
  chunk_used_ += round_up(size, 256);
  return {extent, bytes};
}

void Core::add_copy(Extent from, Extent to) {
  transfers_.add(backend::Copy{from.range(), to.range()}, std::array{Touch{from, false}, Touch{to, true}});
  claim(*from.slot, false);
  claim(*to.slot, true);
}

void Core::zero(Slot& buffer, std::uint64_t from) {
  const Extent extent{&buffer, from, round_up(std::get<BufferFacts>(buffer.facts).size, 16) - from};
  if (extent.size == 0) return;
  if (extent.range().buffer->mappable) {
    std::memset(map(extent), 0, extent.size);
    return;
  }
  transfers_.add(backend::Fill{extent.range(), 0}, std::array{Touch{extent, true}});
  claim(buffer, true);
}

std::byte* Core::map(Extent extent) {
  wait_for_peer(*extent.slot, true);
  wait(extent.slot->last_use);
  return backend_->map(*extent.range().buffer) + extent.offset;
}

void Core::write(Extent to, const std::byte* data) {
  if (to.size == 0) return;
  const Trace::Span span("write");
  if (to.range().buffer->mappable && finished(to.slot->last_use)) {
    copy_on_host(map(to), data, to.size);
    return;
  }

  wait_for_peer(*to.slot, true);
  for (std::uint64_t done = 0; done < to.size; done += chunk_bytes) {
    const auto [staging, bytes] = stage(std::min(chunk_bytes, to.size - done));
    copy_on_host(bytes, data + done, staging.size);
    add_copy(staging, to.part(done, staging.size));
  }
}

std::span<const std::byte> Core::fetch(Extent from) {
  if (from.range().buffer->mappable) return {map(from), static_cast<std::size_t>(from.size)};
  wait_for_peer(*from.slot, false);
  const Extent staging = stage(std::min(chunk_bytes, from.size)).extent;
  add_copy(from.part(0, staging.size), staging);
  return {map(staging), static_cast<std::size_t>(staging.size)};
}

/// Records the transfer of as many rows as a chunk holds, and returns their staging memory.
Core::Staged Core::add_rows(const Plane& plane, std::uint32_t first_row, bool to_image) {
  const std::uint64_t row_bytes = std::uint64_t{plane.width} * pixel_bytes(plane.texture->desc.format);
  const auto rows = std::min(static_cast<std::uint32_t>(chunk_bytes / row_bytes), plane.height - first_row);
  const auto [staging, bytes] = stage(rows * row_bytes);
  transfers_.add_fence(backend::CopyRows{plane.image, staging.range(), plane.width, first_row, rows, to_image});
  claim(*staging.slot, !to_image);
  claim(plane.texture.slot, to_image);
  return {staging, bytes};
}

void Core::write_pixels(const Plane& plane, const std::byte* pixels) {
  const Trace::Span span("write pixels");
  const std::uint64_t row_bytes = std::uint64_t{plane.width} * pixel_bytes(plane.texture->desc.format);
  for (std::uint32_t row = 0; row < plane.height;) {
    const auto [staging, bytes] = add_rows(plane, row, true);
    std::memcpy(bytes, pixels + row * row_bytes, staging.size);
    row += staging.size / row_bytes;
  }
}

void Core::read_pixels(const Plane& plane, std::byte* pixels) {
  const Trace::Span span("read pixels");
  const std::uint64_t row_bytes = std::uint64_t{plane.width} * pixel_bytes(plane.texture->desc.format);
  for (std::uint32_t row = 0; row < plane.height;) {
    const Extent staging = add_rows(plane, row, false).extent;
    std::memcpy(pixels + row * row_bytes, map(staging), staging.size);
    row += staging.size / row_bytes;
  }
}

}  // namespace gimbal::hal::detail

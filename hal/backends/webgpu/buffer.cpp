#include "buffer.hpp"

#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <cstring>

namespace gimbal::hal::backend::webgpu {
namespace {

constexpr std::uint64_t page_bytes = 4096;

std::uint32_t any_use() {
  return WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst | WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform |
         WGPUBufferUsage_Vertex | WGPUBufferUsage_Index | WGPUBufferUsage_Indirect;
}

}  // namespace

Buffer::Buffer(Gpu& gpu, std::uint64_t bytes, bool mapped, std::string_view label)
    : id(++gpu.last_id), size(bytes), handle(gpu.make_buffer(bytes, any_use(), std::string(label))), gpu_(gpu) {
  mappable = mapped;
  if (!mapped) return;
  try {
    host_.resize(bytes);
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory, "the host is out of memory");
  }
  pages_.resize(divide_up(bytes, page_bytes), Page::host);
}

// A bind group may hold it for longer, and a browser would wait for its garbage collector.
Buffer::~Buffer() {
  wgpuBufferDestroy(handle.get());
  if (readable_) wgpuBufferDestroy(readable_.get());
}

std::span<Buffer::Page> Buffer::pages_of(const Range& range) {
  const std::size_t first = range.offset / page_bytes;
  return std::span(pages_).subspan(first, divide_up(range.offset + range.size, page_bytes) - first);
}

template <class Visit> void Buffer::change_runs(std::span<Page> pages, Page from, Page to, Visit visit) {
  for (auto first = std::ranges::find(pages, from); first != pages.end(); first = std::find(first, pages.end(), from)) {
    const auto last = std::find_if(first, pages.end(), [&](Page page) { return page != from; });
    const std::uint64_t offset = (&*first - pages_.data()) * page_bytes;
    visit(offset, std::min<std::uint64_t>((last - first) * page_bytes, size - offset));
    std::fill(first, last, to);
  }
}

std::byte* Buffer::map() {
  if (std::ranges::find(pages_, Page::returning) != pages_.end()) {
    gpu_.wait(gpu_.map_to_read(readable_.get(), 0, size));
    change_runs(pages_, Page::returning, Page::host, [&](std::uint64_t offset, std::uint64_t bytes) {
      std::memcpy(&host_[offset], wgpuBufferGetConstMappedRange(readable_.get(), offset, bytes), bytes);
    });
    wgpuBufferUnmap(readable_.get());
  }
  std::ranges::fill(pages_, Page::host);
  return host_.data();
}

const std::byte* Buffer::host_bytes(const Range& range) {
  const auto is_current = [](Page page) { return page == Page::host || page == Page::both; };
  return mappable && std::ranges::all_of(pages_of(range), is_current) ? &host_[range.offset] : nullptr;
}

void Buffer::send(const Range& range, bool replaces) {
  if (replaces) {
    const std::uint64_t first = round_up(range.offset, page_bytes);
    const std::uint64_t end = (range.offset + range.size) / page_bytes * page_bytes;
    if (first < end) std::ranges::replace(pages_of({this, first, end - first}), Page::host, Page::both);
  }

  // The queue writes before any command that has not been submitted, and none of those has used these pages.
  change_runs(pages_of(range), Page::host, Page::both, [&](std::uint64_t offset, std::uint64_t bytes) {
    wgpuQueueWriteBuffer(gpu_.queue.get(), handle.get(), offset, &host_[offset], bytes);
  });
}

void Buffer::note_written(const Range& range) {
  if (!readable_) readable_ = gpu_.make_buffer(size, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, "read-back");
  std::ranges::fill(pages_of(range), Page::device);
}

void Buffer::record_return(WGPUCommandEncoder commands) {
  change_runs(pages_, Page::device, Page::returning, [&](std::uint64_t offset, std::uint64_t bytes) {
    wgpuCommandEncoderCopyBufferToBuffer(commands, handle.get(), offset, readable_.get(), offset, bytes);
  });
}

}  // namespace gimbal::hal::backend::webgpu

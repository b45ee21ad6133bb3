#include "memory.hpp"

#include <fmt/format.h>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr std::uint64_t first_block_bytes = 8U << 20;
constexpr std::uint64_t largest_block_bytes = 128U << 20;
constexpr std::uint64_t largest_shared_bytes = first_block_bytes;
constexpr std::uint64_t granule = 256;  // A whole number of cache lines, so that kernels' loads coalesce.

}  // namespace

void Allocator::Block::add_gap(std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return;
  gaps.emplace(offset, size);
  by_size.emplace(size, offset);
}

void Allocator::Block::remove_gap(std::uint64_t offset, std::uint64_t size) {
  gaps.erase(offset);
  by_size.erase({size, offset});
}

std::optional<std::uint64_t> Allocator::Block::take(std::uint64_t size, std::uint64_t alignment) {
  // The smallest gap if it happens to be aligned, else the smallest that fits wherever it starts.
  auto gap = by_size.lower_bound({size, 0});
  if (gap != by_size.end() && gap->second % alignment != 0) gap = by_size.lower_bound({size + alignment - granule, 0});
  if (gap == by_size.end()) return std::nullopt;

  const auto [gap_size, gap_offset] = *gap;
  const std::uint64_t offset = round_up(gap_offset, alignment);
  remove_gap(gap_offset, gap_size);
  add_gap(gap_offset, offset - gap_offset);
  add_gap(offset + size, gap_offset + gap_size - offset - size);
  ++users;
  return offset;
}

void Allocator::Block::give_back(std::uint64_t offset, std::uint64_t size) {
  if (const auto next = gaps.find(offset + size); next != gaps.end()) {
    size += next->second;
    remove_gap(next->first, next->second);
  }

  if (auto before = gaps.lower_bound(offset); before != gaps.begin()) {
    const auto [gap_offset, gap_size] = *--before;
    if (gap_offset + gap_size == offset) {
      remove_gap(gap_offset, gap_size);
      offset = gap_offset;
      size += gap_size;
    }
  }
  add_gap(offset, size);
  --users;
}

Allocator::Lease::Lease(Allocator& allocator, const MemoryRequest& request)
    : allocator_(allocator), size_(request.needs.size) {
  try {
    place(request, request.place, largest_block_bytes);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    // The part of a device's memory that the host can write is small, and other programs use it too.
    allocator.release_empty_blocks();
    place(request, request.place == Place::uniforms ? Place::host : request.place, first_block_bytes);
  }
}

void Allocator::Lease::place(const MemoryRequest& request, Place where, std::uint64_t largest_block) {
  const std::uint32_t type = allocator_.choose_type(request.needs.memoryTypeBits, where);
  const bool mapped = request.place != Place::device;
  if (request.alone || size_ > largest_shared_bytes) {
    chunk_ = allocator_.allocate(type, size_, mapped, request.links);
    return;
  }

  size_ = round_up(size_, granule);
  std::list<Block>& pool = allocator_.pools_[type][request.image ? image_pool : mapped ? mapped_pool : buffer_pool];
  const auto take_from = [&](Block& block) {
    const auto offset = block.take(size_, std::max<std::uint64_t>(request.needs.alignment, granule));
    if (!offset) return false;
    block_ = &block;
    chunk_ = block.chunk;
    offset_ = *offset;
    return true;
  };
  if (std::ranges::any_of(pool, take_from)) return;

  std::uint64_t pool_bytes = 0;
  for (const Block& block : pool) pool_bytes += block.chunk.size;
  const std::uint64_t bytes = std::clamp(pool_bytes / 2, first_block_bytes, largest_block);
  Block& block = pool.emplace_back(Block{.chunk = allocator_.allocate(type, bytes, mapped, nullptr), .pool = &pool});
  block.add_gap(0, bytes);
  take_from(block);
}

Allocator::Lease::~Lease() {
  if (!block_) {
    allocator_.release(chunk_);
    return;
  }

  block_->give_back(offset_, size_);
  if (block_->users != 0) return;
  // One small empty block stays, or a buffer that comes and goes would cost an allocation each time.
  const auto is_empty = [](const Block& block) { return block.users == 0; };
  if (chunk_.size == first_block_bytes && std::ranges::count_if(*block_->pool, is_empty) == 1) return;
  allocator_.release(chunk_);
  block_->pool->remove_if([&](const Block& block) { return &block == block_; });
}

std::uint32_t Allocator::choose_type(std::uint32_t allowed, Place place) const {
  constexpr VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags needed = place == Place::device ? 0 : mappable;
  const VkMemoryPropertyFlags wanted =
      place == Place::host ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  const VkPhysicalDeviceMemoryProperties& memory = gpu_.chip.memory;

  // Types are listed plainest and fastest first.
  for (const VkMemoryPropertyFlags flags : {needed | wanted, needed})
    for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type)
      if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & flags) == flags) return type;
  throw Error(ErrorCode::unsupported, gpu_.chip.info.name + " has no kind of memory for this resource");
}

Allocator::Chunk Allocator::allocate(std::uint32_t type, std::uint64_t size, bool mapped, const void* links) {
  const VkPhysicalDeviceMemoryProperties& memory = gpu_.chip.memory;
  const std::uint64_t heap_bytes = memory.memoryHeaps[memory.memoryTypes[type].heapIndex].size;
  const VkMemoryAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .pNext = links, .allocationSize = size, .memoryTypeIndex = type};
  if (chunks_ >= gpu_.chip.limits.maxMemoryAllocationCount)
    fail(VK_ERROR_TOO_MANY_OBJECTS, fmt::format("hold more than {} allocations", chunks_));

  Chunk chunk{.type = type, .size = size};
  // Some drivers promise more than their heap, and the process is killed when it is touched.
  VkResult result = size > heap_bytes - used_bytes(type)
                        ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                        : gpu_.vk.AllocateMemory(gpu_.device, &info, nullptr, &chunk.memory);
  if (result < 0)
    fail(result, fmt::format("allocate {} bytes beside the {} in use of {}", size, used_bytes(type), heap_bytes));
  used_bytes(type) += size;
  ++chunks_;
  void* host = nullptr;
  if (mapped) result = gpu_.vk.MapMemory(gpu_.device, chunk.memory, 0, VK_WHOLE_SIZE, 0, &host);
  if (result < 0) {
    release(chunk);
    fail(result, fmt::format("map {} bytes", size));
  }
  chunk.host = static_cast<std::byte*>(host);
  return chunk;
}

void Allocator::release(const Chunk& chunk) {
  gpu_.vk.FreeMemory(gpu_.device, chunk.memory, nullptr);
  used_bytes(chunk.type) -= chunk.size;
  --chunks_;
}

void Allocator::release_empty_blocks() {
  for (auto& pools : pools_)
    for (std::list<Block>& pool : pools)
      pool.remove_if([&](const Block& block) {
        if (block.users == 0) release(block.chunk);
        return block.users == 0;
      });
}

}  // namespace gimbal::hal::backend::vulkan

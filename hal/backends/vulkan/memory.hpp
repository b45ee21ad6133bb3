#pragma once

#include "gpu.hpp"

#include <list>
#include <map>
#include <set>

namespace gimbal::hal::backend::vulkan {

enum class Place : std::uint8_t {
  device,
  host,      ///< Mapped, and cached where possible, since the host reads it.
  uniforms,  ///< Mapped, and on the device where possible, since only the device reads it.
};

struct MemoryRequest {
  VkMemoryRequirements needs{};
  Place place = Place::device;
  bool image = false;
  bool alone = false;           ///< Takes a whole allocation, which also keeps it from the C++ heap.
  const void* links = nullptr;  ///< The structure chain of that allocation.
};

/// Drivers may allow only 4,096 allocations, so small resources share blocks.
class Allocator {
  /// One allocation of the driver's.
  struct Chunk {
    VkDeviceMemory memory{};
    std::uint32_t type = 0;
    std::uint64_t size = 0;
    std::byte* host = nullptr;
  };
  struct Block {
    Chunk chunk;
    std::list<Block>* pool = nullptr;
    std::map<std::uint64_t, std::uint64_t> gaps;                ///< Offset to size. No two touch.
    std::set<std::pair<std::uint64_t, std::uint64_t>> by_size;  ///< The same gaps, as size and offset.
    std::size_t users = 0;

    void add_gap(std::uint64_t offset, std::uint64_t size);
    void remove_gap(std::uint64_t offset, std::uint64_t size);
    std::optional<std::uint64_t> take(std::uint64_t size, std::uint64_t alignment);
    void give_back(std::uint64_t offset, std::uint64_t size);
  };

public:
  /// Bytes that return to the allocator when this is destroyed.
  class Lease {
  public:
    Lease(Allocator& allocator, const MemoryRequest& request);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();
    VkDeviceMemory memory() const { return chunk_.memory; }
    std::uint64_t offset() const { return offset_; }
    std::uint64_t size() const { return size_; }
    std::byte* host() const { return chunk_.host + offset_; }

  private:
    void place(const MemoryRequest& request, Place where, std::uint64_t largest_block);
    Allocator& allocator_;
    Chunk chunk_;
    Block* block_ = nullptr;
    std::uint64_t offset_ = 0;
    std::uint64_t size_;
  };

  explicit Allocator(const Gpu& gpu) : gpu_(gpu) {}
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator() { release_empty_blocks(); }

private:
  std::uint32_t choose_type(std::uint32_t allowed, Place place) const;
  Chunk allocate(std::uint32_t type, std::uint64_t size, bool mapped, const void* links);
  void release(const Chunk& chunk);
  void release_empty_blocks();
  std::uint64_t& used_bytes(std::uint32_t type) { return used_[gpu_.chip.memory.memoryTypes[type].heapIndex]; }

  const Gpu& gpu_;
  /// Images have blocks of their own, so that `bufferImageGranularity` never applies.
  enum Pool : std::uint8_t { buffer_pool, mapped_pool, image_pool, pool_count };
  std::array<std::array<std::list<Block>, pool_count>, VK_MAX_MEMORY_TYPES> pools_;
  std::array<std::uint64_t, VK_MAX_MEMORY_HEAPS> used_{};
  std::uint32_t chunks_ = 0;  ///< Past its limit, a driver need not report an error.
};

}  // namespace gimbal::hal::backend::vulkan

#pragma once

#include "driver.hpp"

// Everything here needs its context to be current.
namespace gimbal::hal::cuda {

struct Buffer : backend::Buffer {
  CUdeviceptr address = 0;
  std::byte* host = nullptr;  ///< Of a mapped buffer.
};

/// 0 for an override's absent view.
inline CUdeviceptr address(const backend::Range& range) {
  return range.buffer ? static_cast<const Buffer*>(range.buffer)->address + range.offset : 0;
}

std::unique_ptr<Buffer> device_buffer(const Context& context, std::uint64_t size);
std::unique_ptr<Buffer> pinned_buffer(const Context& context, std::uint64_t size);
std::unique_ptr<Buffer> exported_buffer(const Context& context, std::uint64_t size, backend::ExternalMemory& memory);
std::unique_ptr<Buffer> imported_buffer(const Context& context, std::uint64_t size,
                                        const backend::ExternalMemory& memory);

}  // namespace gimbal::hal::cuda

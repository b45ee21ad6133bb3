#include "memory.hpp"

#include <gimbal/support/rounding.hpp>

namespace gimbal::hal::cuda {
namespace {

struct DeviceBuffer : Buffer {
  DeviceBuffer(const Context& context, std::uint64_t size) : memory(context) {
    check(driver().cuMemAlloc(memory.out(), size), "allocate memory");
    address = memory;
  }
  Held<CUdeviceptr, &Driver::cuMemFree> memory;
};

struct PinnedBuffer : Buffer {
  PinnedBuffer(const Context& context, std::uint64_t size) : memory(context) {
    check(driver().cuMemHostAlloc(memory.out(), size, CU_MEMHOSTALLOC_DEVICEMAP), "allocate memory");
    check(driver().cuMemHostGetDevicePointer(&address, memory, 0), "map memory");
    host = static_cast<std::byte*>(static_cast<void*>(memory));
    mappable = true;
  }
  Held<void*, &Driver::cuMemFreeHost> memory;
};

struct ImportedBuffer : Buffer {
  explicit ImportedBuffer(const Context& context) : external(context), mapping(context) {}
  Held<CUexternalMemory, &Driver::cuDestroyExternalMemory> external;
  Held<CUdeviceptr, &Driver::cuMemFree> mapping;
};

struct ExportedBuffer : Buffer {
  ExportedBuffer(const Context& of, std::uint64_t bytes) : context(of), size(bytes), allocation(of) {}
  ~ExportedBuffer() override {
    const Current current(context);
    if (is_mapped) driver().cuMemUnmap(address, size);
    if (address) driver().cuMemAddressFree(address, size);
  }
  const Context& context;
  std::uint64_t size;
  Held<CUmemGenericAllocationHandle, &Driver::cuMemRelease> allocation;
  bool is_mapped = false;
};

}  // namespace

std::unique_ptr<Buffer> device_buffer(const Context& context, std::uint64_t size) {
  return std::make_unique<DeviceBuffer>(context, size);
}

std::unique_ptr<Buffer> pinned_buffer(const Context& context, std::uint64_t size) {
  return std::make_unique<PinnedBuffer>(context, size);
}

std::unique_ptr<Buffer> exported_buffer(const Context& context, std::uint64_t size, backend::ExternalMemory& memory) {
  const Driver& api = driver();
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, context.device};
  std::size_t page = 0;
  check(api.cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM), "export memory");

  auto buffer = std::make_unique<ExportedBuffer>(context, round_up(size, page));
  check(api.cuMemCreate(buffer->allocation.out(), buffer->size, &properties, 0), "allocate memory");
  check(api.cuMemAddressReserve(&buffer->address, buffer->size, page, 0, 0), "allocate memory");
  check(api.cuMemMap(buffer->address, buffer->size, 0, buffer->allocation, 0), "map memory");
  buffer->is_mapped = true;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(api.cuMemSetAccess(buffer->address, buffer->size, &access, 1), "map memory");

  int file = -1;
  check(api.cuMemExportToShareableHandle(&file, buffer->allocation, properties.requestedHandleTypes, 0),
        "export memory");
  memory = {.handle = file, .size = buffer->size};
  return buffer;
}

std::unique_ptr<Buffer> imported_buffer(const Context& context, std::uint64_t size,
                                        const backend::ExternalMemory& memory) {
  backend::Import import(memory);
  auto buffer = std::make_unique<ImportedBuffer>(context);
  CUDA_EXTERNAL_MEMORY_HANDLE_DESC handle{};
  handle.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
  handle.handle.fd = import.descriptor();
  handle.size = memory.size;
  handle.flags = memory.dedicated ? CUDA_EXTERNAL_MEMORY_DEDICATED : 0;
  check(driver().cuImportExternalMemory(buffer->external.out(), &handle), "import memory");
  import.taken();

  const CUDA_EXTERNAL_MEMORY_BUFFER_DESC range{.offset = 0, .size = size};
  check(driver().cuExternalMemoryGetMappedBuffer(buffer->mapping.out(), buffer->external, &range), "map memory");
  buffer->address = buffer->mapping;
  return buffer;
}

}  // namespace gimbal::hal::cuda

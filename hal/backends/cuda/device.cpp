#include "commands.hpp"
#include "cub/cub_overrides.hpp"
#include "kernel.hpp"
#include "library_gemm.hpp"
#include "memory.hpp"
#include "tensor_gemm.hpp"

#include <cstring>
#include <deque>

namespace gimbal::hal::cuda {
namespace {

CUdevice device_at(std::uint32_t index) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, static_cast<int>(index)), "find the device");
  return device;
}

Adapter adapter_at(std::uint32_t index) {
  const CUdevice device = device_at(index);
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size(), device), "query the device");
  const bool integrated = attribute(device, CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  return {.index = index,
          .name = name.data(),
          .kind = integrated ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu,
          .compute = true};
}

DeviceInfo describe_device(const backend::Options& options) {
  const CUdevice device = device_at(options.index);
  const auto query = [&](CUdevice_attribute which) { return static_cast<std::uint32_t>(attribute(device, which)); };
  DeviceInfo info{adapter_at(options.index)};
  info.native_language = "cuda";
  info.compute_units = query(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);

  std::size_t memory = 0;
  check(driver().cuDeviceTotalMem(&memory, device), "query the device");
  info.memory_bytes = memory;
  CUuuid uuid{};
  check(driver().cuDeviceGetUuid(&uuid, device), "query the device");
  std::memcpy(info.uuid.data(), uuid.bytes, info.uuid.size());

  // The views and plain arguments together fit the 4 KiB of a kernel's parameters.
  info.limits = {.lanes = query(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                 .views = 64,
                 .shared_bytes = query(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                 .argument_bytes = 2048,
                 .groups = query(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                 .buffer_bytes = memory,
                 .view_bytes = memory};

  const bool file_handles = query(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) != 0;
  info.capabilities = {
      .doubles = true,
      .int64 = true,
      .timers = true,
      .export_memory = file_handles && query(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) != 0,
      .import_memory = file_handles,
      .subgroup_lanes = options.subgroups ? query(CU_DEVICE_ATTRIBUTE_WARP_SIZE) : 0};
  return info;
}

int compute_capability(CUdevice device) {
  return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

class Device final : public backend::Device {
public:
  explicit Device(const backend::Options& options)
      : context_(device_at(options.index)),
        compiler_(compute_capability(context_.device), options.validate),
        stream_(context_),
        capture_stream_(context_) {
    info = describe_device(options);
    info.capabilities.native_handles = true;
    for (std::uint64_t i = 0; i < backend::max_in_flight; ++i) ends_.emplace_back(context_, CU_EVENT_DISABLE_TIMING);
  }

  std::unique_ptr<backend::Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view) override {
    const Current current(context_);
    return mapped ? pinned_buffer(context_, size) : device_buffer(context_, size);
  }

  std::byte* map(backend::Buffer& buffer) override { return static_cast<Buffer&>(buffer).host; }

  std::unique_ptr<backend::Buffer> export_buffer(std::uint64_t size, std::string_view,
                                                 backend::ExternalMemory& memory) override {
    const Current current(context_);
    return exported_buffer(context_, size, memory);
  }

  std::unique_ptr<backend::Buffer> import_buffer(std::uint64_t size, std::string_view,
                                                 const backend::ExternalMemory& memory) override {
    const Current current(context_);
    return imported_buffer(context_, size, memory);
  }

  std::unique_ptr<backend::Kernel> create_kernel(const backend::KernelSource& source) override {
    const Current current(context_);
    return std::make_unique<CompiledKernel>(context_, compiler_, source, info.capabilities.subgroup_lanes != 0);
  }

  std::unique_ptr<backend::Kernel> create_override(std::string_view operation,
                                                   std::span<const std::byte> description) override {
    const Current current(context_);
#ifdef GIMBAL_HAS_CUB
    if (auto kernel = create_cub_override(operation, description)) return kernel;
#endif
#ifdef GIMBAL_HAS_CUBLAS
    if (auto kernel = create_library_gemm(context_, operation, description)) return kernel;
#endif
    return create_tensor_gemm(context_, compiler_, operation, description);
  }

  std::unique_ptr<backend::Replay> create_replay(const backend::CommandList& list) override {
    const Current current(context_);
    return std::make_unique<Graph>(context_, list, capture_stream_);
  }

  void submit(const backend::CommandList& list, backend::Replay* replay, std::span<const backend::Patch> patches,
              std::uint64_t ticket) override {
    const Current current(context_);
    try {
      if (replay)
        static_cast<Graph*>(replay)->launch(list, patches, stream_);
      else
        enqueue(list, stream_);
      check(driver().cuEventRecordWithFlags(end_of(ticket), stream_, CU_EVENT_RECORD_DEFAULT), "submit work");
    } catch (...) {
      // No ticket covers what was enqueued before the failure, which may itself come from a fault in earlier work.
      check(driver().cuStreamSynchronize(stream_), "finish the submitted work");
      throw;
    }
    submitted_ = ticket;
  }

  std::uint64_t completed() override {
    if (completed_ == submitted_) return completed_;
    const Current current(context_);
    for (; completed_ < submitted_; ++completed_) {
      const CUresult state = driver().cuEventQuery(end_of(completed_ + 1));
      if (state == CUDA_ERROR_NOT_READY) break;
      check(state, "finish the submitted work");
    }
    return completed_;
  }

  void wait(std::uint64_t ticket) override {
    if (ticket <= completed_) return;
    const Current current(context_);
    check(driver().cuEventSynchronize(end_of(ticket)), "finish the submitted work");
    completed_ = ticket;
  }

  std::optional<std::uint64_t> native_handle(std::string_view type, backend::Buffer* buffer,
                                             backend::Texture* texture) override {
    if (buffer && type == "CUdeviceptr") return static_cast<Buffer*>(buffer)->address;
    if (buffer || texture) return std::nullopt;

    if (type == "CUdevice") return context_.device;
    if (type == "CUcontext") return backend::handle_bits(context_.handle);
    if (type == "CUstream") return backend::handle_bits<CUstream>(stream_);
    return std::nullopt;
  }

  std::unique_ptr<backend::Timer> create_timer() override { return std::make_unique<Timer>(context_); }

  double seconds(backend::Timer& timer) override {
    const Current current(context_);
    const auto& events = static_cast<const Timer&>(timer);
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, events.start, events.stop), "read a timer");
    return milliseconds * 1e-3;
  }

private:
  CUevent end_of(std::uint64_t ticket) const { return ends_[ticket % backend::max_in_flight]; }

  Context context_;
  Compiler compiler_;
  Stream stream_;
  Stream capture_stream_;
  std::deque<Event> ends_;
  std::uint64_t submitted_ = 0;
  std::uint64_t completed_ = 0;
};

std::vector<Adapter> list_devices() {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "count the devices");
  if (count == 0) throw Error(ErrorCode::unavailable, "NVIDIA's driver finds no GPU");
  std::vector<Adapter> adapters(count);
  for (int i = 0; i < count; ++i) adapters[i] = adapter_at(i);
  return adapters;
}

std::unique_ptr<backend::Device> open_device(const backend::Options& options) {
  return std::make_unique<Device>(options);
}

}  // namespace
}  // namespace gimbal::hal::cuda

GIMBAL_BACKEND(cuda, 40, gimbal::hal::cuda::list_devices, gimbal::hal::cuda::open_device)

// A Gpu in a browser. Nothing may block there, so a wait suspends the whole WebAssembly stack, and the page runs on
// until a callback wakes it.
#include <emscripten.h>

#include "gpu.hpp"

// clang-format off
EM_ASYNC_JS(void, gimbal_webgpu_sleep, (), { await new Promise((wake) => { Module.gimbalWake = wake; }); })
EM_JS(void, gimbal_webgpu_wake, (), { Module.gimbalWake?.(); })
EM_ASYNC_JS(void, gimbal_webgpu_yield, (), { await new Promise((resume) => setTimeout(resume)); })
EM_JS(bool, gimbal_webgpu_is_offered, (), { return Boolean(navigator.gpu); })
// clang-format on

namespace gimbal::hal::backend::webgpu {
namespace {

void deliver_and_wake(void* answer, std::optional<Error> failure = std::nullopt) {
  Answer::deliver(answer, std::move(failure));
  gimbal_webgpu_wake();
}

/// Calls `ask` with a callback and its pointer, and waits for the adapter or the device.
template <class Handle, class Ask> Unique<Handle> obtain(std::string_view what, Ask ask) {
  struct Result {
    Unique<Handle> handle;
    std::optional<std::string> reason;
  } result;
  const auto arrived = [](auto /*status*/, Handle handle, const char* message, void* to) {
    *static_cast<Result*>(to) = {own(handle), message != nullptr ? message : ""};
    gimbal_webgpu_wake();
  };

  ask(arrived, &result);
  while (!result.reason) gimbal_webgpu_sleep();
  if (!result.handle) fail(ErrorCode::unavailable, "the browser gave no WebGPU {}: {}", what, *result.reason);
  return std::move(result.handle);
}

/// A browser offers one, and it makes only one device.
Unique<WGPUAdapter> find_adapter(WGPUInstance instance) {
  if (!gimbal_webgpu_is_offered()) fail(ErrorCode::unavailable, "this browser has no WebGPU");
  const WGPURequestAdapterOptions options{.powerPreference = WGPUPowerPreference_HighPerformance};
  return obtain<WGPUAdapter>("adapter", [&](auto callback, void* result) {
    wgpuInstanceRequestAdapter(instance, &options, callback, result);
  });
}

/// A browser does not tell whether a GPU is discrete, so each is taken for a laptop's.
DeviceInfo name_and_kind(WGPUAdapter adapter) {
  WGPUAdapterInfo facts{};
  wgpuAdapterGetInfo(adapter, &facts);
  DeviceInfo info;
  info.name = *facts.description != 0 ? facts.description : fmt::format("{} {}", facts.vendor, facts.architecture);
  const bool emulated =
      facts.adapterType == WGPUAdapterType_CPU || facts.architecture == std::string_view("swiftshader");
  info.kind = emulated ? DeviceKind::software : DeviceKind::integrated_gpu;
  info.render = info.compute = true;
  info.capabilities.few_registers = facts.vendor == std::string_view("intel");
  wgpuAdapterInfoFreeMembers(facts);
  return info;
}

}  // namespace

std::vector<Adapter> Gpu::list() {
  const Unique<WGPUInstance> asked = own(wgpuCreateInstance(nullptr));
  return {name_and_kind(find_adapter(asked.get()).get())};
}

Gpu::Gpu(const Options& options)
    : instance(wgpuCreateInstance(nullptr)), adapter(find_adapter(instance.get())), info(name_and_kind(adapter.get())) {
  info.render = options.render;
  WGPUSupportedLimits supported{};
  wgpuAdapterGetLimits(adapter.get(), &supported);
  WGPURequiredLimits required{.limits = supported.limits};
  required.limits.maxInterStageShaderComponents = WGPU_LIMIT_U32_UNDEFINED;  // The standard has dropped it.

  const WGPUFeatureName timestamps = WGPUFeatureName_TimestampQuery;
  const bool timers = wgpuAdapterHasFeature(adapter.get(), timestamps) != 0;
  const auto on_loss = [](WGPUDeviceLostReason, const char* message, void* to) {
    static_cast<Inbox*>(to)->note_loss(message);
    gimbal_webgpu_wake();
  };
  const WGPUDeviceDescriptor desc{.requiredFeatureCount = timers ? 1U : 0U,
                                  .requiredFeatures = &timestamps,
                                  .requiredLimits = &required,
                                  .deviceLostCallback = on_loss,
                                  .deviceLostUserdata = inbox.get()};
  device = obtain<WGPUDevice>(
      "device", [&](auto callback, void* result) { wgpuAdapterRequestDevice(adapter.get(), &desc, callback, result); });

  const auto on_error = [](WGPUErrorType type, const char* message, void* to) {
    static_cast<Inbox*>(to)->note_error(message, type == WGPUErrorType_OutOfMemory);
  };
  wgpuDeviceSetUncapturedErrorCallback(device.get(), on_error, inbox.get());
  queue = own(wgpuDeviceGetQueue(device.get()));
  describe(supported.limits, timers);
}

Gpu::~Gpu() {
  wgpuDeviceDestroy(device.get());
  static_cast<void>(inbox.release());  // The callbacks cannot be taken back, and one is still to come.
}

void Gpu::submit(WGPUCommandBuffer commands) {
  wgpuQueueSubmit(queue.get(), 1, &commands);
  polls_ = 0;
}

Request Gpu::when_done() const {
  Request request = inbox->new_request();
  wgpuQueueOnSubmittedWorkDone(
      queue.get(), [](WGPUQueueWorkDoneStatus, void* answer) { deliver_and_wake(answer); }, request.get());
  return request;
}

Request Gpu::map_to_read(WGPUBuffer buffer, std::uint64_t offset, std::uint64_t size) const {
  Request request = inbox->new_request();
  const auto mapped = [](WGPUBufferMapAsyncStatus status, void* answer) {
    if (status == WGPUBufferMapAsyncStatus_Success) return deliver_and_wake(answer);
    deliver_and_wake(answer, Error(ErrorCode::device_lost, "the device was lost while a buffer was being read"));
  };
  wgpuBufferMapAsync(buffer, WGPUMapMode_Read, offset, size, mapped, request.get());
  return request;
}

Request Gpu::pop_errors() const {
  Request request = inbox->new_request();
  const auto popped = [](WGPUErrorType type, const char* message, void* answer) {
    if (type == WGPUErrorType_NoError) return deliver_and_wake(answer);
    deliver_and_wake(answer, Error(ErrorCode::out_of_memory, message != nullptr ? message : "out of memory"));
  };
  wgpuDevicePopErrorScope(device.get(), popped, request.get());
  return request;
}

// Answers arrive only while the page has its turn. A frame asks a few times and soon gives it one, but a loop that
// asks until the work is done would never do so.
void Gpu::poll(const Answer* until) const {
  constexpr std::uint32_t polls_of_a_loop = 16;
  if (until != nullptr) return gimbal_webgpu_sleep();
  if (++polls_ % polls_of_a_loop == 0) gimbal_webgpu_yield();
}

Unique<WGPUShaderModule> Gpu::compile(const std::string& wgsl, const std::string& label, bool /*trusted*/) const {
  const WGPUShaderModuleWGSLDescriptor source{{nullptr, WGPUSType_ShaderModuleWGSLDescriptor}, wgsl.c_str()};
  const WGPUShaderModuleDescriptor desc{&source.chain, label.c_str()};
  return own(wgpuDeviceCreateShaderModule(device.get(), &desc));
}

Unique<WGPUSurface> Gpu::make_surface(const SurfaceDesc& desc) const {
  const WGPUSurfaceDescriptorFromCanvasHTMLSelector canvas{{nullptr, WGPUSType_SurfaceDescriptorFromCanvasHTMLSelector},
                                                           reinterpret_cast<const char*>(desc.window)};
  const WGPUSurfaceDescriptor surface{&canvas.chain};
  return own(wgpuInstanceCreateSurface(instance.get(), &surface));
}

Gpu::Offers Gpu::offers(WGPUSurface surface) const { return {{wgpuSurfaceGetPreferredFormat(surface, adapter.get())}}; }

Unique<WGPUTexture> Gpu::next_image(WGPUSurface surface) {
  WGPUSurfaceTexture next{};
  wgpuSurfaceGetCurrentTexture(surface, &next);
  return own(next.texture);
}

// The browser shows a canvas when the page next has its turn.
void Gpu::show(WGPUSurface /*surface*/) {}

}  // namespace gimbal::hal::backend::webgpu

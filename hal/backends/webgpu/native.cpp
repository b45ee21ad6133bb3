// A Gpu on wgpu-native, which stands on Vulkan, Metal or Direct3D 12. Its callbacks run inside the calls made here.
#include <webgpu/wgpu.h>

#include "gpu.hpp"

#include <cstdarg>
#include <cstdlib>

namespace gimbal::hal::backend::webgpu {
namespace {

std::string_view view_of(WGPUStringView letters) {
  if (letters.data == nullptr) return {};
  return letters.length == WGPU_STRLEN ? letters.data : std::string_view(letters.data, letters.length);
}

/// wgpu asks Vulkan for Wayland's windows on any Linux. Mesa then looks for a compositor and, where none could be,
/// has libwayland print an error.
void quieten_wayland() {
  if (std::getenv("XDG_RUNTIME_DIR") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr) return;
  using Handler = void (*)(const char*, std::va_list);
  void (*const set_handler)(Handler) = Library::load("libwayland-client.so.0")["wl_log_set_handler_client"];
  if (set_handler != nullptr) set_handler([](const char*, std::va_list) {});
}

WGPUInstance make_instance() {
  // The header and the library of two versions disagree on every struct.
  constexpr std::uint32_t version = 29;
  if (const std::uint32_t found = wgpuGetVersion() >> 24; found != version && found != 0)
    fail(ErrorCode::unavailable, "wgpu-native has version {}, but Gimbal needs {}", found, version);

  quieten_wayland();
  WGPUInstanceExtras extras{.chain = {nullptr, static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
                            .backends = WGPUInstanceBackend_Primary,
                            .flags = WGPUInstanceFlag_WithEnv};
  const WGPUInstanceDescriptor desc{.nextInChain = &extras.chain};
  return wgpuCreateInstance(&desc);
}

/// One lives for good, since releasing it unloads the drivers, which some survive only a few times.
Unique<WGPUInstance> share_instance() {
  static const WGPUInstance only = make_instance();
  wgpuInstanceAddRef(only);
  return own(only);
}

struct Chip {
  Unique<WGPUAdapter> handle;
  WGPULimits limits{};
  DeviceInfo info;
};

/// Those that meet the hal's floor.
std::vector<Chip> find_chips(WGPUInstance instance) {
  std::vector<WGPUAdapter> handles(wgpuInstanceEnumerateAdapters(instance, nullptr, nullptr));
  wgpuInstanceEnumerateAdapters(instance, nullptr, handles.data());

  std::vector<Chip> chips;
  for (const WGPUAdapter handle : handles) {
    Chip chip{own(handle)};
    WGPUAdapterInfo facts{};
    wgpuAdapterGetInfo(handle, &facts);
    chip.info.name = view_of(facts.device);
    chip.info.kind = facts.adapterType == WGPUAdapterType_DiscreteGPU ? DeviceKind::discrete_gpu
                     : facts.adapterType == WGPUAdapterType_CPU       ? DeviceKind::software
                                                                      : DeviceKind::integrated_gpu;
    chip.info.render = chip.info.compute = true;
    chip.info.capabilities.few_registers = facts.vendorID == intel_vendor;
    wgpuAdapterInfoFreeMembers(facts);

    wgpuAdapterGetLimits(handle, &chip.limits);
    if (chip.limits.maxComputeInvocationsPerWorkgroup >= Limits{}.lanes &&
        chip.limits.maxStorageBuffersPerShaderStage >= Limits{}.views)
      chips.push_back(std::move(chip));
  }
  if (chips.empty()) fail(ErrorCode::unavailable, "wgpu-native found no device with Vulkan, Metal or Direct3D 12");
  return chips;
}

void on_loss(const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message, void* inbox, void*) {
  static_cast<Inbox*>(inbox)->note_loss(view_of(message));
}

void on_error(const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* inbox, void*) {
  static_cast<Inbox*>(inbox)->note_error(view_of(message), type == WGPUErrorType_OutOfMemory);
}

void on_device(WGPURequestDeviceStatus, WGPUDevice device, WGPUStringView message, void* result, void* reason) {
  static_cast<Unique<WGPUDevice>*>(result)->reset(device);
  *static_cast<std::string*>(reason) = view_of(message);
}

constexpr WGPUCallbackMode at_any_time = WGPUCallbackMode_AllowSpontaneous;

}  // namespace

std::vector<Adapter> Gpu::list() {
  const Unique<WGPUInstance> asked = share_instance();
  std::vector<Adapter> adapters;
  for (const Chip& chip : find_chips(asked.get())) adapters.push_back(chip.info);
  return adapters;
}

Gpu::Gpu(const Options& options) : instance(share_instance()) {
  std::vector<Chip> chips = find_chips(instance.get());
  if (options.index >= chips.size())
    fail(ErrorCode::unavailable, "WebGPU has no device {}: it has {}", options.index, chips.size());
  Chip& chip = chips[options.index];
  adapter = std::move(chip.handle);
  info = chip.info;
  info.render = options.render;

  const WGPUFeatureName timestamps = WGPUFeatureName_TimestampQuery;
  const bool timers = wgpuAdapterHasFeature(adapter.get(), timestamps) != 0;
  const WGPUDeviceDescriptor desc{.requiredFeatureCount = timers ? 1U : 0U,
                                  .requiredFeatures = &timestamps,
                                  .requiredLimits = &chip.limits,
                                  .deviceLostCallbackInfo = {nullptr, at_any_time, on_loss, inbox.get()},
                                  .uncapturedErrorCallbackInfo = {nullptr, on_error, inbox.get()}};
  std::string reason;
  wgpuAdapterRequestDevice(adapter.get(), &desc, {nullptr, at_any_time, on_device, &device, &reason});
  if (!device) throw Error(ErrorCode::unavailable, reason);

  queue = own(wgpuDeviceGetQueue(device.get()));
  seconds_a_tick = 1e-9 * wgpuQueueGetTimestampPeriod(queue.get());
  describe(chip.limits, timers);
}

Gpu::~Gpu() = default;

void Gpu::submit(WGPUCommandBuffer commands) { last_submission_ = wgpuQueueSubmitForIndex(queue.get(), 1, &commands); }

Request Gpu::when_done() const {
  Request request = inbox->new_request();
  request->submission = last_submission_;
  const auto done = [](WGPUQueueWorkDoneStatus, WGPUStringView, void* answer, void*) { Answer::deliver(answer); };
  wgpuQueueOnSubmittedWorkDone(queue.get(), {nullptr, at_any_time, done, request.get()});
  return request;
}

Request Gpu::map_to_read(WGPUBuffer buffer, std::uint64_t offset, std::uint64_t size) const {
  Request request = inbox->new_request();
  const auto mapped = [](WGPUMapAsyncStatus status, WGPUStringView message, void* answer, void*) {
    // A request is aborted only once nobody waits for it.
    if (status == WGPUMapAsyncStatus_Success || status == WGPUMapAsyncStatus_Aborted) return Answer::deliver(answer);
    Answer::deliver(answer, Error(ErrorCode::driver, fmt::format("cannot read a buffer: {}", view_of(message))));
  };
  wgpuBufferMapAsync(buffer, WGPUMapMode_Read, offset, size, {nullptr, at_any_time, mapped, request.get()});
  return request;
}

Request Gpu::pop_errors() const {
  Request request = inbox->new_request();
  const auto popped = [](WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView message, void* answer, void*) {
    if (type == WGPUErrorType_NoError) return Answer::deliver(answer);
    Answer::deliver(answer, Error(ErrorCode::out_of_memory, std::string(view_of(message))));
  };
  wgpuDevicePopErrorScope(device.get(), {nullptr, at_any_time, popped, request.get()});
  return request;
}

void Gpu::poll(const Answer* until) const {
  wgpuDevicePoll(device.get(), 0, nullptr);
  if (until != nullptr && !until->arrived)
    wgpuDevicePoll(device.get(), 1, until->submission != 0 ? &until->submission : nullptr);
}

Unique<WGPUShaderModule> Gpu::compile(const std::string& wgsl, const std::string& label, bool trusted) const {
  WGPUShaderSourceWGSL source{{nullptr, WGPUSType_ShaderSourceWGSL}, text(wgsl.c_str())};
  const WGPUShaderModuleDescriptor desc{&source.chain, text(label.c_str())};
  return own(trusted ? wgpuDeviceCreateShaderModuleTrusted(device.get(), &desc, WGPUShaderRuntimeChecks_None)
                     : wgpuDeviceCreateShaderModule(device.get(), &desc));
}

Unique<WGPUSurface> Gpu::make_surface(const SurfaceDesc& desc) const {
  const auto from = [&](auto source) {
    const WGPUSurfaceDescriptor surface{&source.chain};
    return own(wgpuInstanceCreateSurface(instance.get(), &surface));
  };
  void* const window = reinterpret_cast<void*>(desc.window);  // NOLINT(performance-no-int-to-ptr)

  switch (desc.system) {
    case WindowSystem::x11:
      return from(WGPUSurfaceSourceXlibWindow{{nullptr, WGPUSType_SurfaceSourceXlibWindow}, desc.display, desc.window});
    case WindowSystem::wayland:
      return from(
          WGPUSurfaceSourceWaylandSurface{{nullptr, WGPUSType_SurfaceSourceWaylandSurface}, desc.display, window});
    case WindowSystem::win32:
      return from(WGPUSurfaceSourceWindowsHWND{{nullptr, WGPUSType_SurfaceSourceWindowsHWND}, desc.display, window});
    case WindowSystem::metal_layer:
      return from(WGPUSurfaceSourceMetalLayer{{nullptr, WGPUSType_SurfaceSourceMetalLayer}, window});
    default:
      return from(WGPUSurfaceSourceAndroidNativeWindow{{nullptr, WGPUSType_SurfaceSourceAndroidNativeWindow}, window});
  }
}

Gpu::Offers Gpu::offers(WGPUSurface surface) const {
  WGPUSurfaceCapabilities can{};
  if (wgpuSurfaceGetCapabilities(surface, adapter.get(), &can) != WGPUStatus_Success) return {};
  Offers all{{can.formats, can.formats + can.formatCount}, {can.presentModes, can.presentModes + can.presentModeCount}};
  wgpuSurfaceCapabilitiesFreeMembers(can);
  return all;
}

Unique<WGPUTexture> Gpu::next_image(WGPUSurface surface) {
  WGPUSurfaceTexture next{};
  wgpuSurfaceGetCurrentTexture(surface, &next);
  return own(next.texture);
}

void Gpu::show(WGPUSurface surface) { wgpuSurfacePresent(surface); }

}  // namespace gimbal::hal::backend::webgpu

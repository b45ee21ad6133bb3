// The part of a Gpu that is the same natively and in a browser.
#include "gpu.hpp"
#include "wgsl.hpp"

#include <algorithm>
#include <utility>

namespace gimbal::hal::backend::webgpu {

void Answer::deliver(void* answer, std::optional<Error> failure) {
  static_cast<Answer*>(answer)->arrived = true;
  static_cast<Answer*>(answer)->failure = std::move(failure);
}

Request Inbox::new_request() {
  for (std::size_t tried = 0; tried < requests_.size(); ++tried) {
    const Request& request = requests_[next_++ % requests_.size()];
    if (!request->arrived || request.use_count() > 1) continue;
    *request = {};
    return request;
  }
  return requests_.emplace_back(std::make_shared<Answer>());
}

void Inbox::note_error(std::string_view message, bool out_of_memory) {
  if (error) return;
  error.emplace(out_of_memory ? ErrorCode::out_of_memory : ErrorCode::driver,
                fmt::format("WebGPU {}: {}", out_of_memory ? "is out of memory" : "refused a command", message));
}

void Inbox::note_loss(std::string_view message) {
  loss.emplace(ErrorCode::device_lost, fmt::format("the device was lost ({}); open a new one", message));
}

void Gpu::describe(const WGPULimits& limits, bool timers) {
  // WebGPU rounds each shared variable up to 16 bytes, and every kernel may have one of the emitter's.
  constexpr std::uint32_t shared_margin = 256;
  constexpr std::uint64_t addressable = sizeof(void*) == 4 ? std::uint64_t{1} << 30 : std::uint64_t{1} << 40;
  Limits& ours = info.limits;
  ours.lanes = std::min({limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX, 1024U});
  ours.views = std::min(limits.maxStorageBuffersPerShaderStage, wgsl::most_views);
  ours.shared_bytes = std::max(limits.maxComputeWorkgroupStorageSize - shared_margin, ours.shared_bytes);
  ours.argument_bytes = 4096;
  ours.groups = limits.maxComputeWorkgroupsPerDimension;
  ours.buffer_bytes = std::min(limits.maxBufferSize, addressable);
  ours.view_bytes = limits.maxStorageBufferBindingSize / 16 * 16;
  ours.view_alignment = limits.minStorageBufferOffsetAlignment;
  if (info.name.starts_with("llvmpipe")) ours.loop_iterations = 65535;
  ours.texture_size = info.render ? limits.maxTextureDimension2D : 0;
  ours.texture_layers = info.render ? limits.maxTextureArrayLayers : 0;

  info.native_language = "wgsl";
  info.capabilities.timers = timers;
  info.capabilities.native_handles = true;
  info.capabilities.only_small_points = true;
}

void Gpu::check() const {
  if (inbox->loss) throw Error(*inbox->loss);
  if (const std::optional<Error> error = std::exchange(inbox->error, {})) throw Error(*error);
}

void Gpu::wait(const Request& request) const {
  while (!request->arrived && !inbox->loss) poll(request.get());
  check();
  if (request->failure) throw Error(*request->failure);
}

void Gpu::finish_checking(ErrorCode code) const {
  const Request memory = pop_errors();
  const Request validity = pop_errors();
  wait(memory);
  try {
    wait(validity);
  } catch (const Error& error) {
    if (!validity->failure || inbox->loss) throw;
    throw Error(code, error.what());
  }
}

Unique<WGPUBuffer> Gpu::make_buffer(std::uint64_t size, std::uint32_t usage, const std::string& label) const {
  const WGPUBufferDescriptor desc{.label = text(label.c_str()), .usage = usage, .size = size};
  const auto make = [&] { return own(wgpuDeviceCreateBuffer(device.get(), &desc)); };

  // A small one is not worth a round trip. If it fails, the next submission says so.
  constexpr std::uint64_t small = 1U << 20;
  return size < small ? make() : checked(ErrorCode::out_of_memory, make);
}

}  // namespace gimbal::hal::backend::webgpu

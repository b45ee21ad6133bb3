#include "devices.hpp"

#include <fmt/format.h>
#include <gimbal/support/console.hpp>
#include <gimbal/support/system.hpp>

#include <algorithm>
#include <cctype>

namespace gimbal::sandbox::detail {
namespace {

std::string with_default(std::string request, const char* variable) {
  if (request.empty()) request = gimbal::detail::environment(variable);
  std::ranges::transform(request, request.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return request.empty() ? "auto" : request;
}

bool names(const std::string& request, const hal::Device& device) {
  return device && (request == device.info().backend || request == flag_value(device.info()));
}

hal::Device open_one(const std::string& name, bool render, const DeviceRequest& request) {
  const auto log = [count = request.messages](std::string_view message) {
    ++*count;
    gimbal::detail::tell(message);
  };
  return hal::Device::open({.backend = name,
                            .render = render,
                            .validate = request.validate,
                            .log = log,
                            .window = render ? request.window : std::nullopt});
}

hal::Device open_compute(const DeviceRequest& request, const hal::Device& render, const hal::Device& current) {
  const std::string name = with_default(request.compute, "GIMBAL_COMPUTE");
  const hal::DeviceInfo& renderer = render.info();
  // On a real GPU nothing beats sharing the renderer's memory. Beside a software driver, native code does.
  const bool best_shared = name == "auto" && renderer.is_gpu();
  if (renderer.compute && (best_shared || names(name, render))) return render;
  if (names(name, current)) return current;
  hal::Device opened = open_one(name, false, request);
  if (same_adapter(opened.info(), renderer)) return render;
  return current && same_adapter(opened.info(), current.info()) ? current : opened;
}

}  // namespace

Devices open_devices(const DeviceRequest& request, const Devices& current) {
  const std::string name = with_default(request.render, "GIMBAL_RENDER");
  const bool unchanged = current.render && (name == "auto" || names(name, current.render));
  Devices devices{.render = unchanged ? current.render : open_one(name, true, request)};
  // A compute device that was opened without graphics cannot stand in for the renderer, so it is never reused as one.
  devices.compute = open_compute(request, devices.render, current.compute);
  return devices;
}

hal::Sharing probe_sharing(const Devices& devices) {
  return hal::SharedBuffer<float4>(devices.compute, devices.render, {.count = 1, .label = "probe"}).sharing();
}

std::string flag_value(const hal::Adapter& adapter) { return fmt::format("{}:{}", adapter.backend, adapter.index); }

bool same_adapter(const hal::Adapter& a, const hal::Adapter& b) { return a.backend == b.backend && a.index == b.index; }

}  // namespace gimbal::sandbox::detail

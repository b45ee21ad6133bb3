#pragma once

#include <gimbal/hal/hal.hpp>

#include <atomic>

namespace gimbal::sandbox::detail {

/// Counts what the drivers' validation says. It outlives the devices, which may complain as they close.
using MessageCount = std::shared_ptr<std::atomic<int>>;

struct DeviceRequest {
  std::string render;
  std::string compute;
  bool validate = false;
  MessageCount messages = std::make_shared<std::atomic<int>>(0);
  std::optional<hal::SurfaceDesc> window;  ///< What the renderer must be able to show.
};

struct Devices {
  hal::Device render;
  hal::Device compute;
};

/// Reuses a device of `current` where the request names it, and opens one device once for both jobs.
Devices open_devices(const DeviceRequest& request, const Devices& current = {});

/// How a shared buffer would reach the renderer.
hal::Sharing probe_sharing(const Devices& devices);

/// What `--render` or `--compute` takes to name this adapter.
std::string flag_value(const hal::Adapter& adapter);
bool same_adapter(const hal::Adapter& a, const hal::Adapter& b);

}  // namespace gimbal::sandbox::detail

#pragma once

#include <gimbal/hal/device.hpp>
#include <gimbal/ml/environment.hpp>

// A world that is written as kernels trains with no step passing through the host:
//
//   1. Write two kernels that include <gimbal/ml/environment.kernel>. An item is one copy of the world.
//   2. Derive from DeviceEnvironment, keep the state of all copies in one buffer, and dispatch the kernels.
//   3. Give `TaskDesc::make_on_device` in place of `make`.
namespace gimbal::rl {

/// What the trainer and the kernels exchange. Each view has one part for each copy, and the parts follow each other.
struct DeviceViews {
  hal::View<uint4> starts;   ///< For `reset` to read, with `is_starting` and `start_uniform`.
  hal::View<float> actions;  ///< For `step` to read. They are within their ranges, and a choice is one float.
  hal::View<float>
      observations;            ///< For `step` to write, also when the episode ends, and `reset` for those that start.
  hal::View<float2> outcomes;  ///< For `step` to write, with `outcome`.
  hal::View<float> figures;    ///< For `step` to write: one for each of `figure_names`.
};

/// Many copies of a world, on a device. What it records is replayed, so everything that changes must be in buffers.
class DeviceEnvironment {
public:
  DeviceEnvironment() = default;
  DeviceEnvironment(const DeviceEnvironment&) = delete;
  DeviceEnvironment& operator=(const DeviceEnvironment&) = delete;
  virtual ~DeviceEnvironment() = default;

  /// Records the start of an episode in each copy that `is_starting`. It must leave the others alone.
  virtual void reset(hal::Commands& commands, const DeviceViews& views) const = 0;
  /// Records one step of every copy.
  virtual void step(hal::Commands& commands, const DeviceViews& views) const = 0;
  /// All that the copies remember, in whole words. A checkpoint holds it.
  virtual hal::ByteView state() const = 0;
  /// Measures of an episode, such as the distance covered. An evaluation reports their means after the last step.
  virtual std::vector<std::string> figure_names() const { return {}; }
};

}  // namespace gimbal::rl

#pragma once

#include <gimbal/compute/array.hpp>
#include <gimbal/ml/task.hpp>

#include "quadrotor.kernel.hpp"

namespace gimbal::demos {

/// The gates in their order: a figure of eight that crosses over itself.
std::vector<quadrotor_kernels::Gate> race_course();

/// Copies of a quadrotor on a device, which do not meet each other.
class Quadrotors final : public rl::DeviceEnvironment {
public:
  Quadrotors(const hal::Device& device, std::uint32_t copies)
      : drones(device, copies, "drones"), gates_(device, race_course(), "gates") {}

  void reset(hal::Commands& commands, const rl::DeviceViews& views) const override;
  void step(hal::Commands& commands, const rl::DeviceViews& views) const override;
  hal::ByteView state() const override { return drones.view(); }
  std::vector<std::string> figure_names() const override { return {"gates", "success"}; }

  compute::Array<quadrotor_kernels::Drone> drones;

private:
  std::uint32_t gate_count() const { return static_cast<std::uint32_t>(gates_.size()); }

  compute::Array<quadrotor_kernels::Gate> gates_;
};

inline constexpr float quadrotor_step_seconds = 0.02F;
extern const rl::Task quadrotor_task;

}  // namespace gimbal::demos

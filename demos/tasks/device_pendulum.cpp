#include "device_pendulum.hpp"

#include <gimbal/compute/array.hpp>

#include "pendulum.kernel.hpp"

namespace gimbal::demos {
namespace {

/// Copies of the pendulum on a device.
class DevicePendulums final : public rl::DeviceEnvironment {
public:
  DevicePendulums(const hal::Device& device, std::uint32_t copies) : rods_(device, copies, "pendulums") {}

  void reset(hal::Commands& commands, const rl::DeviceViews& views) const override {
    commands.dispatch(pendulum_kernels::reset_pendulums, rods_.size(), rods_, views.observations, views.starts);
  }
  void step(hal::Commands& commands, const rl::DeviceViews& views) const override {
    commands.dispatch(pendulum_kernels::step_pendulums, rods_.size(), rods_, views.observations, views.outcomes,
                      views.actions);
  }
  hal::ByteView state() const override { return rods_.view(); }

private:
  compute::Array<float2> rods_;
};

}  // namespace

rl::TaskDesc device_pendulum() {
  return {.name = "device-pendulum",
          .summary = "The pendulum as kernels, with thousands of copies on the device",
          .spaces = {.observations = 3, .actions = {{-2, 2}}},
          .episode_steps = 200,
          .sac = {.steps = 20'000, .hidden = {64, 64}, .learning_rate = 2e-3F, .discount = 0.98F, .target_rate = 0.01F},
          .ppo = {.steps = std::uint64_t{50} * 4096 * 32,
                  .environments = 4096,
                  .horizon = 32,
                  .batch = 16384,
                  .learning_rate = 1e-3F,
                  .discount = 0.95F,
                  .epochs = 4,
                  .clip_norm = 0,
                  .deviation = 1},
          .make_on_device = [](const hal::Device& device, std::uint32_t copies) {
            return std::make_unique<DevicePendulums>(device, copies);
          }};
}

}  // namespace gimbal::demos

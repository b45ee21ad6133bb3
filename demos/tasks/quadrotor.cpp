#include "quadrotor.hpp"

#include <gimbal/hal/math.hpp>

#include <numbers>

namespace gimbal::demos {

std::vector<quadrotor_kernels::Gate> race_course() {
  constexpr int count = 8;
  constexpr float opening = 0.9F;
  const auto track = [](float t) { return Vec3{9 * std::sin(t), 2.9F + 1.2F * std::cos(t), 4.5F * std::sin(2 * t)}; };

  std::vector<quadrotor_kernels::Gate> gates;
  for (int i = 0; i < count; ++i) {
    const float t = 2 * std::numbers::pi_v<float> * static_cast<float>(i) / count;
    const Vec3 center = track(t);
    const Vec3 way = normalize((track(t + 0.01F) - center) * Vec3{1, 0, 1});
    gates.push_back({{center.x, center.y, center.z, opening}, {way.x, way.y, way.z, 0}});
  }
  return gates;
}

void Quadrotors::reset(hal::Commands& commands, const rl::DeviceViews& views) const {
  commands.dispatch(quadrotor_kernels::reset_drones, drones.size(), drones, views.observations, views.starts, gates_,
                    gate_count());
}

void Quadrotors::step(hal::Commands& commands, const rl::DeviceViews& views) const {
  commands.dispatch(quadrotor_kernels::step_drones, drones.size(), drones, views.observations, views.outcomes,
                    views.figures, views.actions, gates_, gate_count());
}

const rl::Task quadrotor_task{{
    .name = "quadrotor",
    .summary = "Race a quadrotor through gates by its four rotors, with thousands of copies on the device",
    .spaces = {.observations = 22, .actions = std::vector<rl::Range>(4, {0.1F, 1})},
    .episode_steps = 750,
    .sac = {.steps = 4'000'000,
            .environments = 256,
            .batch = 1024,
            .updates_per_step = 0.03F,
            .warmup = 20'000,
            .temperature = 0.02F},
    .ppo = {.steps = 40'000'000,
            .environments = 4096,
            .horizon = 32,
            .hidden = {64, 64, 64},
            .batch = 8192,
            .learning_rate = 1.5e-3F,
            .epochs = 3,
            .deviation = 0.4F,
            .decay_steps = 40'000'000},
    .make_on_device = [](const hal::Device& device,
                         std::uint32_t copies) { return std::make_unique<Quadrotors>(device, copies); },
}};

}  // namespace gimbal::demos

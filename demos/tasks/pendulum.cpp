#include "pendulum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "device_pendulum.hpp"

namespace gimbal::demos {

void Pendulum::reset(std::uint64_t seed, std::span<float> observation) {
  rl::Noise noise(seed);
  angle = std::numbers::pi * noise.uniform(-1, 1);
  speed = noise.uniform(-1, 1);
  observe(observation);
}

rl::Outcome Pendulum::step(std::span<const float> action, std::span<float> observation) {
  constexpr double seconds = 0.05;
  const double torque = std::clamp(action[0], -2.F, 2.F);
  const double lean = std::remainder(angle, 2 * std::numbers::pi);
  const double cost = lean * lean + 0.1 * speed * speed + 0.001 * torque * torque;
  speed = std::clamp(speed + (15 * std::sin(angle) + 3 * torque) * seconds, -8.0, 8.0);
  angle += speed * seconds;
  observe(observation);
  return {.reward = static_cast<float>(-cost)};
}

void Pendulum::observe(std::span<float> observation) const {
  observation[0] = static_cast<float>(std::cos(angle));
  observation[1] = static_cast<float>(std::sin(angle));
  observation[2] = static_cast<float>(speed);
}

const rl::Task pendulum_task{{
    .name = "pendulum",
    .summary = "Swing a rod up with a weak motor, as in Gymnasium's Pendulum-v1",
    .spaces = {.observations = 3, .actions = {{-2, 2}}},
    .episode_steps = 200,
    .make = [] { return std::make_unique<Pendulum>(); },
    .algorithm = rl::Algorithm::sac,
    .sac = {.steps = 20'000, .hidden = {64, 64}, .learning_rate = 2e-3F, .discount = 0.98F, .target_rate = 0.01F},
    .ppo = {.steps = 200'000, .learning_rate = 1e-3F, .lambda = 0.9F, .deviation = 1, .decay_steps = 200'000},
}};

const rl::Task device_pendulum_task{device_pendulum()};

}  // namespace gimbal::demos

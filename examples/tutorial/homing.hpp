#pragma once

#include <gimbal/ml/rl.hpp>

#include "engine.hpp"

/// A ball starts somewhere on the floor. The policy pushes it, and is paid for keeping it near the middle.
class Homing final : public gimbal::rl::Environment {
public:
  static gimbal::rl::Spaces spaces() { return {.observations = 4, .actions = {{-10, 10}, {-10, 10}}}; }

  void reset(std::uint64_t seed, std::span<float> observation) override {
    gimbal::rl::Noise noise(seed);
    world.balls = {{{noise.uniform(-4, 4), 0.5F, noise.uniform(-4, 4)}, {}}};
    observe(observation);
  }

  gimbal::rl::Outcome step(std::span<const float> action, std::span<float> observation) override {
    push(action, 0.05F);
    world.step(0.05F);
    observe(observation);
    return {.reward = -distance()};
  }

  void observe(std::span<float> observation) const {
    const Ball& ball = world.balls[0];
    std::ranges::copy(std::array{ball.position.x, ball.position.z, ball.velocity.x, ball.velocity.z},
                      observation.begin());
  }
  void push(std::span<const float> action, float seconds) {
    world.balls[0].velocity += gimbal::Vec3{action[0], 0, action[1]} * seconds;
  }
  float distance() const { return std::hypot(world.balls[0].position.x, world.balls[0].position.z); }

  World world;
};

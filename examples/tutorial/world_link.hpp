#pragma once

#include <gimbal/physics_link/link.hpp>

#include "engine.hpp"

/// The floor is body 0, and ball i is body i + 1.
class WorldLink final : public gimbal::link::Link {
public:
  explicit WorldLink(World& world) : Link("Tiny", gimbal::link::Axis::y), world_(world) {}

  void advance(float seconds) override { world_.step(seconds); }

  void scan() override {
    report({.motion = gimbal::link::Motion::fixed}, {});
    for (std::size_t i = 0; i < world_.balls.size(); ++i)
      report({gimbal::link::Native(i + 1)}, {world_.balls[i].position});
  }

  gimbal::link::Shape shape(const gimbal::link::Body& body) override {
    if (body.native.value == 0) return {{gimbal::link::PartKind::plane}};
    const float radius = world_.balls[body.native.value - 1].radius;
    return {{gimbal::link::PartKind::sphere, {radius, radius, radius}}};
  }

  gimbal::link::Dynamics dynamics(const gimbal::link::Body& body) const override {
    if (body.native.value == 0) return {};
    const Ball& ball = world_.balls[body.native.value - 1];
    return {.center_of_mass = ball.position, .velocity = ball.velocity, .inverse_mass = 1};
  }

private:
  World& world_;
};

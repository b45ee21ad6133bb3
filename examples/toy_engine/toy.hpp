#pragma once

#include <gimbal/hal/math.hpp>

#include <vector>

// The engine: balls of one density that bounce on each other and on the floor. Z is up.
namespace toy {

using gimbal::Vec3;

struct Ball {
  Vec3 position;
  Vec3 velocity;
  float radius = 0.5F;
  float inverse_mass() const { return 1 / (radius * radius * radius); }
};

struct World {
  std::vector<Ball> balls;

  void step(float seconds) {
    for (Ball& ball : balls) {
      ball.velocity.z -= 9.81F * seconds;
      ball.position += ball.velocity * seconds;
      if (ball.position.z >= ball.radius) continue;
      ball.position.z = ball.radius;
      ball.velocity = {0.95F * ball.velocity.x, 0.95F * ball.velocity.y, 0.7F * std::abs(ball.velocity.z)};
    }
    for (std::size_t i = 0; i < balls.size(); ++i)
      for (std::size_t j = 0; j < i; ++j) collide(balls[i], balls[j]);
  }

  static void collide(Ball& a, Ball& b) {
    const float depth = a.radius + b.radius - length(a.position - b.position);
    if (depth <= 0) return;
    const Vec3 normal = normalize(a.position - b.position);
    const float closing = std::max(dot(b.velocity - a.velocity, normal), 0.0F);
    const float share = a.inverse_mass() / (a.inverse_mass() + b.inverse_mass());
    a.position += normal * (depth * share);
    b.position -= normal * (depth * (1 - share));
    a.velocity += normal * (1.7F * closing * share);
    b.velocity -= normal * (1.7F * closing * (1 - share));
  }
};

}  // namespace toy

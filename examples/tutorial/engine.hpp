#pragma once

#include <gimbal/hal/math.hpp>

#include <vector>

struct Ball {
  gimbal::Vec3 position;
  gimbal::Vec3 velocity;
  float radius = 0.5F;
};

/// Balls of one mass, which bounce on each other and on the floor.
struct World {
  std::vector<Ball> balls;

  void step(float seconds) {
    for (Ball& ball : balls) {
      ball.velocity.y -= 9.81F * seconds;
      ball.position += ball.velocity * seconds;
      if (ball.position.y > ball.radius) continue;
      ball.position.y = ball.radius;
      ball.velocity.y = 0.6F * std::abs(ball.velocity.y);
    }
    for (std::size_t i = 0; i < balls.size(); ++i)
      for (std::size_t j = 0; j < i; ++j) collide(balls[i], balls[j]);
  }

  static void collide(Ball& a, Ball& b) {
    if (length(a.position - b.position) > a.radius + b.radius) return;
    const gimbal::Vec3 normal = normalize(a.position - b.position);
    const float closing = std::max(dot(b.velocity - a.velocity, normal), 0.0F);
    a.velocity += normal * (0.8F * closing);
    b.velocity -= normal * (0.8F * closing);
  }
};

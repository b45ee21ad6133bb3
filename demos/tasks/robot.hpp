#pragma once

#include <BulletDynamics/Featherstone/btMultiBodyConstraintSolver.h>
#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>
#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <gimbal/ml/task.hpp>

#include <optional>

#include "../bullet_world.hpp"

namespace gimbal::demos {

/// Bullet's pools are megabytes by default, which a world that is made for each episode cannot afford.
struct SmallPools : btDefaultCollisionConfiguration {
  SmallPools();
};

/// One articulated body in a world of its own. Training and the demos both drive it through `observe` and `act`.
class Robot : public OwningWorld<btMultiBodyDynamicsWorld, SmallPools, btMultiBodyConstraintSolver> {
public:
  static constexpr float control_seconds = 0.02F;

  /// Puts it at the start of an episode.
  virtual void place(rl::Noise& noise) = 0;
  virtual void observe(std::span<float> observation) const = 0;
  /// Holds for the next `control_seconds`.
  virtual void act(std::span<const float> action) = 0;
  /// By `control_seconds`. In a demo the link does this.
  void advance();
  virtual bool fallen() const { return false; }

  const int substeps;
  btMultiBody& body;

protected:
  Robot(int substep_count, int links, float base_mass, Vec3 base_inertia);

  /// Call once the links are set up.
  void add_body();
  /// Its parts touch the rest of the world, but not each other. Link -1 is the base.
  void add_part(int link, btCollisionShape& shape);
  /// Call after setting positions.
  void update_parts();
  /// Adds the motors' forces, before each of the engine's steps.
  virtual void drive() = 0;
};

/// An environment with a new world for each episode: Bullet keeps contacts from step to step, and an episode must
/// depend on its seed alone.
template <class Kind> class RobotEnvironment : public rl::Environment {
public:
  void reset(std::uint64_t seed, std::span<float> observation) override {
    noise = rl::Noise(seed);
    steps = 0;
    robot.emplace().place(noise);
    robot->observe(observation);
  }

  rl::Outcome step(std::span<const float> action, std::span<float> observation) override {
    shove();
    robot->act(action);
    robot->advance();
    ++steps;
    robot->observe(observation);
    return {.reward = reward(), .terminated = robot->fallen()};
  }

protected:
  /// Now and then, so that the policy also copes with the user's mouse.
  virtual void shove() = 0;
  virtual float reward() = 0;

  std::optional<Kind> robot;
  rl::Noise noise{0};
  int steps = 0;
};

}  // namespace gimbal::demos

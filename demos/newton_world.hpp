#pragma once

#include <gimbal/physics_link/newton.hpp>

namespace gimbal::demos {

/// A Newton world with gravity, and the few calls that it takes to fill one.
class NewtonScene {
public:
  explicit NewtonScene(Vec3 pull = {0, -9.81F, 0}) : gravity(pull) { NewtonWorldSetUserData(world, this); }
  NewtonScene(const NewtonScene&) = delete;
  NewtonScene& operator=(const NewtonScene&) = delete;
  ~NewtonScene() { NewtonDestroy(world); }

  /// Uses up the collision. A mass of 0 makes the body fixed.
  NewtonBody* add(NewtonCollision* collision, float mass, const Pose& pose) const {
    NewtonBody* body = NewtonCreateDynamicBody(world, collision, link::to_newton(pose).data());
    if (mass > 0) NewtonBodySetMassProperties(body, mass, collision);
    NewtonDestroyCollision(collision);
    NewtonBodySetLinearDamping(body, 0);
    NewtonBodySetForceAndTorqueCallback(body, weigh);
    return body;
  }

  NewtonCollision* box(Vec3 half) const {
    return NewtonCreateBox(world, 2 * half.x, 2 * half.y, 2 * half.z, 0, nullptr);
  }

  NewtonWorld* const world = NewtonCreate();
  const Vec3 gravity;

private:
  static void weigh(const NewtonBody* body, dFloat /*seconds*/, int /*thread*/) {
    const Vec3 pull = static_cast<NewtonScene*>(NewtonWorldGetUserData(NewtonBodyGetWorld(body)))->gravity;
    dFloat mass = 0, moment = 0;
    NewtonBodyGetMass(body, &mass, &moment, &moment, &moment);
    NewtonBodySetForce(body, std::array<dFloat, 4>{pull.x * mass, pull.y * mass, pull.z * mass}.data());
  }
};

}  // namespace gimbal::demos

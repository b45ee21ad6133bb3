#pragma once

#include <btBulletDynamicsCommon.h>
#include <gimbal/physics_link/bullet.hpp>

namespace gimbal::demos {

using link::from_bullet;
using link::to_bullet;

/// What a Bullet world needs to have before it is made and until it is gone.
template <class Configuration, class Solver> struct BulletParts {
  Configuration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  Solver solver;
  std::vector<std::shared_ptr<void>> owned;
};

/// One of Bullet's own worlds, which also owns its shapes, bodies and joints.
template <class World, class Configuration, class Solver = btSequentialImpulseConstraintSolver>
class OwningWorld : BulletParts<Configuration, Solver>, public World {
public:
  OwningWorld() : World(&this->dispatcher, &this->broadphase, &this->solver, &this->configuration) {
    this->setGravity({0, -9.81F, 0});
  }

  template <class T, class... Arguments> T& make(Arguments&&... arguments) {
    auto object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    this->owned.push_back(object);
    return *object;
  }

  /// A mass of 0 makes it fixed.
  btRigidBody& add(btCollisionShape& shape, float mass, const Pose& pose) {
    btVector3 inertia(0, 0, 0);
    if (mass > 0) shape.calculateLocalInertia(mass, inertia);
    auto& body = make<btRigidBody>(mass, nullptr, &shape, inertia);
    body.setCenterOfMassTransform(to_bullet(pose));
    body.setFriction(0.8F);
    this->addRigidBody(&body);
    return body;
  }
  btRigidBody& add_box(Vec3 half, float mass, const Pose& pose) { return add(box(half), mass, pose); }
  btRigidBody& add_ball(float radius, float mass, Vec3 at) { return add(make<btSphereShape>(radius), mass, {at}); }

  btRigidBody& add_floor() { return add(make<btStaticPlaneShape>(btVector3(0, 1, 0), 0.F), 0, {}); }

  btBoxShape& box(Vec3 half) { return make<btBoxShape>(to_bullet(half)); }
  btConvexHullShape& hull(std::span<const Vec3> points) {
    auto& shape = make<btConvexHullShape>();
    for (const Vec3 point : points) shape.addPoint(to_bullet(point), false);
    shape.setMargin(0.005F);
    shape.recalcLocalAabb();
    return shape;
  }

  /// The two bodies of a joint do not collide.
  template <class Joint, class... Arguments> Joint& join(Arguments&&... arguments) {
    auto& joint = make<Joint>(std::forward<Arguments>(arguments)...);
    this->addConstraint(&joint, true);
    return joint;
  }
};

using BulletWorld = OwningWorld<btDiscreteDynamicsWorld, btDefaultCollisionConfiguration>;

inline Vec3 position_of(const btCollisionObject& body) { return from_bullet(body.getWorldTransform().getOrigin()); }

/// A point of the world as a frame of the body, for a joint.
inline btTransform frame_on(const btCollisionObject& body, const Pose& pose) {
  return body.getWorldTransform().inverse() * to_bullet(pose);
}

/// Puts a body somewhere else, with a new velocity.
inline void launch(btRigidBody& body, const Pose& from, Vec3 velocity = {}) {
  body.setCenterOfMassTransform(to_bullet(from));
  body.setLinearVelocity(to_bullet(velocity));
  body.setAngularVelocity({0, 0, 0});
  body.activate();
}

}  // namespace gimbal::demos

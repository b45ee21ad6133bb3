#pragma once

#include <LinearMath/btTransform.h>
#include <gimbal/physics_link/link.hpp>

class btDynamicsWorld;

#ifdef GIMBAL_DETAIL_BULLET_SCALAR
static_assert(sizeof(btScalar) == sizeof(GIMBAL_DETAIL_BULLET_SCALAR),
              "BT_USE_DOUBLE_PRECISION differs from the Bullet that Gimbal was built with");
#endif

namespace gimbal::link {

/// How a Bullet world is stepped and shown.
struct BulletOptions {
  std::optional<Axis> up;  ///< By default, the axis of the world's gravity.
  int substeps = 1;        ///< The engine's steps in each of the link's.
};

/// Links any of Bullet's dynamics worlds. A body's native name is the address of its btCollisionObject. The link writes
/// a serial number to each object's user index 3 while that is -1.
std::unique_ptr<Link> bullet(btDynamicsWorld& world, const BulletOptions& options = {});

/// Gimbal's vectors, rotations and poses as Bullet's.
inline btVector3 to_bullet(Vec3 v) { return {v.x, v.y, v.z}; }
inline btQuaternion to_bullet(Quat q) { return {q.x, q.y, q.z, q.w}; }
inline btTransform to_bullet(const Pose& pose) {
  return btTransform(to_bullet(pose.rotation), to_bullet(pose.position));
}
/// Bullet's as Gimbal's, in single precision.
inline Vec3 from_bullet(const btVector3& v) {
  return {static_cast<float>(v.x()), static_cast<float>(v.y()), static_cast<float>(v.z())};
}
Pose from_bullet(const btTransform& transform);

}  // namespace gimbal::link

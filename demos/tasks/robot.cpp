#include "robot.hpp"

namespace gimbal::demos {
namespace {

btDefaultCollisionConstructionInfo small_pool_sizes() {
  btDefaultCollisionConstructionInfo info;
  info.m_defaultMaxPersistentManifoldPoolSize = 32;
  info.m_defaultMaxCollisionAlgorithmPoolSize = 32;
  return info;
}

}  // namespace

SmallPools::SmallPools() : btDefaultCollisionConfiguration(small_pool_sizes()) {}

Robot::Robot(int substep_count, int links, float base_mass, Vec3 base_inertia)
    : substeps(substep_count),
      body(make<btMultiBody>(links, base_mass, to_bullet(base_inertia), base_mass == 0, false)) {
  constexpr bool before_the_step = true;
  setInternalTickCallback(
      [](btDynamicsWorld* world, btScalar) { static_cast<Robot*>(world->getWorldUserInfo())->drive(); }, this,
      before_the_step);
}

void Robot::advance() {
  for (int i = 0; i < substeps; ++i) stepSimulation(control_seconds / static_cast<float>(substeps), 0);
}

void Robot::add_body() {
  body.finalizeMultiDof();
  body.setLinearDamping(0);
  body.setAngularDamping(0);
  addMultiBody(&body);
}

void Robot::add_part(int link, btCollisionShape& shape) {
  auto& part = make<btMultiBodyLinkCollider>(&body, link);
  part.setCollisionShape(&shape);
  part.setFriction(1);
  if (link < 0)
    body.setBaseCollider(&part);
  else
    body.getLink(link).m_collider = &part;
  constexpr int robot_group = btBroadphaseProxy::CharacterFilter;
  addCollisionObject(&part, robot_group, ~robot_group);
}

void Robot::update_parts() {
  btAlignedObjectArray<btQuaternion> rotations;
  btAlignedObjectArray<btVector3> origins;
  body.forwardKinematics(rotations, origins);
  body.updateCollisionObjectWorldTransforms(rotations, origins);
}

}  // namespace gimbal::demos

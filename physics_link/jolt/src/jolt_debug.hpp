#pragma once

#include <gimbal/physics_link/jolt.hpp>

#include <Jolt/Physics/Body/Body.h>

// What a Jolt system tells of its contacts and joints.
namespace gimbal::link {

template <class V> Vec3 from_jolt(const V& v) {
  return {static_cast<float>(v.GetX()), static_cast<float>(v.GetY()), static_cast<float>(v.GetZ())};
}
inline Quat from_jolt(const JPH::Quat& q) { return {q.GetX(), q.GetY(), q.GetZ(), q.GetW()}; }
inline JPH::Vec3 to_jolt(Vec3 v) { return {v.x, v.y, v.z}; }

namespace jolt_debug {

/// Those of a dynamic body, but not with dynamic bodies of a higher id. Jolt does not tell their forces.
void list_contacts(const JPH::PhysicsSystem& system, const JPH::Body& body, std::vector<ContactPoint>& out);
void draw_joints(const JPH::PhysicsSystem& system, DebugLines& out);
void draw_limits(const JPH::PhysicsSystem& system, DebugLines& out);

}  // namespace jolt_debug
}  // namespace gimbal::link

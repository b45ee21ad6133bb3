#pragma once

#include <gimbal/physics_link/bullet.hpp>

// What a Bullet world tells of its contacts and joints.
namespace gimbal::link::bullet_debug {

/// `step_seconds` is the length of the engine's last step, which turns its impulses into forces.
void list_contacts(const btDynamicsWorld& world, float step_seconds, std::vector<ContactPoint>& out);
void draw_joints(const btDynamicsWorld& world, DebugLines& out);
void draw_limits(const btDynamicsWorld& world, DebugLines& out);

}  // namespace gimbal::link::bullet_debug

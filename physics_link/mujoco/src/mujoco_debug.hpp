#pragma once

#include "mujoco_shapes.hpp"

// The debug layers of a MuJoCo world. The data's positions must be up to date.
namespace gimbal::link::mujoco_debug {

void draw_joints(const mjModel& model, const mjData& data, DebugLines& out);
void draw_limits(const mjModel& model, const mjData& data, DebugLines& out);
void draw_bounds(const mjModel& model, const mjData& data, DebugLines& out);
void draw_tendons(const mjModel& model, const mjData& data, DebugLines& out);
void draw_sites(const mjModel& model, const mjData& data, DebugLines& out);

}  // namespace gimbal::link::mujoco_debug

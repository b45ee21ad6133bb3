#pragma once

#include "mujoco_shapes.hpp"

namespace gimbal::link::mujoco_shapes {

/// MuJoCo's and URDF's colours are as a screen shows them.
Color color_at(const float* rgba);
/// Whether a geom's colour is still MuJoCo's default.
bool is_default_color(const float* rgba);

}  // namespace gimbal::link::mujoco_shapes

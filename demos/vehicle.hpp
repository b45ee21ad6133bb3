#pragma once

#include "landscape.hpp"

// The island and its car, which the demos `vehicle` and `night` share.
namespace gimbal::demos {

float island_height(float x, float z);
/// On the middle of the track, facing along it.
Pose on_track(float angle, float above);

/// What `add_rally` made. The stage keeps it.
struct Rally {
  link::Mirror& mirror;
  btRigidBody& chassis;
};

/// Adds the island, and a car with lamps that are off. The camera follows the car.
Rally add_rally(sandbox::Stage& stage);

}  // namespace gimbal::demos

#pragma once

#include "bullet_world.hpp"
#include "props.hpp"

namespace gimbal::demos {

/// Rolling noise from about -1 to 1, whose largest features are 1 wide.
float hills(float x, float z);

struct Landscape {
  float side = 100;  ///< It is square, and centred.
  std::function<float(float x, float z)> height;
  /// From 0 to 1: how much of a place is bare track, where no tree grows.
  std::function<float(float x, float z)> track = [](float, float) { return 0.F; };
  float snow_line = 100;
  int trees = 200;
};

/// Adds a height field of sand, grass, rock and snow, with firs on it and a sea at y = 0.
void add_landscape(sandbox::Stage& stage, BulletWorld& world, link::Mirror& mirror, const Landscape& land);

}  // namespace gimbal::demos

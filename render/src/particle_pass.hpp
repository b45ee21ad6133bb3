#pragma once

#include "frame.hpp"

// Both draw in a pass that the caller has opened.
namespace gimbal::render::detail {

void draw_particles(Frame& frame, const TargetFormat& format);
void draw_particle_shadows(Frame& frame, hal::Draw draw);

}  // namespace gimbal::render::detail

#pragma once

#include <gimbal/particles/deformables.hpp>
#include <gimbal/particles/fluid.hpp>
#include <gimbal/physics_link/coupling.hpp>

#include "bullet_world.hpp"
#include "props.hpp"

// What the demos of fluid, cloth and soft bodies share. Call those that take a link inside `Stage::on_devices`.
namespace gimbal::demos {

/// The `particles` setting. Its default runs from `few` on a processor to `many` on a discrete GPU.
int particle_count(sandbox::Stage& stage, int few, int many);

/// A floor, and walls round `tank` that are drawn only at the back and the ends, up to `rim`.
void add_tank(sandbox::Stage& stage, BulletWorld& world, link::Mirror& mirror, const Bounds& tank, float rim);
/// Fills a `share` of the tank's length up to `level` with water that is coupled to the link, stepped and drawn.
void add_water(sandbox::Stage& stage, link::Link& link, Bounds tank, float share, float level);

/// Couples, steps and draws the bodies, with one material for each.
particles::Deformables& add_deformables(sandbox::Stage& stage, link::Link& link, particles::DeformablesDesc desc,
                                        std::span<const render::MaterialId> materials);

}  // namespace gimbal::demos

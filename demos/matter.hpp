#pragma once

#include <gimbal/particles/deformables.hpp>
#include <gimbal/particles/fluid.hpp>
#include <gimbal/physics_link/coupling.hpp>

#include "bullet_world.hpp"
#include "props.hpp"

// What the demos of fluid, cloth and soft bodies share. Call those that take a link or contacts inside
// `Stage::on_devices`.
namespace gimbal::demos {

/// The `particles` setting. Its default runs from `few` on a processor to `many` on a discrete GPU.
int particle_count(sandbox::Stage& stage, int few, int many);

/// The colliders of a linked world.
struct Contacts {
  Contacts(const hal::Device& device, link::Link& link, std::function<bool(const link::Body&)> couples = {},
           std::uint64_t mesh_bytes = 1U << 20U)
      : colliders(device, {.capacity = 256, .mesh_bytes = mesh_bytes}),
        coupling(link, colliders, {std::move(couples)}) {}

  /// Steps a solver, or a group of them, before each of the world's steps.
  template <class Solver> void drive(sandbox::Stage& stage, Solver& solver) {
    stage.on_step([this, &solver](float seconds) { coupling.step(seconds, [&] { solver.step(seconds); }); });
  }

  particles::Colliders colliders;
  link::Coupling coupling;
};

/// A floor, and walls round `tank` that are drawn only at the back and the ends, up to `rim`.
void add_tank(sandbox::Stage& stage, BulletWorld& world, link::Mirror& mirror, const Bounds& tank, float rim);
/// The link's bodies, other than that floor and those walls, which are left to the fluid's own.
Contacts& contacts_in_tank(sandbox::Stage& stage, link::Link& link, const Bounds& tank,
                           std::uint64_t mesh_bytes = 1U << 20U);
/// An empty fluid in that tank with room for `volume`, in about `count` particles.
particles::FluidDesc fluid_in_tank(Bounds tank, float volume, int count);

/// Makes a fluid that is drawn, reported and exported, but not stepped. There is a look for each liquid.
particles::Fluid& add_fluid(sandbox::Stage& stage, Contacts& contacts, particles::FluidDesc desc,
                            const std::vector<render::Water>& looks = {{}});
/// Fills a `share` of the tank's length up to `level` with water that is coupled to the link, stepped and drawn.
void add_water(sandbox::Stage& stage, link::Link& link, const Bounds& tank, float share, float level);

/// Bands of `thread` across the cloth, or both ways as in gingham.
render::MaterialId weave(render::Scene& scene, std::uint32_t ground, std::uint32_t thread, int bands, bool checked);
/// Makes bodies that are drawn, with one material for each, and exported, but not stepped.
particles::Deformables& add_deformables(sandbox::Stage& stage, Contacts& contacts, particles::DeformablesDesc desc,
                                        std::span<const render::MaterialId> materials);
/// The same, coupled to the link and stepped.
particles::Deformables& add_deformables(sandbox::Stage& stage, link::Link& link, particles::DeformablesDesc desc,
                                        std::span<const render::MaterialId> materials);

}  // namespace gimbal::demos

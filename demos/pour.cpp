#include "matter.hpp"

namespace gimbal::demos {
namespace {

constexpr float tarpaulin_side = 1.5F;
constexpr Vec3 tarpaulin_corner{-0.75F, 1.05F, -0.75F};

/// It is cut as a bowl, and held by its corners.
particles::DeformablesDesc hang_tarpaulin(float spacing) {
  const auto side = static_cast<std::uint32_t>(std::clamp(tarpaulin_side / (1.5F * spacing), 12.F, 64.F));
  particles::Cloth cloth =
      particles::sheet({tarpaulin_corner, {tarpaulin_side, 0, 0}, {0, 0, tarpaulin_side}, side, side});
  for (Vec3& p : cloth.positions)
    p.y -= 0.1F * (2 - (p.x * p.x + p.z * p.z) / 0.5625F) + 0.25F * std::cos(2.09F * p.x) * std::cos(2.09F * p.z);
  cloth.pins = {0, side - 1, side * (side - 1), side * side - 1};
  cloth.density = 3;
  cloth.shear_stiffness = 300;
  cloth.max_stretch = 0.02F;
  return {.cloths = {cloth}, .substep_rate = 45.F * side};
}

void pour(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  const Bounds tank{{-1.5F, 0, -1.1F}, {1.5F, 3, 1.1F}};
  add_tank(stage, world, mirror, tank, 0.3F);
  for (const float x : {-0.79F, 0.79F})
    for (const float z : {-0.79F, 0.79F})
      mirror.set_look(&world.add(world.make<btCylinderShape>(btVector3(0.04F, 0.55F, 0.04F)), 0, {{x, 0.55F, z}}),
                      {.color = slate});

  const Vec3 spout{-0.65F, 1.7F, -0.1F};
  render::Scene& scene = stage.scene();
  scene.add({scene.add_mesh(render::cylinder_mesh(0.14F, 1)),
             steel(stage).material,
             {spout - Vec3{0.97F, 0, 0}, about_z(pi / 2)}});
  const std::array materials{weave(scene, 0xe8573f, 0xfbf3e6, 9, false)};
  auto& flow = stage.keep<float>(1.3F);
  stage.tune("flow", flow, 0, 3);

  stage.on_devices([&stage, &mirror, &flow, tank, spout, materials] {
    particles::FluidDesc desc = fluid_in_tank(tank, 1.1F, particle_count(stage, 5500, 400'000));
    // Coarse water can neither hold a shallow pool nor be drawn into drops.
    const float pool = desc.spacing < 0.02F ? 5 * desc.spacing : 0;
    desc.viscosity = 1e-3F;
    desc.surface_tension = pool > 0 ? 0.6F : 0;
    Contacts& contacts = contacts_in_tank(stage, mirror.link(), tank);
    particles::Fluid& water = add_fluid(stage, contacts, desc, {{.tint_distance = 0.3F}});
    const auto [lower, upper] = desc.tank;
    water.fill({lower, {upper.x, pool, upper.z}});
    water.carve();
    water.set_drains({{{{lower.x, pool, lower.z}, {lower.x + 2 * desc.spacing, 1, upper.z}}}});
    particles::Deformables& cloth = add_deformables(stage, contacts, hang_tarpaulin(desc.spacing), materials);

    stage.on_step([&water, &flow, spout](float) { water.set_emitters({{{spout, {flow, 0, 0.2F * flow}, 0.11F}}}); });
    contacts.drive(stage, stage.keep<particles::SolverGroup>(stage.compute_device(), contacts.colliders,
                                                             std::vector{&water.solver(), &cloth.solver()}));
  });
  stage.hint("Press B to throw a ball in.");
  stage.camera().look_at({1.25F, 2.3F, 2.9F}, {-0.05F, 0.85F, 0});
}

const sandbox::Demo pour_entry{"pour", "Water pours onto a tarpaulin, fills it and spills over", pour,
                               "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos

#include "matter.hpp"

namespace gimbal::demos {
namespace {

void oil(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  const Bounds tank{{-1.8F, 0, -0.45F}, {1.8F, 3, 0.45F}};
  const float level = 1.1F;
  add_tank(stage, world, mirror, tank, 1.4F);
  const float density = stage.slider("density", 700.F, 300, 1000);

  // One ball floats on the oil, and the other between the two.
  const auto ball = [&](float radius, float own_density, Vec3 at, Color color) -> btRigidBody& {
    btRigidBody& body = world.add_ball(radius, own_density * 4 / 3 * pi * radius * radius * radius, at);
    mirror.set_look(&body, {.color = color});
    return body;
  };
  ball(0.2F, 300, {0.3F, 1.4F, 0}, ivory);
  const btRigidBody& between = ball(0.2F, (density + 1000) / 2, {1.1F, 1.4F, 0.15F}, rgb(0xe8573f));

  stage.on_devices([&stage, &mirror, tank, level, density] {
    const Vec3 size = tank.size();
    particles::FluidDesc desc = fluid_in_tank(tank, size.x * level * size.z, particle_count(stage, 6000, 400'000));
    desc.surface_tension = 1.5F;
    desc.second = {.density = density, .viscosity = 5e-4F, .surface_tension = 1.5F};
    Contacts& contacts = contacts_in_tank(stage, mirror.link(), tank);
    const render::Water amber{.tint = {0.95F, 0.5F, 0.04F},
                              .tint_distance = 0.5F,
                              .deep_color = {0.42F, 0.19F, 0.005F},
                              .refractive_index = 1.47F};
    particles::Fluid& fluid = add_fluid(stage, contacts, desc, {{.tint_distance = 0.6F}, amber});

    // They start side by side, and the water slides under.
    const auto [lower, upper] = desc.tank;
    const float gate = lower.x + std::round(0.35F * size.x / desc.spacing) * desc.spacing;
    fluid.fill({lower, {gate, level, upper.z}}, {}, particles::Liquid::second);
    fluid.fill({{gate, 0, lower.z}, {upper.x, level, upper.z}});
    contacts.drive(stage, fluid);
  });
  stage.report("ball_height", [&between] { return position_of(between).y; });
  stage.hint("Drag the balls to stir, or press B to throw one in.");
  stage.camera().look_at({0.5F, 1.75F, 3.7F}, {0, 0.62F, 0});
}

const sandbox::Demo oil_entry{"oil", "Oil and water start side by side, and end one on the other", oil,
                              "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos

#include "matter.hpp"

namespace gimbal::demos {
namespace {

constexpr float pool_depth = 0.1F;
constexpr float drop_radius = 0.17F;

void add_drop(particles::Fluid& fluid, float speed) {
  const float spacing = fluid.desc().spacing;
  const int reach = static_cast<int>(drop_radius / spacing) + 1;
  std::vector<Vec3> points;
  for (int x = -reach; x < reach; ++x)
    for (int y = -reach; y < reach; ++y)
      for (int z = -reach; z < reach; ++z)
        if (const Vec3 offset = Vec3{x + 0.5F, y + 0.5F, z + 0.5F} * spacing; length(offset) < drop_radius)
          points.push_back(offset + Vec3{0, 0.9F, 0});
  fluid.add(points, std::vector<Vec3>(points.size(), {0, -speed, 0}));
}

// The drop is a hundred times life size, with a surface tension to suit, and time runs at a third of its speed.
void splash(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  const Bounds tank{{-1, 0, -1}, {1, 1.6F, 1}};
  add_tank(stage, world, mirror, tank, 0.25F);
  const float tension = stage.slider("surface_tension", 10.F, 0, 60);
  const float speed = stage.slider("speed", 3.F, 0, 6);

  stage.on_devices([&stage, &mirror, tank, tension, speed] {
    particles::FluidDesc desc = fluid_in_tank(tank, 4 * pool_depth + 0.025F, particle_count(stage, 9000, 600'000));
    desc.surface_tension = tension;
    Contacts& contacts = contacts_in_tank(stage, mirror.link(), tank);
    particles::Fluid& fluid = add_fluid(stage, contacts, desc, {{.tint_distance = 0.18F}});
    fluid.fill({desc.tank.lower, {2, std::round(pool_depth / desc.spacing) * desc.spacing, 2}});
    add_drop(fluid, speed);
    stage.on_step([&fluid](float seconds) { fluid.step(seconds / 3); });
  });
  stage.hint("Press R for another drop.");
  stage.camera().look_at({0.25F, 0.8F, 1.3F}, {0, 0.17F, 0});
}

const sandbox::Demo splash_entry{"splash", "A drop falls into a shallow pool and throws up a crown", splash,
                                 "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos

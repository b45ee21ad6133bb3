#include "matter.hpp"

namespace gimbal::demos {
namespace {

void dam_break(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  const Bounds tank{{-3, 0, -1.125F}, {3, 5, 1.125F}};
  add_tank(stage, world, mirror, tank, 1.3F);

  mirror.set_look(&world.add(world.make<btCylinderShape>(btVector3(0.24F, 0.8F, 0.24F)), 0, {{0.3F, 0.8F, -0.35F}}),
                  {.color = ivory});
  if (stage.toggle("crates", true))
    for (int row = 0; row < 3; ++row)
      for (int i = 0; i + row < 3; ++i) {
        const Vec3 at{1.5F, 0.18F + 0.36F * row, 0.39F * (i + 0.5F * row) - 0.1F};
        mirror.set_look(&world.add_box({0.18F, 0.18F, 0.18F}, 20, {at}),
                        {.color = blend(rgb(0xe8573f), rgb(0xf7b733), row / 2.F)});
      }

  stage.on_devices([&stage, &mirror, tank] { add_water(stage, mirror.link(), tank, 0.33F, 1.7F); });
  stage.camera().look_at({1.1F, 3, 6}, {0.2F, 0.95F, 0});
}

const sandbox::Demo dam_break_entry{"dam-break", "A wall of water falls on a pillar and a stack of crates", dam_break,
                                    "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos

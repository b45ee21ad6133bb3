#include "matter.hpp"

namespace gimbal::demos {
namespace {

particles::DeformablesDesc stack_sheets(int sheets, int count) {
  const auto side = static_cast<std::uint32_t>(std::max(std::sqrt(count / static_cast<float>(sheets)), 6.F));
  particles::DeformablesDesc desc{.substep_rate = std::max(480.F, 20.F * side), .self_collision = true};
  Dice dice;
  for (int i = 0; i < sheets; ++i) {
    // Each is smaller than the last, so that all of them show.
    const float size = 2.5F - 1.4F * along(i, sheets);
    const Quat turn = about_y(0.65F * i);
    const Vec3 across = turn * Vec3{size, 0, 0};
    const Vec3 down = turn * Vec3{0, 0, size};
    const Vec3 middle = Vec3{0, 1.3F + 0.16F * i, 0} + dice.within({0.04F, 0, 0.04F});
    particles::Cloth cloth = particles::sheet({middle - (across + down) / 2, across, down, side, side});
    cloth.density = 0.4F;
    cloth.friction = 1.2F;
    cloth.shear_stiffness = 10;
    cloth.bend_stiffness = 1e-4F;
    desc.cloths.push_back(std::move(cloth));
  }
  return desc;
}

void cloth_pile(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  world.add_floor();
  btRigidBody& ball = world.add_ball(0.55F, 0, {0, 0.55F, 0});
  ball.setFriction(1.2F);
  mirror.set_look(&ball, steel(stage));

  std::vector<render::MaterialId> materials;
  for (const std::uint32_t color :
       {0x1f4e8cU, 0xcf2a27U, 0xf2a71bU, 0x2f8f5bU, 0x7a3b96U, 0xe8573fU, 0x1f9bb5U, 0xd9b310U, 0xc2357aU, 0x2a62d9U})
    materials.push_back(weave(stage.scene(), color, 0xfbf3e6, 5 + 2 * (color % 5), materials.size() % 3 == 0));

  stage.on_devices([&stage, &mirror, materials] {
    const int count = particle_count(stage, 1000, 100'000);
    const int sheets = stage.slider("sheets", count < 5000 ? 4 : 10, 1, 10);
    add_deformables(stage, mirror.link(), stack_sheets(sheets, count), materials);
  });
  stage.hint("Press B to throw a ball at them, and R to drop them again.");
  stage.camera().look_at({1.15F, 1.6F, 2.05F}, {0, 0.55F, 0});
}

const sandbox::Demo cloth_pile_entry{"cloth-pile", "Sheets fall on a ball, and on each other", cloth_pile,
                                     "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos

#include "matter.hpp"

namespace gimbal::demos {
namespace {

constexpr Vec3 mast_top{-2.7F, 3.5F, -1.7F};
constexpr Vec3 net_corner{0.3F, 1.1F, -0.9F};
constexpr float net_side = 2.2F;

particles::DeformablesDesc cut_cloths(int count) {
  const auto n = static_cast<std::uint32_t>(std::sqrt(count / 2.3F));
  particles::Cloth flag = particles::sheet({mast_top, {3, 0, 0.1F}, {0, -1.6F, 0}, n, n * 3 / 5});
  for (std::uint32_t vertex = 0; vertex < flag.positions.size(); vertex += n) flag.pins.push_back(vertex);
  flag.bend_stiffness = 5e-4F;

  const std::uint32_t m = n * 5 / 6;
  particles::Cloth net = particles::sheet({net_corner, {net_side, 0, 0}, {0, 0, net_side}, m, m});
  net.pins = {0, m - 1, m * (m - 1), m * m - 1};
  net.density = 2;
  net.max_stretch = 0.1F;

  particles::Cloth drape = particles::sheet({{-1.7F, 2.2F, -0.75F}, {1.9F, 0, 1.3F}, {-1.3F, 0, 1.9F}, n, n});
  drape.density = 1;
  drape.drag = 0.1F;
  drape.friction = 2;
  drape.shear_stiffness = 10;
  drape.bend_stiffness = 3e-4F;
  drape.margin = 0.02F;
  return {.cloths = {flag, net, drape}, .substep_rate = std::max(600.F, 20.F * n)};
}

void cloth(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  world.add_floor();
  const auto post = [&](Vec3 top, float radius) {
    auto& shape = world.make<btCylinderShape>(btVector3(radius, top.y / 2, radius));
    mirror.set_look(&world.add(shape, 0, {{top.x, top.y / 2, top.z}}), {.color = slate});
  };
  post(mast_top + Vec3{-0.05F, 0.1F, 0}, 0.04F);
  for (const float x : {-0.04F, net_side + 0.04F})
    for (const float z : {-0.04F, net_side + 0.04F}) post(net_corner + Vec3{x, 0.06F, z}, 0.045F);
  post({-1.4F, 0.8F, 0.85F}, 0.16F);
  mirror.set_look(&world.add_ball(0.55F, 0, {-1.4F, 1.3F, 0.85F}), steel(stage));
  for (int i = 0; i < 3; ++i)
    world.add_ball(0.26F, 2, net_corner + Vec3{0.8F + 0.3F * i, 0.4F + 0.55F * i, i == 1 ? 1.4F : 0.95F});

  render::Scene& scene = stage.scene();
  const std::array materials{weave(scene, 0xf2a71b, 0xfbf3e0, 5, false), weave(scene, 0x1f6fb5, 0xeaf2f7, 11, false),
                             weave(scene, 0xfbf3e6, 0xcf2a27, 21, true)};
  auto& wind = stage.keep<float>(7.F);
  stage.tune("wind", wind, 0, 15);
  stage.on_devices([&stage, &mirror, &wind, materials] {
    auto& solver = add_deformables(stage, mirror.link(), cut_cloths(particle_count(stage, 3000, 100'000)), materials);
    stage.on_step([&solver, &wind](float) { solver.set_wind({wind, 0.05F * wind, 0}, 0.5F); });
  });
  stage.hint("Drag the balls, or press B to throw one.");
  stage.camera().look_at({0.5F, 3, 6.3F}, {-0.1F, 1.55F, 0});
}

const sandbox::Demo cloth_entry{"cloth", "A flag in the wind, a drape, and a sheet that catches Bullet's balls", cloth,
                                "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos

#include "tasks/cartpole.hpp"
#include "pilot.hpp"

namespace gimbal::demos {
namespace {

void add_rail(render::Scene& scene, render::MaterialId steel) {
  constexpr float end = Cartpole::rail_reach + 0.32F;
  constexpr float height = Cartpole::rail_height;
  const render::MeshId box = scene.add_mesh(render::box_mesh());
  const render::MeshId rod = scene.add_mesh(render::cylinder_mesh(0.018F, end));
  scene.add({scene.add_mesh(render::plane_mesh()), scene.add_material(render::ground_material())});
  for (const float side : {-1.F, 1.F}) {
    scene.add({rod, steel, {{0, height + 0.045F * side, 0}, about_z(pi / 2)}});
    scene.add({box, {}, {{end * side, height / 2 + 0.07F, 0}}, {0.05F, height / 2 + 0.07F, 0.09F}, slate});
    scene.add({box, {}, {{end * side, 0.03F, 0}}, {0.16F, 0.03F, 0.4F}, slate});
  }
}

void cartpole(sandbox::Stage& stage) {
  auto& robot = stage.keep<Cartpole>();
  auto& mirror = pilot(stage, robot, cartpole_task, cartpole_policy());
  mirror.set_look(robot.body.getLinkCollider(Cartpole::cart), {.color = rgb(0x2f7fd8)});
  mirror.set_look(robot.body.getLinkCollider(Cartpole::pole), {.color = rgb(0xff8a3d)});
  add_rail(stage.scene(), steel(stage).material);
  stage.on_step([&stage, &robot, standing = 0.F](float seconds) mutable {
    stage.report("seconds_standing", standing = robot.standing() ? standing + seconds : 0);
  });
  stage.camera().look_at({0.9F, 2, 5.2F}, {0, 1.25F, 0});
}

const sandbox::Demo cartpole_entry{"cartpole", "A trained cart swings its pole up and balances it, or learns to",
                                   cartpole, "Learning"};

}  // namespace
}  // namespace gimbal::demos

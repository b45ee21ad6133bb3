#include "tasks/walker.hpp"
#include "pilot.hpp"

namespace gimbal::demos {
namespace {

std::shared_ptr<const render::Model> torso_model() {
  const render::Material shell{.color = rgb(0xffb224), .roughness = 0.35F};
  const render::Material dark{.color = slate, .roughness = 0.5F};
  const render::Material lens{.color = rgb(0x9fe8ff), .roughness = 0.1F};
  const Vec3 half = Walker::torso_half;
  auto model = std::make_shared<render::Model>();
  add_part(*model, render::box_mesh(half * Vec3{1, 0.8F, 0.8F}), dark, {{0, -0.01F, 0}});
  add_part(*model, render::box_mesh(half * Vec3{0.6F, 0.9F, 1.05F}), shell);
  add_part(*model, render::box_mesh(half * Vec3{1.02F, 0.25F, 0.9F}), shell, {{0, 0.75F * half.y, 0}});
  for (const float side : {-1.F, 1.F}) add_part(*model, render::sphere_mesh(0.018F), lens, {{half.x, 0, 0.04F * side}});
  return model;
}

void walker(sandbox::Stage& stage) {
  auto& robot = stage.keep<Walker>();
  auto& mirror = pilot(stage, robot, walker_task, walker_policy());
  const link::Native torso = robot.body.getBaseCollider();
  mirror.set_look(torso, {.model = torso_model()});

  const std::array<link::Look, 3> leg{{{.color = slate}, {.color = ivory}, {.color = slate}}};
  for (int joint = 0; joint < Walker::joints; ++joint)
    mirror.set_look(robot.body.getLinkCollider(joint), leg[joint % 3]);
  stage.report("distance", [&robot] { return robot.torso().position.x; });
  stage.camera().look_at({0.85F, 0.62F, 1.35F}, {0, 0.22F, 0});
  stage.camera().follow([&mirror, torso] {
    return mirror.pose(torso).position * Vec3{1, 0, 1} + Vec3{0.2F, 0.22F, 0};
  });
}

const sandbox::Demo walker_entry{"walker", "A trained robot trots on four legs, or learns to", walker, "Learning"};

}  // namespace
}  // namespace gimbal::demos

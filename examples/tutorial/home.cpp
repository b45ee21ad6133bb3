#include <gimbal/sandbox/sandbox.hpp>

#include "homing.hpp"
#include "world_link.hpp"

using namespace gimbal;

void home(sandbox::Stage& stage) {
  auto& task = stage.keep<Homing>();
  task.world.balls = {{{4, 2, -3}, {0, 0, 3}}};
  stage.link(std::make_unique<WorldLink>(task.world));
  stage.report("distance", [&task] { return task.distance(); });
  stage.camera().look_at({0, 7, 12}, {0, 0, 0});
  if (stage.policy_path().empty()) return stage.warn("With no --policy, the ball rolls away.");

  auto& policy = stage.keep<rl::Policy>(rl::Policy::load(stage.policy_path(), Homing::spaces()));
  stage.on_step([&task, &policy](float seconds) {
    std::array<float, 4> observation{};
    task.observe(observation);
    task.push(policy(observation), seconds);
  });
}

const sandbox::Demo home_entry{"home", "A trained policy brings a ball home", home};

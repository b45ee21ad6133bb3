#include <gimbal/sandbox/sandbox.hpp>

#include "world_link.hpp"

using namespace gimbal;

void rain(sandbox::Stage& stage) {
  auto& world = stage.keep<World>();
  for (int i = 0, count = stage.slider("balls", 40, 1, 200); i < count; ++i) {
    const auto n = static_cast<float>(i);
    world.balls.push_back({{1.5F * std::cos(2.4F * n), 1 + 0.3F * n, 1.5F * std::sin(2.4F * n)}, {}, 0.3F});
  }
  world.balls.push_back({{0.2F, 1.5F, 0}, {}, 1.2F});
  world.balls.push_back({{0, 6, 0}, {}, 1.2F});

  stage.link(std::make_unique<WorldLink>(world));
  stage.camera().look_at({0, 7, 17}, {0, 3, 0});
}

const sandbox::Demo rain_entry{"rain", "Balls in an engine of our own", rain};

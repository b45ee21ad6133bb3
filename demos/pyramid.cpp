#include "bullet_world.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

void pyramid(sandbox::Stage& stage) {
  const int rows = stage.slider("rows", 12, 1, 60);
  const int depth = stage.slider("depth", 2, 1, 8);
  const auto size = static_cast<float>(rows);

  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  world.getSolverInfo().m_numIterations = 10 + rows;  // The weight takes longer to pass down a taller stack.
  world.add_floor();

  auto& cube = world.box({0.5F, 0.5F, 0.5F});
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < rows - row; ++column)
      for (int layer = 0; layer < depth; ++layer) {
        const Vec3 at{(column - (rows - row - 1) / 2.F) * 1.06F, row + 0.5F, (layer - (depth - 1) / 2.F) * 1.04F};
        mirror.set_look(&world.add(cube, 20, {at}), {.color = link::gradient(along(row, rows))});
      }

  const auto fire = [&world, &mirror, size, look = steel(stage)] {
    auto& ball = world.add_ball(0.4F + size / 12, 15 * size * size, {-0.5F * size, 0.3F * size + 1, -2 * size - 4});
    ball.setLinearVelocity({0.45F * size, 5.5F, 1.8F * size + 3});
    ball.setDamping(0.05F, 0.7F);
    mirror.set_look(&ball, look);
  };
  stage.button("Fire a cannonball", fire);
  if (stage.toggle("cannonball", true)) at_time(stage, 2, fire);

  report_height(stage, mirror);
  stage.camera().look_at(Vec3{0.95F, 0.5F, 1.45F} * (size + 2), {0, 0.4F * size, 0});
}

const sandbox::Demo pyramid_entry{"pyramid", "A stack of boxes, and a cannonball", pyramid, "Rigid bodies"};

}  // namespace
}  // namespace gimbal::demos

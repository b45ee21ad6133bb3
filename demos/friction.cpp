#include "bullet_world.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

void friction(sandbox::Stage& stage) {
  constexpr int lanes = 7;
  constexpr float run = 10;
  const float angle = stage.slider("degrees", 24.F, 5, 40) * pi / 180;
  const float rise = run * std::tan(angle);
  const Quat tilt = about_z(-angle);

  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 4}));
  world.add_floor().setFriction(3);  // Bullet multiplies the coefficients of the two bodies.

  std::vector<Vec3> corners;
  for (const float z : {-0.7F, 0.7F}) corners.insert(corners.end(), {{0, 0, z}, {-run, 0, z}, {-run, rise, z}});
  auto& wedge = world.hull(corners);
  auto& block = world.box({0.6F, 0.3F, 0.5F});
  auto& blocks = stage.keep<std::vector<btRigidBody*>>();
  for (int lane = 0; lane < lanes; ++lane) {
    const Vec3 foot{0, 0, 1.6F * (lanes / 2.F - lane)};
    const Color color = link::gradient(1 - along(lane, lanes));
    auto& slope = world.add(wedge, 0, {foot});
    slope.setFriction(1);
    mirror.set_look(&slope, {.color = blend(rgb(0x56647a), rgb(0x6c7b92), lane % 2)});
    blocks.push_back(&world.add(block, 10, {foot + tilt * Vec3{0.9F - std::hypot(run, rise), 0.305F, 0}, tilt}));
    blocks.back()->setFriction(0.15F + 0.06F * lane);
    mirror.set_look(blocks.back(), {.color = color});
  }

  // After a second on the slope, each block's speed should be g (sin a - mu cos a), or 0 if that is negative.
  at_time(stage, 1, [&stage, &blocks, angle] {
    double worst = 0;
    for (const btRigidBody* body : blocks) {
      const double expected =
          9.81 * stage.time() * std::max(0.F, std::sin(angle) - body->getFriction() * std::cos(angle));
      worst = std::max(worst, std::abs(body->getLinearVelocity().length() - expected));
    }
    stage.report("speed_error", worst);
  });

  stage.report("holding", [&blocks] {
    return std::ranges::count_if(blocks, [](const btRigidBody* body) { return position_of(*body).x < 1.2F - run; });
  });

  stage.on_frame([&stage, &mirror, &blocks](float) {
    for (const btRigidBody* body : blocks)
      stage.scene().debug.text(mirror.pose(body).position + Vec3{0, 0.9F, 0},
                               std::to_string(body->getFriction()).substr(0, 4), {}, 13);
  });

  stage.scene().sun.direction = {-0.1F, 0.75F, 0.65F};
  stage.hint("A block holds where its coefficient is above the tangent of the slope.");
  stage.camera().look_at({9.5F, 7, 9.5F}, {-3.5F, 1.2F, 1.2F});
}

const sandbox::Demo friction_entry{"friction", "Seven blocks of rising friction race down a slope", friction,
                                   "Rigid bodies"};

}  // namespace
}  // namespace gimbal::demos

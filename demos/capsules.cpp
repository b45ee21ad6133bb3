#include "bullet_world.hpp"
#include "props.hpp"

namespace gimbal::demos {
namespace {

void capsules(sandbox::Stage& stage) {
  const int count = stage.slider("count", 2000, 1, 20000);
  const float size = std::cbrt(std::max(count, 500) / 2000.F);

  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  world.add_floor();
  mirror.set_look(&world.add_ball(2.2F * size, 0, {0, 0.8F * size, 0}), steel(stage));

  // A low round wall keeps them together.
  constexpr int stones = 36;
  const float radius = 6 * size;
  auto& stone = world.box({radius * pi / stones * 0.97F, 0.5F, 0.3F});
  for (int i = 0; i < stones; ++i) {
    const Quat turn = about_y(2 * pi * i / stones);
    mirror.set_look(&world.add(stone, 0, {turn * Vec3{0, 0.5F, radius + 0.3F}, turn}), {.color = slate});
  }

  // Each layer of the column is a sunflower's spiral, turned a little from the one below.
  auto& capsule = world.make<btCapsuleShape>(0.13F, 0.34F);
  const int per_layer = static_cast<int>(56 * size * size);
  Dice dice;
  for (int i = 0; i < count; ++i) {
    const int layer = i / per_layer;
    const auto seed = static_cast<float>(i % per_layer);
    const Vec3 at =
        about_y(2.4F * seed + 0.3F * layer) * Vec3{0.38F * std::sqrt(seed + 0.5F), 3.6F * size + 0.62F * layer, 0};
    auto& body = world.add(capsule, 1, {at, dice.turn()});
    body.setDamping(0.72F, 0.6F);  // They drift down at 8 m/s at most, so that the pour lasts.
    mirror.set_look(&body, {.color = link::gradient(along(i, count))});
  }

  report_lowest(stage, mirror);
  report_height(stage, mirror);
  stage.camera().look_at(Vec3{11, 8.5F, 13.5F} * size, {0, 2.7F * size, 0});
}

const sandbox::Demo capsules_entry{"capsules", "Thousands of capsules pour over a steel dome", capsules,
                                   "Rigid bodies"};

}  // namespace
}  // namespace gimbal::demos

#include "landscape.hpp"

namespace gimbal::demos {
namespace {

void terrain(sandbox::Stage& stage) {
  const float peak = stage.slider("peak", 19.F, 5, 30);
  const auto height = [peak](float x, float z) {
    const float out = std::hypot(x, z);
    const float mountain = peak * std::exp(-out * out / 330) * (1 + 0.45F * hills(x / 11, z / 11));
    return mountain + 3.5F + 3.5F * hills(x / 22 + 3, z / 22) - 9 * std::pow(out / 50, 3.F);
  };

  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  add_landscape(stage, world, mirror, {.side = 104, .height = height, .snow_line = 16, .trees = 130});

  Dice dice;
  std::vector<Vec3> corners = link::spread_directions(18);
  for (Vec3& corner : corners) corner = corner * dice.between(0.7F, 0.95F);
  const std::array<btCollisionShape*, 2> shapes{&world.make<btSphereShape>(0.7F), &world.hull(corners)};
  auto& boulders = stage.keep<std::vector<btRigidBody*>>();

  const int count = stage.slider("boulders", 160, 1, 1500);
  for (int i = 0; i < count; ++i) {
    Vec3 at = about_y(2.4F * i) * Vec3{1.05F * std::sqrt(i % 80 + 0.5F), 0, 0};
    at.y = height(at.x, at.z) + 2 + 2.5F * std::floor(i / 80.F);
    boulders.push_back(&world.add(*shapes[i % 2], 50, {at, dice.turn()}));
    boulders.back()->setDamping(0.05F, 0.25F);
    mirror.set_look(boulders.back(), {.color = link::gradient(dice.between(0.6F, 1))});
  }

  // What sinks in the sea comes down on the summit again.
  stage.on_step([&boulders, height, dice](float) mutable {
    for (btRigidBody* body : boulders)
      if (position_of(*body).y < -1.5F) launch(*body, {dice.within({5, 2, 5}) + Vec3{0, height(0, 0) + 12, 0}});
  });

  stage.report("under_ground", [&boulders, height] {
    return std::ranges::count_if(boulders, [&](const btRigidBody* body) {
      return position_of(*body).y < height(position_of(*body).x, position_of(*body).z);
    });
  });

  report_height(stage, mirror);
  stage.scene().sun.direction = {-0.7F, 0.55F, 0.35F};
  stage.scene().sky.haze = 0.5F;
  stage.camera().look_at({30, 25, 66}, {0, 7, 0});
}

const sandbox::Demo terrain_entry{"terrain", "Boulders roll down an island's height field", terrain, "Rigid bodies"};

}  // namespace
}  // namespace gimbal::demos

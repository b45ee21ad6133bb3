#include "matter.hpp"

namespace gimbal::demos {
namespace {

/// A ball that is driven up and down, to make waves.
void add_plunger(sandbox::Stage& stage, BulletWorld& world, link::Mirror& mirror, Vec3 top) {
  btRigidBody& plunger = world.add_ball(0.42F, 0, top);
  plunger.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
  plunger.setActivationState(DISABLE_DEACTIVATION);
  mirror.set_look(&plunger, steel(stage));
  auto& stroke = stage.keep<float>(0.3F);
  stage.tune("waves", stroke, 0, 0.6F);
  stage.on_step([&stage, &plunger, &stroke, top](float) {
    const float dip = 0.5F - 0.5F * std::cos(6 * static_cast<float>(stage.time()));
    plunger.getWorldTransform().setOrigin(to_bullet(top - Vec3{0, stroke * dip, 0}));
  });
}

void floating(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  const Bounds tank{{-2.25F, 0, -1.25F}, {2.25F, 4, 1.25F}};
  const float level = 0.75F;
  add_tank(stage, world, mirror, tank, 1.05F);
  add_plunger(stage, world, mirror, {-1.7F, level + 0.2F, -0.6F});

  // Densities are in kg/m^3, and water's is 1000.
  const auto box = [&](Vec3 half, float density, const Pose& pose, Color color) -> btRigidBody& {
    btRigidBody& body = world.add_box(half, density * 8 * half.x * half.y * half.z, pose);
    mirror.set_look(&body, {.color = color});
    return body;
  };
  const auto ball = [&](float radius, float density, Vec3 at, Color color) {
    mirror.set_look(&world.add_ball(radius, density * 4 / 3 * pi * radius * radius * radius, at), {.color = color});
  };
  const btRigidBody& crate = box({0.3F, 0.2F, 0.3F}, stage.slider("density", 500.F, 100, 3000),
                                 {{-0.7F, 1.2F, 0.5F}, about_y(0.5F)}, rgb(0xe8573f));
  box({0.55F, 0.08F, 0.36F}, 350, {{0.5F, 0.9F, -0.55F}, about_y(-0.3F)}, timber);
  box({0.13F, 0.13F, 0.13F}, 400, {{0.5F, 1.15F, -0.55F}, about_y(0.4F)}, rgb(0x54b86a));
  box({0.18F, 0.18F, 0.18F}, 2500, {{0.5F, 2.8F, 0.7F}, about_z(0.5F) * about_x(0.4F)}, slate);
  ball(0.28F, 200, {1.6F, 1.7F, 0.35F}, rgb(0xf7b733));
  ball(0.2F, 400, {-0.6F, 2, -0.6F}, ivory);

  stage.on_devices([&stage, &mirror, tank, level] { add_water(stage, mirror.link(), tank, 1, level); });
  stage.report("crate_height", [&crate] { return position_of(crate).y; });
  stage.hint("Drag the red crate under, or press B to throw a ball in.");
  stage.camera().look_at({0.6F, 2.5F, 4.8F}, {0.05F, 0.5F, 0});
}

const sandbox::Demo floating_entry{"floating", "Bullet's bodies float or sink in a pool with waves", floating,
                                   "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos

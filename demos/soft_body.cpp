#include "matter.hpp"

namespace gimbal::demos {
namespace {

float ring_distance(Vec3 p) { return std::hypot(std::hypot(p.x, p.y) - 0.36F, p.z) - 0.17F; }
float ball_distance(Vec3 p) { return length(p) - 0.38F; }
float dice_distance(Vec3 p) {
  const auto past = [](float x) { return std::max(std::abs(x) - 0.21F, 0.F); };
  return length({past(p.x), past(p.y), past(p.z)}) - 0.11F;
}

particles::DeformablesDesc cast_jellies(int count, float stiffness) {
  const float spacing = std::min(std::cbrt(0.9F / count) * (1 + 1.5F / std::cbrt(count * 1.F)), 0.16F);
  particles::DeformablesDesc desc{.substep_rate = 60 / spacing};
  const auto cast = [&](float (*distance)(Vec3), Vec3 half, const Pose& pose) {
    particles::SoftBody body = particles::soft_shape({-half, half}, spacing, distance);
    for (Vec3& position : body.positions) position = pose * position;
    body.velocity = {1.6F, 0, 0};
    body.young_modulus = stiffness;
    body.damping = 0.004F;
    body.friction = 0.8F;
    desc.soft_bodies.push_back(std::move(body));
  };
  cast(ball_distance, {0.38F, 0.38F, 0.38F}, {{-2.1F, 2, -1.25F}});
  cast(dice_distance, {0.32F, 0.32F, 0.32F}, {{-2.3F, 2.3F, 0}, about_z(-0.5F)});
  cast(ring_distance, {0.53F, 0.53F, 0.17F}, {{-2.2F, 2.1F, 1.25F}});

  // A softer ring would fold through itself.
  desc.soft_bodies.back().young_modulus *= 5;
  return desc;
}

void soft_body(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world, {.substeps = 2}));
  world.add_floor();
  for (int step = 0; step < 4; ++step) {
    const float height = 1.2F - 0.3F * step;
    mirror.set_look(&world.add_box({0.3F, height / 2, 2}, 0, {{0.6F * step - 1.9F, height / 2, 0}}),
                    {.color = rgb(0x64748c)});
  }

  // Unseen walls keep everything in view.
  for (const Vec3 at : {Vec3{5.4F, 3, 0}, Vec3{0, 3, 5.1F}, Vec3{0, 3, -5.1F}})
    mirror.set_look(&world.add_box({3, 3, 3}, 0, {at}), {.hidden = true});
  for (const float lane : {-1.25F, 0.F, 1.25F})
    for (int row = 0; row < 3; ++row)
      for (int i = 0; i + row < 3; ++i) {
        const Vec3 at{1.3F, 0.12F + 0.24F * row, lane + 0.26F * (i + 0.5F * row - 1)};
        mirror.set_look(&world.add_box({0.12F, 0.12F, 0.12F}, 4, {at}), {.color = blend(timber, ivory, row / 2.F)});
      }

  const auto jelly = [&](std::uint32_t color) {
    return stage.scene().add_material({.color = rgb(color), .roughness = 0.22F});
  };
  const std::array materials{jelly(0xf7a81b), jelly(0x3fbf5a), jelly(0xe8305a)};
  const float stiffness = stage.slider("young_modulus", 6e4F, 1e4F, 5e5F);
  stage.on_devices([&stage, &mirror, materials, stiffness] {
    add_deformables(stage, mirror.link(), cast_jellies(particle_count(stage, 2000, 60'000), stiffness), materials);
  });
  stage.hint("Press B to throw a ball at them, and R to drop them again.");
  stage.camera().look_at({3.1F, 2.4F, 5.2F}, {0.3F, 0.6F, 0});
}

const sandbox::Demo soft_body_entry{"soft-body", "Jellies tumble down stairs into Bullet's blocks", soft_body,
                                    "Fluids and cloth"};

}  // namespace
}  // namespace gimbal::demos

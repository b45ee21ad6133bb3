#include "vehicle.hpp"

namespace gimbal::demos {
namespace {

constexpr int lamp_posts = 36;

/// A ball that glows, and its light.
class Bulbs {
public:
  explicit Bulbs(render::Scene& scene)
      : scene_(scene),
        ball_(scene.add_mesh(render::sphere_mesh(1, 10))),
        glow_(scene.add_material({.color = {3, 3, 3}, .unlit = true, .casts_shadow = false})) {}

  void add(const render::Light& light, float radius) const {
    scene_.add({ball_, glow_, {light.position}, {radius, radius, radius}, light.color});
    scene_.add_light(light);
  }

private:
  render::Scene& scene_;
  render::MeshId ball_;
  render::MaterialId glow_;
};

/// The top of a post. They stand on alternate sides of the track.
Vec3 top_of_post(int post) {
  const Vec3 foot =
      on_track(2 * pi * static_cast<float>(post) / lamp_posts, 0) * Vec3{post % 2 == 0 ? 5.F : -5.F, 0, 0};
  return {foot.x, island_height(foot.x, foot.z) + 4.6F, foot.z};
}

/// Lamp posts, with strings of coloured lanterns from each to the next.
void light_the_track(render::Scene& scene, int lanterns) {
  const Bulbs bulbs(scene);
  const render::MeshId rod = scene.add_mesh(render::cylinder_mesh(1, 1, 8));
  const auto join = [&](Vec3 from, Vec3 to, float radius) {
    const Vec3 way = normalize(to - from);
    scene.add({rod,
               {},
               {mix(from, to, 0.5F), axis_angle(cross({0, 1, 0}, way), std::acos(std::min(way.y, 1.F)))},
               {radius, length(to - from) / 2, radius},
               slate});
  };
  const std::array colors{rgb(0xff4a36), rgb(0xffc23a), rgb(0x3fe07a), rgb(0x3c9bff), rgb(0xe055ff)};

  for (int post = 0; post < lamp_posts; ++post) {
    const Vec3 top = top_of_post(post);
    join(top - Vec3{0, 5, 0}, top, 0.07F);
    bulbs.add({.position = top + Vec3{0, 0.2F, 0}, .color = rgb(0xffc98a), .intensity = 11, .range = 9}, 0.22F);

    Vec3 last = top;
    for (int i = 1; i <= lanterns + 1; ++i) {
      const float t = along(i, lanterns + 2);
      const Vec3 at = mix(top, top_of_post(post + 1), t) - Vec3{0, 4.4F * t * (1 - t), 0};
      join(std::exchange(last, at), at, 0.012F);
      if (i <= lanterns)
        bulbs.add({.position = at - Vec3{0, 0.1F, 0},
                   .color = colors[(post + i) % colors.size()],
                   .intensity = 2.2F,
                   .range = 5},
                  0.1F);
    }
  }
}

void night(sandbox::Stage& stage) {
  const Rally rally = add_rally(stage);
  stage.on_frame([rally](float) {
    if (render::Actor* car = rally.mirror.actor(&rally.chassis)) car->set_lamp_brightness(1);
  });

  render::Scene& scene = stage.scene();
  light_the_track(scene, stage.slider("lanterns", 7, 0, 40));
  scene.sun = {.direction = {-0.5F, 0.5F, 0.7F}, .color = {0.55F, 0.7F, 1}, .intensity = 0.1F};
  scene.sky = {.zenith = {0.008F, 0.016F, 0.06F},
               .horizon = {0.05F, 0.07F, 0.15F},
               .ground = {0.015F, 0.015F, 0.02F},
               .haze = 0.35F};
  stage.report("lights", [&scene] { return static_cast<double>(scene.light_count()); });
}

const sandbox::Demo night_entry{"night", "The rally by its headlights, under hundreds of lamps", night,
                                "Joints and characters"};

}  // namespace
}  // namespace gimbal::demos

// What hundreds of small lights add to a frame.
#include "workload.hpp"

#include <gimbal/render/renderer.hpp>

namespace gimbal::bench {
namespace {

/// A yard 60 m across that fills the picture, with crates all over it.
render::Scene yard() {
  render::Scene scene;
  scene.sun.intensity = 0.1F;
  scene.sky.intensity = 0.05F;
  scene.add({scene.add_mesh(render::plane_mesh()), scene.add_material(render::ground_material())});

  const render::MeshId box = scene.add_mesh(render::box_mesh({0.4F, 0.4F, 0.4F}));
  const std::vector<float> r = random_floats(3000, 11, -30, 30);
  for (std::size_t i = 0; i < r.size(); i += 3)
    scene.add({.mesh = box, .pose = {{r[i], 0.4F, r[i + 1]}, axis_angle({0, 1, 0}, r[i + 2])}});
  return scene;
}

void run_lights(Trial& trial) {
  const hal::Device device = open_to_render(trial.device.info());
  render::Renderer renderer(device);
  render::Scene scene = yard();
  const render::Camera camera{{0, 32, 42}, {0, 0, 4}};
  const std::uint32_t width = trial.on_gpu() ? 1920 : 320, height = width * 9 / 16;

  // The median time from the start of a frame until the device has finished it.
  render::Image picture;
  const auto frame_seconds = [&] {
    std::vector<double> times(trial.on_gpu() ? 201 : 5);
    for (int pass = 0; pass < 2; ++pass)
      for (double& time : times)
        time = wall_seconds([&] {
          renderer.render(scene, camera, width, height);
          device.wait();
        });
    picture = render::read_image(device, renderer.render(scene, camera, width, height));
    return median(times);
  };
  const auto green_at = [&](Vec3 point) {
    const Vec3 clip = camera.projection(16.0F / 9) * (inverse(camera.pose()) * point);
    const auto x = static_cast<std::size_t>((1 + clip.x) * static_cast<float>(width) / 2);
    const auto y = static_cast<std::size_t>((1 - clip.y) * static_cast<float>(height) / 2);
    return std::max(std::abs(clip.x), std::abs(clip.y)) < 1 ? picture.pixels[4 * (y * width + x) + 1] : -1;
  };

  constexpr std::size_t count = 256;
  const std::vector<float> r = random_floats(2 * count, 12, -20, 20);
  const double dark = frame_seconds();
  std::vector<int> before;
  for (std::size_t i = 0; i < count; ++i) {
    before.push_back(green_at({r[2 * i], 0, r[2 * i + 1]}));
    scene.add_light({.position = {r[2 * i], 1.3F, r[2 * i + 1]}, .range = 3});
  }
  const double lit = frame_seconds();

  // The side of a crate may hide the ground under a lamp.
  std::size_t brighter = 0;
  for (std::size_t i = 0; i < count; ++i) brighter += green_at({r[2 * i], 0, r[2 * i + 1]}) > before[i] + 20 ? 1 : 0;
  trial.report({.value = lit / dark,
                .verified = brighter > count * 8 / 10,
                .timing = {lit, lit, 1},
                .figures = {{"lights", count}, {"dark_ms", dark * 1e3}, {"lit_ms", lit * 1e3}}});
}

const Registration lights_entry{{.name = "lights",
                                 .summary = "The time of a frame with 256 small lights, over that with none",
                                 .unit = "times",
                                 .full_size_on_cpu = false,
                                 .run = run_lights}};

}  // namespace
}  // namespace gimbal::bench

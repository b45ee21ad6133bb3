#pragma once

#include <gimbal/render/render.hpp>

#include "support.hpp"

namespace gimbal {

inline void PrintTo(Vec3 v, std::ostream* out) { *out << '(' << v.x << ", " << v.y << ", " << v.z << ')'; }

inline testing::AssertionResult close_to(Vec3 value, Vec3 expected, float tolerance = 0.012F) {
  const Vec3 off = value - expected;
  if (std::abs(off.x) <= tolerance && std::abs(off.y) <= tolerance && std::abs(off.z) <= tolerance)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << testing::PrintToString(value) << " is not " << testing::PrintToString(expected);
}

/// Numbers from -1 to 1 that are the same everywhere.
class Dice {
public:
  float operator()() { return static_cast<float>((state_ = state_ * 6364136223846793005U + 1) >> 40) / (1 << 23) - 1; }
  Vec3 point() { return {(*this)(), (*this)(), (*this)()}; }

private:
  std::uint64_t state_ = 20240229;
};

inline double mean_difference(const render::Image& a, const render::Image& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.pixels.size(); ++i) sum += i % 4 == 3 ? 0 : std::abs(a.pixels[i] - b.pixels.at(i));
  return sum / (3.0 * a.width * a.height);
}

/// A dark room with no haze and no tone mapping, so that a pixel is the light that closed forms predict.
class Studio : public test::OnRenderDevice {
protected:
  void SetUp() override {
    OnRenderDevice::SetUp();
    if (IsSkipped()) return;
    renderer.emplace(device);
    use(render::Quality::light);
    scene.sun = {.direction = {0, 0, 1}, .color = {}, .intensity = 0};
    light_evenly(0);
  }
  void use(render::Quality quality) {
    renderer->settings = render::preset(quality);
    renderer->settings.tone_mapping = false;
    renderer->settings.shadow_size = 512;
  }
  void light_evenly(float level) {
    const Color grey{level, level, level};
    scene.sky = {.zenith = grey, .horizon = grey, .ground = grey, .haze = 0};
  }
  /// A square that faces the camera.
  render::InstanceId card(const render::Material& material, Vec3 at = {}, float half = 1, Color color = {}) {
    return scene.add({square, scene.add_material(material), {at, facing}, Vec3{1, 1, 1} * half, color});
  }
  const render::Image& shoot() {
    return picture = render::read_image(device, renderer->render(scene, camera, side, side));
  }

  Vec3 pixel(std::uint32_t x, std::uint32_t y) const {
    const std::uint8_t* p = &picture.pixels.at(4 * (std::size_t{y} * side + x));
    const Color color = rgb(p[0] << 16 | p[1] << 8 | p[2]);
    return {color.r, color.g, color.b};
  }
  /// The light in the pixel where a point of the world appears.
  Vec3 at(Vec3 point) const {
    const Vec3 clip = camera.projection(1) * (inverse(camera.pose()) * point);
    return pixel(static_cast<std::uint32_t>((1 + clip.x) * side / 2),
                 static_cast<std::uint32_t>((1 - clip.y) * side / 2));
  }

  static constexpr std::uint32_t side = 96;
  static constexpr float quarter_turn = 1.5707963F;
  static constexpr Vec3 black{}, white{1, 1, 1}, red{1, 0, 0}, green{0, 1, 0}, blue{0, 0, 1};
  const Quat facing = axis_angle({1, 0, 0}, quarter_turn);
  render::Scene scene;
  render::MeshId square = scene.add_mesh(render::plane_mesh(1));
  /// It sees 4 units to each side of the origin.
  render::Camera camera{.position = {0, 0, 10}, .target = {}, .fov_y = 2 * std::atan(0.4F)};
  std::optional<render::Renderer> renderer;
  render::Image picture;
};

}  // namespace gimbal

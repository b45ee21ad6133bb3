#include "sky.hpp"

#include <bit>
#include <numbers>

#include "blur_sky.frag.hpp"
#include "checks.hpp"
#include "color.hpp"
#include "sky.frag.hpp"
#include "sky_quick.frag.hpp"

namespace gimbal::render::detail {

namespace {

constexpr std::uint32_t blur_levels = 5;
constexpr hal::SamplerDesc panorama_sampler{.wrap_v = hal::Wrap::clamp};

/// Within what a half float holds, and 0 for NaN.
float bounded_light(float value) { return value > 0 ? std::min(value, 65000.0F) : 0; }

std::uint16_t to_half(float value) {
  return static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(bounded_light(value) * 0x1p-112F) + 0x1000) >> 13);
}

/// Sums light into the coefficients of 1, y, yy, x, xy, xz, z, yz and xx - zz: the first three bands of spherical
/// harmonics, convolved with the cosine lobe. `share` is the part of the sphere that the light covers.
void add_light(std::array<Vec3, 9>& sum, Vec3 d, Vec3 light, float share) {
  const float band = 5.0F / 16 * (3 * d.y * d.y - 1);
  const std::array<float, 9> weights{1 - band, 2 * d.y,           3 * band,
                                     2 * d.x,  3.75F * d.x * d.y, 3.75F * d.x * d.z,
                                     2 * d.z,  3.75F * d.y * d.z, 15.0F / 16 * (d.x * d.x - d.z * d.z)};
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += light * (weights[i] * share);
}

std::array<Vec3, 9> panorama_irradiance(const HdrImage& image) {
  constexpr float pi = std::numbers::pi_v<float>;
  const float width = static_cast<float>(image.width), height = static_cast<float>(image.height);
  std::array<Vec3, 9> sum{};
  for (std::uint32_t y = 0; y < image.height; ++y) {
    const float down = pi * (static_cast<float>(y) + 0.5F) / height;
    const float ring = std::sin(down), rise = std::cos(down);
    std::array<Vec3, 9> row{};
    for (std::uint32_t x = 0; x < image.width; ++x) {
      const float turn = 2 * pi * ((static_cast<float>(x) + 0.5F) / width - 0.5F);
      const float* p = &image.pixels[4 * (std::size_t{y} * image.width + x)];
      add_light(row, {ring * std::sin(turn), rise, -ring * std::cos(turn)},
                {bounded_light(p[0]), bounded_light(p[1]), bounded_light(p[2])}, 1 / width);
    }
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += row[i] * (ring * std::sin(pi / 2 / height));
  }
  return sum;
}

/// Of the gradient in lighting.glsl. A real sky's clouds and bounces make its light whiter than its blue, so half of
/// the colour is taken out.
std::array<Vec3, 9> gradient_irradiance(const Sky& sky) {
  constexpr int rings = 64;
  std::array<Vec3, 9> sum{};
  for (int ring = 0; ring < rings; ++ring) {
    const float y = (2 * static_cast<float>(ring) + 1) / rings - 1;
    const float low = (1 - y) * (1 - y) * (1 - y) * (1 - y);
    const Vec3 light = y < 0 ? channels(sky.ground) : mix(channels(sky.zenith), channels(sky.horizon), low * low);
    const float grey = dot(light, {0.25F, 0.6F, 0.15F});
    add_light(sum, {0, y, 0}, mix(light, {grey, grey, grey}, 0.5F), 1.0F / rings);
  }
  return sum;
}

}  // namespace

void SkyLight::load(const Frame& frame, const HdrImage& image) {
  check_image(image);
  const hal::Device& device = frame.device;
  auto sharp = device.own(device.create_texture(
      {.width = image.width, .height = image.height, .format = hal::Format::rgba16f, .levels = 0, .label = "sky"}));
  // The picture and its blurs share a texture, since a draw has few. They start at the level that is about 256 wide.
  const std::uint32_t width = std::max(image.width, 512U);
  first_blurred_level_ = static_cast<std::uint32_t>(std::bit_width(width / 192) - 1);
  auto levels = device.own(device.create_texture({.width = width,
                                                  .height = std::max(image.height, width / 2),
                                                  .format = hal::Format::rgba16f,
                                                  .levels = first_blurred_level_ + blur_levels,
                                                  .label = "sky and its blurs"}));
  std::vector<std::uint16_t> halves(image.pixels.size());
  std::transform(image.pixels.begin(), image.pixels.end(), halves.begin(), to_half);
  device.write_pixels(sharp, std::as_bytes(std::span(halves)));

  hal::Commands commands = device.record();
  commands.generate_mipmaps(sharp);
  for (std::uint32_t level = 0; level <= blur_levels; ++level) {
    const float4 roughness{static_cast<float>(level) / blur_levels};
    hal::Draw draw = frame.lit;
    draw.pipeline = frame.pipelines.get({.fragment = &shaders::blur_sky_frag}, {hal::Format::rgba16f});
    draw.uniforms[1] = roughness;
    draw.textures[sky_slot] = {sharp, frame.pipelines.sampler(panorama_sampler)};
    draw.count = 3;
    commands.begin_pass(
        {.colors = {{{.image = {levels, level == 0 ? 0 : first_blurred_level_ + level - 1}, .load = false}}},
         .label = "blur sky"});
    commands.draw(draw);
    commands.end_pass();
  }

  device.submit(commands);
  irradiance_ = panorama_irradiance(image);
  levels_ = std::move(levels);
}

void SkyLight::prepare(Frame& frame, const hal::TextureBinding& white) {
  const Sky& sky = frame.scene.sky;
  if (sky.image && sky.image != image_) load(frame, *sky.image);
  if (!sky.image) {
    levels_ = {};
    irradiance_ = gradient_irradiance(sky);
  }
  image_ = sky.image;

  FrameUniforms& u = frame.uniforms;
  u.zenith = channels(sky.zenith) * sky.intensity;
  u.horizon = channels(sky.horizon) * sky.intensity;
  u.ground = channels(sky.ground) * sky.intensity;
  u.image_intensity = sky.image ? std::max(sky.intensity, 0.0F) : -1;
  u.first_blurred_level = static_cast<float>(first_blurred_level_);
  u.haze_start = 1.5F * u.focus;
  u.haze_density = std::max(sky.haze, 0.0F) / (6 * std::max(u.focus, 10.0F));
  for (std::size_t i = 0; i < irradiance_.size(); ++i) {
    const Vec3 light = irradiance_[i] * sky.intensity;
    u.irradiance[i] = {light.x, light.y, light.z, 0};
  }

  const hal::Sampler sampler = frame.pipelines.sampler(panorama_sampler);
  frame.lit.textures[sky_slot] = sky.image ? hal::TextureBinding{levels_, sampler} : white;
}

void draw_sky(Frame& frame, const TargetFormat& format) {
  hal::Draw draw = frame.lit;
  const hal::Shader& shader = frame.scene.sky.image ? shaders::sky_frag : shaders::sky_quick_frag;
  draw.pipeline = frame.pipelines.get({.fragment = &shader, .depth_write = false}, format);
  draw.count = 3;
  frame.draw(draw);
}

}  // namespace gimbal::render::detail

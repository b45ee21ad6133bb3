// Moving pixels, and sampling them.
#include <algorithm>
#include <cmath>
#include <random>

#include "cube.frag.hpp"
#include "graphics_canvas.hpp"
#include "layers.frag.hpp"
#include "plain.frag.hpp"
#include "shadow.frag.hpp"

namespace gimbal::conformance {
namespace {

using hal::Filter;
using hal::Format;
using hal::TextureKind;

constexpr std::array every_format{Format::r8,    Format::rg8,     Format::rgba8, Format::rgba8_srgb, Format::r16f,
                                  Format::rg16f, Format::rgba16f, Format::r32f,  Format::rgba32f,    Format::depth32f};
constexpr double one_level = 1.001 / 255;

/// Numbers from 0 to 1 that the format holds exactly, and that differ by pixel, channel and seed.
Picture noise_for(Format format, int seed) {
  const float steps = format <= Format::rgba8_srgb ? 255 : 256;
  return [=](int x, int y) {
    const auto at = [&](int c) { return static_cast<float>((x * 37 + y * 101 + c * 59 + seed * 13) % 251) / steps; };
    return float4{at(0), at(1), at(2), at(3)};
  };
}

float4 grey(double value) {
  const auto level = static_cast<float>(value);
  return {level, level, level, level};
}

void expect_round_trip(const Context& t, const hal::TextureDesc& desc) {
  const auto texture = t.own(t.device.create_texture(desc));
  std::mt19937 random(desc.width);
  std::vector<std::byte> bytes(std::size_t{desc.width} * desc.height * hal::pixel_bytes(desc.format));
  std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random()); });
  t.device.write_pixels(texture, bytes);
  t.expect_equal(t.device.read_pixels(texture), bytes, "byte");
}

CONFORMANCE(textures, a_device_says_which_it_can_make) {
  for (const Format format : every_format) {
    for (const std::uint32_t samples : {1U, 4U}) {
      const hal::TextureDesc desc{.width = 8, .height = 8, .format = format, .samples = samples};
      if (t.device.supports(desc))
        t.own(t.device.create_texture(desc));
      else
        t.expect_error(ErrorCode::unsupported, "", [&] { t.own(t.device.create_texture(desc)); });
    }
  }
  t.expect(t.device.supports({}), "every device has rgba8");
  t.expect(!t.device.supports({.width = 1U << 30}), "no device has so wide a texture");
}

CONFORMANCE(textures, odd_sizes_round_trip) {
  expect_round_trip(t, {.width = 5, .height = 5, .format = Format::r8});
  expect_round_trip(t, {.width = 1285, .height = 3});
  expect_round_trip(t, {.width = 3, .height = 7, .format = Format::rg8});
  expect_round_trip(t, {.width = 1, .height = 1, .format = Format::r8});
}

CONFORMANCE(textures, larger_than_one_transfer_round_trip) {
  expect_round_trip(t, {.width = 1111, .height = 1001, .format = Format::rgba8_srgb});
  expect_round_trip(t, {.width = 2051, .height = 1031, .format = Format::rg8});
}

CONFORMANCE(textures, every_format_level_and_layer_round_trips) {
  for (const Format format : every_format) {
    for (const TextureKind kind : {TextureKind::plain, TextureKind::array, TextureKind::cube}) {
      const auto texture = t.own(t.device.create_texture({.width = 7,
                                                          .height = kind == TextureKind::cube ? 7U : 3U,
                                                          .format = format,
                                                          .kind = kind,
                                                          .layers = kind == TextureKind::array ? 3U : 1U,
                                                          .levels = 0}));
      const hal::TextureDesc desc = t.device.describe(texture);
      t.expect(desc.levels == 3, "seven pixels have three levels");
      for (std::uint32_t i = 0; i < 3 * desc.layers; ++i)
        write_picture(t, {texture, i % 3, i / 3}, noise_for(format, i));
      for (std::uint32_t i = 0; i < 3 * desc.layers; ++i)
        expect_picture(t, {texture, i % 3, i / 3}, noise_for(format, i));
    }
  }
}

CONFORMANCE(textures, floats_keep_their_sign_and_range) {
  for (const Format format : {Format::r16f, Format::rg16f, Format::rgba16f, Format::r32f, Format::rgba32f}) {
    const Picture wide = [](int x, int) { return x == 0 ? float4{-2.5F, 65504, 0, 1} : float4{1000, -0.125F, 3, -7}; };
    Canvas canvas(t, {.width = 2, .format = format});
    const hal::Texture source = canvas.texture({.width = 2, .format = format});
    write_picture(t, source, wide);
    canvas.paint({canvas.screen(whole_texture, &shaders::plain_frag, {source, canvas.sampler()})});
    canvas.expect(wide);
  }
}

CONFORMANCE(textures, every_format_is_sampled) {
  Canvas canvas(t, {.width = 5, .height = 3, .format = Format::rgba32f});
  for (const Format format : every_format) {
    const hal::Texture source = canvas.texture({.width = 5, .height = 3, .format = format});
    const Picture stored = noise_for(format, 1);
    write_picture(t, source, stored);
    canvas.paint({canvas.screen(whole_texture, &shaders::plain_frag, {source, canvas.sampler()})});
    const auto sampled = [&](int x, int y) {
      const auto [r, g, b, a] = stored(x, y);
      const auto linear = [](float value) { return static_cast<float>(srgb_to_linear(value)); };
      switch (format) {
        case Format::rgba8_srgb:
          return float4{linear(r), linear(g), linear(b), a};
        case Format::rgba8:
        case Format::rgba16f:
        case Format::rgba32f:
          return float4{r, g, b, a};
        case Format::rg8:
        case Format::rg16f:
          return float4{r, g, 0, 1};
        default:
          return float4{r, 0, 0, 1};
      }
    };
    canvas.expect(sampled, format == Format::rgba8_srgb ? one_level : 1e-4);
  }
}

CONFORMANCE(textures, wrap_on_each_axis) {
  Canvas canvas(t, {.width = 6, .height = 6, .format = Format::rgba32f});
  const hal::Texture source = canvas.texture({.width = 2, .height = 2});
  write_picture(t, source, [](int x, int y) { return float4{float(x), float(y), 0, 1}; });
  // The texel that repeat, mirror and clamp find at six steps from -1 to 2.
  constexpr float texels[3][6] = {{0, 1, 0, 1, 0, 1}, {1, 0, 0, 1, 1, 0}, {0, 0, 0, 1, 1, 1}};
  for (int u = 0; u < 3; ++u) {
    const int v = (u + 1) % 3;
    const hal::Sampler sampler =
        canvas.sampler({Filter::nearest, static_cast<hal::Wrap>(u), static_cast<hal::Wrap>(v)});
    canvas.paint(
        {canvas.screen({{-1, -1, 0, 0}, {3, 0, 0, 0}, {0, 3, 0, 0}}, &shaders::plain_frag, {source, sampler})});
    canvas.expect([&](int x, int y) { return float4{texels[u][x], texels[v][y], 0, 1}; });
  }
}

CONFORMANCE(textures, linear_filter_with_any_anisotropy) {
  Canvas canvas(t, {.width = 8, .height = 4, .format = Format::rgba32f});
  const hal::Texture source = canvas.texture({.width = 2});
  write_picture(t, source, [](int x, int) { return grey(x); });
  for (const float anisotropy : {1.0F, 1000.0F}) {
    const hal::Sampler sampler = canvas.sampler({.wrap_u = hal::Wrap::clamp, .anisotropy = anisotropy});
    canvas.paint({canvas.screen(whole_texture, &shaders::plain_frag, {source, sampler})});
    // How an anisotropic filter weighs texels is the device's choice.
    canvas.expect([](int x, int) { return grey(std::clamp((x + 0.5) / 4 - 0.5, 0.0, 1.0)); },
                  anisotropy == 1 ? 2 * one_level : 0.25);
  }
}

CONFORMANCE(textures, layers_and_levels_are_chosen_and_blended) {
  Canvas canvas(t, {.width = 3, .height = 3, .format = Format::rgba32f});
  const hal::Texture source = canvas.texture(
      {.width = 4, .height = 4, .format = Format::rgba16f, .kind = TextureKind::array, .layers = 3, .levels = 3});
  for (std::uint32_t i = 0; i < 9; ++i)
    write_picture(t, {source, i % 3, i / 3}, all({float(i % 3), std::floor(i / 3.0F), 0, 1}));
  // Columns step through the levels, and rows through the layers.
  const Ramp steps{{0.5F, 0.5F, -0.5F, -0.5F}, {0, 0, 0, 3}, {0, 0, 3, 0}};
  canvas.paint({canvas.screen(steps, &shaders::layers_frag, {source, canvas.sampler()})});
  canvas.expect([](int x, int y) { return float4{float(x), float(y), 0, 1}; });
  canvas.paint({canvas.screen({{0.5F, 0.5F, 1.6F, 1.5F}}, &shaders::layers_frag, {source, canvas.sampler({})})});
  canvas.expect(all({1.5F, 2, 0, 1}), 0.05);
}

CONFORMANCE(textures, minifying_picks_the_level) {
  Canvas canvas(t, {.width = 4, .height = 4, .format = Format::rgba32f});
  const hal::Texture source = canvas.texture({.width = 16, .height = 16, .format = Format::r16f, .levels = 4});
  for (std::uint32_t level = 0; level < 4; ++level) write_picture(t, {source, level}, all(grey(level)));
  canvas.paint({canvas.screen(whole_texture, &shaders::plain_frag, {source, canvas.sampler()})});
  canvas.expect(all({2, 0, 0, 1}));
}

CONFORMANCE(textures, cube_faces_are_oriented_and_seamless) {
  Canvas canvas(t, {.width = 2, .height = 2, .format = Format::rgba32f});
  const hal::Texture cube =
      canvas.texture({.width = 2, .height = 2, .format = Format::rgba16f, .kind = TextureKind::cube});
  const auto marks = [](std::uint32_t face) {
    return [=](int x, int y) { return float4{float(face), float(x), float(y), 1}; };
  };
  for (std::uint32_t face = 0; face < 6; ++face) write_picture(t, {cube, 0, face}, marks(face));
  const std::array<Ramp, 6> directions{{{{1, 1, 1, 0}, {0, 0, -2, 0}, {0, -2, 0, 0}},
                                        {{-1, 1, -1, 0}, {0, 0, 2, 0}, {0, -2, 0, 0}},
                                        {{-1, 1, -1, 0}, {2, 0, 0, 0}, {0, 0, 2, 0}},
                                        {{-1, -1, 1, 0}, {2, 0, 0, 0}, {0, 0, -2, 0}},
                                        {{-1, 1, 1, 0}, {2, 0, 0, 0}, {0, -2, 0, 0}},
                                        {{1, 1, -1, 0}, {-2, 0, 0, 0}, {0, -2, 0, 0}}}};
  for (std::uint32_t face = 0; face < 6; ++face) {
    canvas.paint({canvas.screen(directions[face], &shaders::cube_frag, {cube, canvas.sampler()})});
    canvas.expect(marks(face));
  }
  // Half of each texel on the edge between +x and +z.
  canvas.paint({canvas.screen({{1, 0, 1, 0}}, &shaders::cube_frag, {cube, canvas.sampler({})})});
  canvas.expect(all({2, 0.5F, 0.5F, 1}), 0.05);
}

CONFORMANCE(textures, mipmaps_are_means_in_every_layer) {
  for (const Format format : {Format::r8, Format::rg8, Format::rgba8, Format::r16f, Format::rg16f, Format::rgba16f}) {
    for (const TextureKind kind : {TextureKind::array, TextureKind::cube}) {
      const auto texture = t.own(t.device.create_texture({.width = 8,
                                                          .height = kind == TextureKind::cube ? 8U : 2U,
                                                          .format = format,
                                                          .kind = kind,
                                                          .layers = 6,
                                                          .levels = 0}));
      const int height = static_cast<int>(t.device.describe(texture).height);
      for (std::uint32_t layer = 0; layer < 6; ++layer) write_picture(t, {texture, 0, layer}, noise_for(format, layer));
      hal::Commands commands = t.device.record();
      commands.generate_mipmaps(texture);
      t.device.submit(commands);
      for (std::uint32_t i = 0; i < 4 * 6; ++i) {
        const std::uint32_t level = i % 4;
        const Picture top = noise_for(format, i / 4);
        const int across = 1 << level;
        const int down = std::min(across, height);
        const auto mean = [&](int x, int y) {
          float4 sum{};
          const auto share = 1 / static_cast<float>(across * down);
          for (int k = 0; k < across * down; ++k) {
            const float4 texel = top(x * across + k % across, y * down + k / across);
            sum = {sum.x + texel.x * share, sum.y + texel.y * share, sum.z + texel.z * share, sum.w + texel.w * share};
          }
          return sum;
        };
        expect_picture(t, {texture, level, i / 4}, mean, level * one_level);
      }
    }
  }
}

CONFORMANCE(textures, srgb_mipmaps_average_light) {
  const auto texture =
      t.own(t.device.create_texture({.width = 6, .height = 2, .format = Format::rgba8_srgb, .levels = 0}));
  write_picture(t, texture, [](int x, int y) { return grey((x + y) % 2); });
  hal::Commands commands = t.device.record();
  commands.generate_mipmaps(texture);
  t.device.submit(commands);
  const auto half = static_cast<float>(linear_to_srgb(0.5));
  for (const std::uint32_t level : {1, 2})
    expect_picture(t, {texture, level}, all({half, half, half, 0.5F}), 2 * one_level);
}

CONFORMANCE(textures, shadow_samplers_compare_then_filter) {
  Canvas canvas(t, {.width = 4, .format = Format::rgba32f});
  const hal::Texture map = canvas.texture({.width = 2, .format = Format::depth32f});
  const hal::Texture cascades =
      canvas.texture({.width = 2, .format = Format::depth32f, .kind = TextureKind::array, .layers = 2});
  write_picture(t, map, [](int x, int) { return grey(x == 0 ? 0.25 : 0.75); });
  write_picture(t, {cascades, 0, 0}, all(blank));
  write_picture(t, {cascades, 0, 1}, [](int x, int) { return grey(x == 0 ? 0.75 : 0.25); });
  const Ramp across{{0, 0.5F, 0.5F, 0}, {1, 0, 0, 0}};
  for (const Filter filter : {Filter::nearest, Filter::linear}) {
    const auto sampler = [&](hal::Compare compare) {
      return canvas.sampler({.filter = filter, .wrap_u = hal::Wrap::clamp, .compare = compare});
    };
    hal::Draw draw = canvas.screen(across, &shaders::shadow_frag, {map, sampler(hal::Compare::less_equal)});
    draw.textures[1] = {cascades, sampler(hal::Compare::greater)};
    canvas.paint({draw});
    const auto lit =
        filter == Filter::linear ? std::array{0.0F, 0.25F, 0.75F, 1.0F} : std::array{0.0F, 0.0F, 1.0F, 1.0F};
    canvas.expect([&](int x, int) { return float4{lit[x], lit[x], 0, 1}; }, 0.01);
  }
}

}  // namespace
}  // namespace gimbal::conformance

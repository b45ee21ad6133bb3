// The conventions, and the fixed stages between a vertex and a pixel.
#include <cmath>

#include "facts.frag.hpp"
#include "graphics_canvas.hpp"
#include "plain.frag.hpp"
#include "samples.frag.hpp"

namespace gimbal::conformance {
namespace {

using hal::Format;

constexpr double within_a_level = 1.001 / 255;

Picture patch_of(float4 color, hal::Rect area) {
  return [=](int x, int y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height ? color : blank;
  };
}

std::vector<ShapeVertex> everywhere(float4 color, float depth = 0.5F) { return rectangle(-1, 1, 1, -1, color, depth); }

std::vector<ShapeVertex> clockwise(std::vector<ShapeVertex> vertices) { return {vertices.rbegin(), vertices.rend()}; }

CONFORMANCE(graphics, corners_keep_their_places_through_two_passes) {
  Canvas first(t, {.width = 4, .height = 4});
  first.paint({first.shape(rectangle(-1, 1, 0, 0, red)), first.shape(rectangle(0, 1, 1, 0, green)),
               first.shape(rectangle(-1, 0, 0, -1, blue)), first.shape(rectangle(0, 0, 1, -1, white))});
  Canvas second(t, {.width = 4, .height = 4});
  second.paint({second.screen(whole_texture, &shaders::plain_frag, {first.color, second.sampler()})});
  const Picture corners = [](int x, int y) { return std::array{red, green, blue, white}[y / 2 * 2 + x / 2]; };
  first.expect(corners);
  second.expect(corners);
}

CONFORMANCE(graphics, clip_depth_runs_from_zero_to_one) {
  Canvas canvas(t, {.width = 3}, true);
  const hal::PipelineDesc always{.depth_test = hal::Compare::always};
  canvas.paint({canvas.shape(rectangle(-1, 1, -0.3F, -1, red, -0.1F), always),
                canvas.shape(rectangle(-0.3F, 1, 0.3F, -1, green, 0.25F), always),
                canvas.shape(rectangle(0.3F, 1, 1, -1, blue, 1.1F), always)});
  canvas.expect(patch_of(green, {1, 0, 1, 1}));
  expect_picture(t, canvas.depth, [](int x, int) { return float4{x == 1 ? 0.25F : 1}; });
}

CONFORMANCE(graphics, fragments_see_one_convention_in_four_targets) {
  Canvas canvas(t, {.width = 4, .height = 2, .format = Format::rgba32f});
  const hal::PipelineDesc desc{.fragment = &shaders::facts_frag,
                               .colors = {Format::rgba32f, Format::rgba16f, Format::r32f, Format::rg16f}};
  hal::PassDesc pass = canvas.pass();
  for (std::size_t i = 1; i < 4; ++i)
    pass.colors[i].image = canvas.texture({.width = 4, .height = 2, .format = desc.colors[i]});
  // The colour is the position, and w is 2.
  std::vector<ShapeVertex> vertices = rectangle(-2, 2, 2, -2, {}, 0.5F);
  for (ShapeVertex& vertex : vertices) {
    vertex.position.w = 2;
    vertex.color = vertex.position;
  }
  canvas.paint(pass, {canvas.shape(vertices, desc)});
  canvas.expect([](int x, int y) { return float4{x + 0.5F, y + 0.5F, 0.25F, 0.5F}; });
  expect_picture(t, pass.colors[1].image, all({1, 0, 0, -2}), 0.002);
  expect_picture(t, pass.colors[2].image, all({1}));
  expect_picture(
      t, pass.colors[3].image,
      [](int x, int y) {
        return float4{1.5F - x, 2.0F * y - 1};
      },
      0.002);
  canvas.paint(pass, {canvas.shape(clockwise(vertices), desc)});
  expect_picture(t, pass.colors[2].image, all({0.5F}));
}

CONFORMANCE(graphics, counter_clockwise_is_front) {
  Canvas canvas(t, {.width = 2});
  for (const hal::Cull cull : {hal::Cull::back, hal::Cull::front, hal::Cull::none}) {
    canvas.paint({canvas.shape(rectangle(-1, 1, 0, -1, red), {.cull = cull}),
                  canvas.shape(clockwise(rectangle(0, 1, 1, -1, red)), {.cull = cull})});
    canvas.expect([&](int x, int) { return cull == (x == 0 ? hal::Cull::front : hal::Cull::back) ? blank : red; });
  }
}

CONFORMANCE(graphics, top_and_left_edges_own_their_pixels) {
  Canvas canvas(t, {.width = 4, .height = 4});
  canvas.paint({canvas.shape(rectangle(-0.75F, 0.75F, 0.25F, -0.25F, red))});
  canvas.expect(patch_of(red, {0, 0, 2, 2}));
}

CONFORMANCE(graphics, viewport_and_scissor_start_top_left) {
  Canvas canvas(t, {.width = 8, .height = 6});
  hal::Draw draw = canvas.shape(rectangle(-1, 1, 0, 0, red));
  draw.viewport = {2, 1, 6, 4};
  canvas.paint({draw});
  canvas.expect(patch_of(red, {2, 1, 3, 2}));
  draw.viewport = {-4, -2, 12, 10};
  canvas.paint({draw});
  canvas.expect(patch_of(red, {0, 0, 2, 3}));

  hal::Draw cut = canvas.shape(everywhere(green));
  cut.scissor = {5, -3, 100, 5};
  canvas.paint({cut});
  canvas.expect(patch_of(green, {5, 0, 3, 2}));
  // Neither reaches the next clear or the next draw.
  canvas.paint({});
  canvas.expect(all(blank));
  canvas.paint({draw, cut, canvas.shape(everywhere(blue))});
  canvas.expect(all(blue));
}

CONFORMANCE(graphics, blend_modes) {
  const std::array<float4, 4> wanted{{{0.5F, 0.25F, 0, 0.25F},
                                      {0.3125F, 0.4375F, 0.5625F, 0.625F},
                                      {0.6875F, 0.625F, 0.5625F, 0.625F},
                                      {0.75F, 0.75F, 0.75F, 0.75F}}};
  for (const Format format : {Format::rgba8, Format::rgba16f}) {
    Canvas canvas(t, {.format = format});
    for (const hal::Blend blend : {hal::Blend::alpha, hal::Blend::premultiplied, hal::Blend::add, hal::Blend::none}) {
      canvas.paint({canvas.shape(everywhere({0.25F, 0.5F, 0.75F, 0.5F})),
                    canvas.shape(everywhere(wanted[0]), {.blend = blend})});
      canvas.expect(all(wanted[static_cast<std::size_t>(blend)]), 2 * within_a_level);
    }
  }
}

CONFORMANCE(graphics, gamma_is_applied_once) {
  constexpr float ui = 0x2C / 255.0F;
  const auto light = static_cast<float>(srgb_to_linear(ui));
  Canvas plain(t, {});
  plain.paint({plain.shape(everywhere({ui, ui, ui, ui}))});
  plain.expect(all({ui, ui, ui, ui}));

  Canvas encoded(t, {.format = Format::rgba8_srgb});
  encoded.paint({encoded.shape(everywhere({light, light, light, ui}))});
  encoded.expect(all({ui, ui, ui, ui}), within_a_level);
  encoded.paint({.colors = {{{encoded.color, std::array{light, 0.0F, 1.0F, ui}}}}}, {});
  encoded.expect(all({ui, 0, 1, ui}), within_a_level);
  // Blending is of light.
  encoded.paint(
      {encoded.shape(everywhere(red)), encoded.shape(everywhere({0, 1, 0, 0.5F}), {.blend = hal::Blend::alpha})});
  const auto half = static_cast<float>(linear_to_srgb(0.5));
  encoded.expect(all({half, half, 0, 1}), within_a_level);
}

CONFORMANCE(graphics, every_depth_test) {
  Canvas canvas(t, {.width = 3}, true);
  // Whether a nearer, an equal and a farther fragment pass, in the order of hal::Compare.
  const std::array<std::string_view, 8> passes{"yyy", "---", "y--", "yy-", "-y-", "y-y", "-yy", "--y"};
  std::vector<ShapeVertex> steps;
  for (int i = 0; i < 3; ++i)
    for (const ShapeVertex& vertex : rectangle(i / 1.5F - 1, 1, (i + 1) / 1.5F - 1, -1, red, 0.25F * (i + 1)))
      steps.push_back(vertex);
  hal::PassDesc pass = canvas.pass();
  pass.depth.clear = 0.5F;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const bool write = i % 2 == 0;
    canvas.paint(pass, {canvas.shape(steps, {.depth_test = static_cast<hal::Compare>(i), .depth_write = write})});
    canvas.expect([&](int x, int) { return passes[i][x] == 'y' ? red : blank; });
    expect_picture(t, canvas.depth,
                   [&](int x, int) { return float4{write && passes[i][x] == 'y' ? 0.25F * (x + 1) : 0.5F}; });
  }
  // The last draw masked depth, which must not stop a clear.
  canvas.paint({});
  expect_picture(t, canvas.depth, all({1}));
}

CONFORMANCE(graphics, depth_bias_in_a_pass_without_colour) {
  Canvas canvas(t, {.width = 4, .height = 4}, true);
  const hal::PassDesc pass{.depth = {canvas.depth, 1.0F}};
  std::vector<ShapeVertex> slope = everywhere(red);
  for (ShapeVertex& vertex : slope) vertex.position.z += vertex.position.x / 8;
  canvas.paint(pass, {canvas.shape(slope, {.colors = {}, .depth_slope_bias = 2})});
  expect_picture(
      t, canvas.depth, [](int x, int) { return float4{0.375F + (x + 0.5F + 2) / 16}; }, 1e-4);
  // A step at 0.75 is 2^-24, and a device may take it as twice that.
  canvas.paint(pass, {canvas.shape(everywhere(red, 0.75F), {.colors = {}, .depth_bias = -65536})});
  expect_picture(t, canvas.depth, all({0.75F - 1.5F / 256}), 0.51 / 256);
  canvas.paint(pass, {canvas.shape(everywhere(red, 0.75F), {.colors = {}})});
  expect_picture(t, canvas.depth, all({0.75F}));
}

CONFORMANCE(graphics, a_pass_without_a_clear_keeps_its_targets) {
  Canvas canvas(t, {.width = 2}, true);
  write_picture(t, canvas.color, all(red));
  write_picture(t, canvas.depth, [](int x, int) { return float4{float(x)}; });
  canvas.paint({.colors = {{{canvas.color}}}, .depth = {canvas.depth}}, {canvas.shape(everywhere(green))});
  canvas.expect([](int x, int) { return x == 0 ? red : green; });
}

CONFORMANCE(graphics, every_format_level_and_layer_is_a_target) {
  for (int format = static_cast<int>(Format::r8); format < static_cast<int>(Format::depth32f); ++format) {
    const hal::TextureKind kind = format % 2 == 0 ? hal::TextureKind::array : hal::TextureKind::cube;
    Canvas canvas(
        t, {.width = 4, .height = 4, .format = static_cast<Format>(format), .kind = kind, .layers = 6, .levels = 2});
    const hal::Draw top_left = canvas.shape(rectangle(-1, 1, 0, 0, {1, 0, 1, 1}));
    for (std::uint32_t i = 0; i < 12; ++i) {
      const hal::PassDesc pass{.colors = {{{{canvas.color, i % 2, i / 2}, std::array<float, 4>{}}}}};
      canvas.paint(pass, {});
      if (i == 7) canvas.paint(pass, {top_left});
    }
    for (std::uint32_t i = 0; i < 12; ++i)
      expect_picture(t, {canvas.color, i % 2, i / 2}, patch_of(i == 7 ? float4{1, 0, 1, 1} : blank, {0, 0, 1, 1}));
  }
}

CONFORMANCE(graphics, lines_points_and_strips) {
  Canvas canvas(t, {.width = 8, .height = 8});
  const auto at = [](float x, float y) { return ShapeVertex{{x / 4 - 1, 1 - y / 4, 0.5F, 1}, red}; };
  canvas.paint({canvas.shape({at(-1, 2.5F), at(9, 2.5F)}, {.primitive = hal::Primitive::lines})});
  canvas.expect(patch_of(red, {0, 2, 8, 1}));
  canvas.paint({canvas.shape({at(5.5F, 2.5F)}, {.primitive = hal::Primitive::points})});
  canvas.expect(
      patch_of(red, t.device.info().capabilities.only_small_points ? hal::Rect{5, 2, 1, 1} : hal::Rect{4, 1, 3, 3}));
  canvas.paint({canvas.shape({at(1, 1), at(1, 3), at(6, 1), at(6, 3)},
                             {.primitive = hal::Primitive::triangle_strip, .cull = hal::Cull::back})});
  canvas.expect(patch_of(red, {1, 1, 5, 2}));
}

// The standard samples are at (3, 1), (7, 3), (1, 5) and (5, 7) eighths of a pixel. Mirrored, none would be in the
// first pixel's corner.
CONFORMANCE(graphics, multisampling_resolves_the_standard_pattern) {
  for (const Format format : {Format::rgba8, Format::rgba8_srgb, Format::rgba16f}) {
    Canvas canvas(t, {.width = 2, .format = format, .samples = 4}, true);
    hal::PassDesc pass = canvas.pass();
    pass.colors[0].resolve = {
        canvas.texture({.width = 4, .format = format, .kind = hal::TextureKind::array, .layers = 2, .levels = 2}), 1,
        1};
    hal::Draw behind = canvas.shape(everywhere(green, 0.75F));
    behind.scissor = {0, 0, 1, 1};
    canvas.paint(
        pass, {canvas.shape(rectangle(-1, 1, -0.5F, 0.5F, red)), canvas.shape(rectangle(0, 1, 1, -1, blue)), behind});
    const auto stored = [&](double light) {
      return static_cast<float>(format == Format::rgba8_srgb ? linear_to_srgb(light) : light);
    };
    expect_picture(
        t, pass.colors[0].resolve,
        [&](int x, int) {
          return x == 0 ? float4{stored(0.25), stored(0.75), 0, 1} : blue;
        },
        2 * within_a_level);
  }
}

CONFORMANCE(graphics, a_pass_that_discards_still_resolves) {
  for (const std::uint32_t layer : {0U, 1U}) {
    Canvas canvas(t, {.width = 2, .samples = 4}, true);
    hal::PassDesc pass = canvas.pass();
    const hal::Texture means = canvas.texture({.width = 2, .kind = hal::TextureKind::array, .layers = 2});
    pass.colors[0] = {.image = canvas.color, .resolve = {means, 0, layer}, .load = false, .store = false};
    pass.depth.store = false;
    canvas.paint(pass, {canvas.shape(rectangle(0, 1, 1, -1, blue)), canvas.shape(everywhere(green, 0.75F))});
    expect_picture(t, pass.colors[0].resolve, [](int x, int) { return x == 0 ? green : blue; });
  }
}

CONFORMANCE(graphics, discarding_one_target_keeps_the_other) {
  Canvas canvas(t, {.width = 2}, true);
  hal::PassDesc pass = canvas.pass();
  pass.colors[0].store = false;
  canvas.paint(pass, {canvas.shape(rectangle(-1, 1, 0, -1, red, 0.25F))});

  // The depth of the first pass hides half of the second draw, and the colour of the second pass lasts into the third.
  pass.colors[0] = {.image = canvas.color, .load = false};
  pass.depth = {.image = canvas.depth, .store = false};
  canvas.paint(pass,
               {canvas.shape(everywhere(blue, 0), {.depth_write = false}), canvas.shape(everywhere(green, 0.75F))});
  canvas.paint({.colors = {{{canvas.color}}}, .depth = {.image = canvas.depth, .load = false}}, {});
  canvas.expect([](int x, int) { return x == 0 ? blue : green; });
}

CONFORMANCE(graphics, samples_of_colour_and_depth_are_fetched) {
  Canvas canvas(t, {.samples = 4}, true);
  canvas.paint({canvas.shape(rectangle(-1, 1, 0, -1, red, 0.25F))});
  Canvas shown(t, {.width = 4, .format = Format::rgba32f});
  shown.paint({shown.screen({}, &shaders::samples_frag, {canvas.color, shown.sampler()})});
  shown.expect([](int sample, int) { return sample % 2 == 0 ? red : blank; });
  shown.paint({shown.screen({}, &shaders::samples_frag, {canvas.depth, shown.sampler()})});
  shown.expect([](int sample, int) { return float4{sample % 2 == 0 ? 0.25F : 1, 0, 0, 1}; });
}

}  // namespace
}  // namespace gimbal::conformance

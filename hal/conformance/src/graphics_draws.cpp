// What feeds a draw: vertices, indices, counts, uniforms and kernels. Then what is refused.
#include "blocks.frag.hpp"
#include "cube.frag.hpp"
#include "formats.vert.hpp"
#include "graphics.kernel.hpp"
#include "graphics_canvas.hpp"
#include "narrow.frag.hpp"
#include "paint.frag.hpp"
#include "plain.frag.hpp"
#include "samples.frag.hpp"
#include "screen.vert.hpp"
#include "shadow.frag.hpp"
#include "shape.vert.hpp"
#include "tiles.vert.hpp"
#include "unblended.frag.hpp"

namespace gimbal::conformance {
namespace {

using hal::Format;
using hal::VertexFormat;

constexpr hal::TextureDesc eight_columns{.width = 8, .format = Format::rgba32f};

hal::Pipeline tile_pipeline(Canvas& canvas) {
  return canvas.pipeline({.vertex = &shaders::tiles_vert,
                          .buffers = {{{}, {}, {}, {.stride = 4, .per_instance = true}}},
                          .attributes = {{{VertexFormat::float1, 0, 3}}},
                          .primitive = hal::Primitive::triangle_strip});
}

/// What tiles.vert draws for instances in a row of columns, from vertices `4 * strip` on.
Picture tile_row(int first, int count, float strip) {
  return [=](int x, int) {
    return x >= first && x < first + count ? float4{float(x), float(x - first), strip, 1} : blank;
  };
}

hal::Commands one_pass(const Context& t, const hal::PassDesc& pass, std::initializer_list<hal::Draw> draws) {
  hal::Commands commands = t.device.record();
  commands.begin_pass(pass);
  for (const hal::Draw& draw : draws) commands.draw(draw);
  commands.end_pass();
  return commands;
}

void expect_still_draws(const Context& t) {
  Canvas canvas(t, {});
  canvas.paint({canvas.screen({green})});
  canvas.expect(all(green));
}

CONFORMANCE(graphics, every_vertex_format) {
  struct Packed {
    std::array<std::uint8_t, 4> bytes;
    std::array<std::uint16_t, 4> shorts;
    std::uint32_t word;
  };
  const auto floats = t.buffer<float>({-1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  const auto packed =
      t.buffer<Packed>({{{0, 51, 255, 102}, {1, 2, 40000, 65535}, 0xfedc0123}, {{255, 0, 0, 204}, {5, 6, 7, 8}, 9}});
  Canvas canvas(t, {.width = 8, .height = 2, .format = Format::rgba32f});
  hal::PipelineDesc desc{.vertex = &shaders::formats_vert,
                         .buffers = {{{20}, {sizeof(Packed)}}},
                         .attributes = {{{VertexFormat::float1, 16},
                                         {VertexFormat::float2, 12},
                                         {VertexFormat::float3, 8},
                                         {VertexFormat::float4, 0},
                                         {VertexFormat::unorm8x4, 0, 1},
                                         {VertexFormat::uint8x4, 0, 1},
                                         {VertexFormat::uint16x4, 4, 1}}},
                         .primitive = hal::Primitive::points};
  desc.attributes[15] = {VertexFormat::uint1, 12, 1};
  canvas.paint({{.pipeline = canvas.pipeline(desc), .vertices = {floats.view(1), packed}, .count = 2, .instances = 8}});
  constexpr float4 wanted[2][8] = {
      {{5},
       {4, 5},
       {3, 4, 5},
       {1, 2, 3, 4},
       {0, 0.2F, 1, 0.4F},
       {0, 51, 255, 102},
       {1, 2, 40000, 65535},
       {0xfedc, 0x123}},
      {{10}, {9, 10}, {8, 9, 10}, {6, 7, 8, 9}, {1, 0, 0, 0.8F}, {255, 0, 0, 204}, {5, 6, 7, 8}, {0, 9}}};
  canvas.expect([&](int x, int y) { return wanted[y][x]; }, 1e-4);
}

CONFORMANCE(graphics, instances_and_indices_start_at_their_views) {
  Canvas canvas(t, eight_columns);
  const auto columns = t.buffer<float>({0, 1, 2, 3, 4, 5, 6, 7});
  const auto indices = t.buffer<std::uint32_t>({0, 70000, 70001, 70002, 70003});
  hal::Draw draw{
      .pipeline = tile_pipeline(canvas), .vertices = {{{}, {}, {}, columns.view(3)}}, .count = 4, .instances = 4};
  canvas.paint({draw});
  canvas.expect(tile_row(3, 4, 0));
  draw.indices = indices.view(1);
  canvas.paint({draw});
  canvas.expect(tile_row(3, 4, 17500));
  draw.instances = 0;
  canvas.paint({draw});
  canvas.expect(all(blank));
}

CONFORMANCE(graphics, indices_pick_vertices) {
  Canvas canvas(t, {.width = 2});
  std::vector<ShapeVertex> vertices = rectangle(-1, 1, 0, -1, red);
  for (const ShapeVertex& vertex : rectangle(0, 1, 1, -1, green)) vertices.push_back(vertex);
  const auto left = t.buffer<std::uint32_t>({0, 1, 2, 2, 1, 5});
  const auto right = t.buffer<std::uint32_t>({6, 7, 8, 8, 7, 11});
  hal::Draw first = canvas.shape(vertices);
  first.count = 6;
  hal::Draw second = first;
  first.indices = left;
  second.indices = right;
  canvas.paint({second});
  canvas.expect([](int x, int) { return x == 0 ? blank : green; });
  canvas.paint({first, second});
  canvas.expect([](int x, int) { return x == 0 ? red : green; });
}

CONFORMANCE(graphics, a_kernel_writes_attributes_and_counts) {
  Canvas direct(t, eight_columns);
  Canvas indexed(t, eight_columns);
  const auto columns = t.buffer<float>(8);
  const auto counts = t.buffer<std::uint32_t>(10);
  const auto indices = t.buffer<std::uint32_t>({9, 9, 0, 1, 2, 3});
  hal::Value<std::uint32_t> first;
  hal::Value<std::uint32_t> tiles;
  hal::Draw draw{.pipeline = tile_pipeline(direct), .vertices = {{{}, {}, {}, columns}}, .indirect = counts.view(1)};

  hal::Commands commands = t.device.record();
  commands.dispatch(kernels::place_tiles, 8, columns, counts, first, tiles);
  commands.begin_pass(direct.pass());
  commands.draw(draw);
  commands.end_pass();
  draw.indices = indices;
  draw.indirect = counts.view(5);
  commands.begin_pass(indexed.pass());
  commands.draw(draw);
  commands.end_pass();
  // The draws must be done with the buffers before this overwrites them.
  commands.dispatch(kernels::place_tiles, 8, columns, counts, 100U, 8U);
  for (const auto& [start, count] : {std::pair{2, 3}, {0, 8}, {5, 0}, {6, 1}}) {
    first.set(start);
    tiles.set(count);
    t.device.submit(commands);
    direct.expect(tile_row(start, count, 1));
    indexed.expect(tile_row(start, count, 2));
  }
}

CONFORMANCE(graphics, uniforms_outlive_the_temporaries_they_are_made_from) {
  Canvas canvas(t, {.format = Format::rgba32f});
  using Table = std::array<float4, hal::max_uniform_bytes / sizeof(float4)>;
  const Ramp ones{white};
  hal::Draw draw = canvas.screen(ones, &shaders::blocks_frag);
  {
    auto scale = std::make_unique<float4>(float4{1, 2, 3, 4});
    auto table = std::make_unique<Table>(Table{{{}, {10, 20, 30, 40}}});
    draw.uniforms[1] = static_cast<float4&&>(*scale);
    draw.uniforms[2] = static_cast<Table&&>(*table);
    draw.uniforms[3] = std::int32_t{1};
    *scale = {};
    table->fill({});
  }
  canvas.paint({draw});
  canvas.expect(all({11, 22, 33, 44}));
}

CONFORMANCE(graphics, four_uniform_blocks_up_to_the_largest) {
  Canvas canvas(t, {.width = 2, .format = Format::rgba32f});
  std::vector<float4> table(hal::max_uniform_bytes / sizeof(float4));
  table.front() = {10, 20, 30, 40};
  table.back() = {50, 60, 70, 80};
  const Ramp ones{white};
  const float4 scale{1, 2, 3, 4};
  const std::array<std::int32_t, 2> rows{0, 1023};
  hal::Draw left = canvas.screen(ones, &shaders::blocks_frag);
  left.uniforms = {ones, scale, std::as_bytes(std::span(table)), rows[0]};
  hal::Draw right = left;
  right.uniforms[3] = rows[1];
  right.scissor = {1, 0, 1, 1};
  canvas.paint({left, right});
  canvas.expect([](int x, int) { return x == 0 ? float4{11, 22, 33, 44} : float4{51, 62, 73, 84}; });
}

CONFORMANCE(graphics, replays_capture_values_at_each_submit) {
  Canvas canvas(t, {.width = 2, .format = Format::rgba16f});
  canvas.paint({});
  hal::Value<Ramp> live;
  Ramp fixed{{1, 0, 0, 0}};
  live.set(fixed);
  const hal::Pipeline adding = canvas.pipeline({.vertex = &shaders::screen_vert, .blend = hal::Blend::add});
  hal::Commands commands =
      one_pass(t, {.colors = {{{canvas.color}}}},
               {{.pipeline = adding, .uniforms = {live}, .count = 3, .scissor = hal::Rect{0, 0, 1, 1}},
                {.pipeline = adding, .uniforms = {fixed}, .count = 3, .scissor = hal::Rect{1, 0, 1, 1}}});
  fixed = {};
  // More than can be in flight, with no wait between them.
  for (int i = 1; i <= 40; ++i) {
    live.set({{float(i), 0, 0, 0}});
    t.device.submit(commands);
  }
  canvas.expect([](int x, int) { return float4{x == 0 ? 820.0F : 40.0F}; });
}

CONFORMANCE(graphics, resources_die_in_flight_and_leave_no_state) {
  Canvas result(t, {.width = 8});
  result.paint({});
  for (int i = 0; i < 8; ++i) {
    Canvas passing(t, {});
    passing.paint({passing.shape(rectangle(-1, 1, 1, -1, {i / 255.0F, 0, 0, 1}))});
    hal::Draw draw = passing.screen(whole_texture, &shaders::plain_frag, {passing.color, passing.sampler()});
    draw.scissor = {i, 0, 1, 1};
    result.paint({.colors = {{{result.color}}}}, {draw});
  }
  result.expect([](int x, int) { return float4{x / 255.0F, 0, 0, 1}; });
}

CONFORMANCE(graphics, bad_textures_are_refused) {
  const auto refuse = [&](ErrorCode code, std::string_view words, const hal::TextureDesc& desc) {
    t.expect_error(code, words, [&] { t.device.create_texture(desc); });
  };
  refuse(ErrorCode::invalid_argument, "sky", {.width = 120, .height = 0, .label = "sky"});
  refuse(ErrorCode::invalid_argument, "format", {.format = Format::none});
  refuse(ErrorCode::limit_exceeded, "texture_size", {.width = t.device.info().limits.texture_size + 1});
  refuse(ErrorCode::invalid_argument, "square", {.width = 2, .kind = hal::TextureKind::cube});
  refuse(ErrorCode::invalid_argument, "levels", {.width = 4, .levels = 4});
  refuse(ErrorCode::invalid_argument, "samples", {.samples = 3});
  t.expect_error(ErrorCode::invalid_argument, "enum", [&] { t.device.create_sampler({.wrap_v = hal::Wrap{3}}); });

  Canvas canvas(t, {.width = 2, .label = "small"});
  t.expect_error(ErrorCode::invalid_argument, "8 bytes",
                 [&] { t.device.write_pixels(canvas.color, std::vector<std::byte>(7)); });
  t.expect_error(ErrorCode::out_of_range, "small", [&] { t.device.read_pixels({canvas.color, 1}); });
  t.expect_error(ErrorCode::out_of_range, "small", [&] { t.device.read_pixels({canvas.color, 0, 1}); });
  t.expect_error(ErrorCode::out_of_range, "from 0 to 1",
                 [&] { write_picture(t, canvas.texture({.format = Format::depth32f}), all({2})); });
  t.expect_error(ErrorCode::invalid_argument, "multisampled",
                 [&] { t.device.read_pixels(canvas.texture({.samples = 4})); });
  t.expect_error(ErrorCode::invalid_argument, "filter", [&] {
    t.device.record().generate_mipmaps(canvas.texture({.width = 2, .format = Format::r32f, .levels = 2}));
  });
  expect_still_draws(t);
}

CONFORMANCE(graphics, bad_pipelines_are_refused) {
  const auto refuse = [&](std::string_view words, const hal::PipelineDesc& desc) {
    t.expect_error(ErrorCode::invalid_argument, words, [&] { t.device.create_pipeline(desc); });
  };
  const hal::Shader* paint = &shaders::paint_frag;
  refuse("vertex shader", {.vertex = paint, .fragment = paint});
  refuse("fragment shader", {.vertex = &shaders::screen_vert});
  refuse("location 0", {.vertex = &shaders::shape_vert, .fragment = paint});
  refuse("stride", {.vertex = &shaders::tiles_vert,
                    .fragment = paint,
                    .buffers = {{{4}}},
                    .attributes = {{{VertexFormat::float2}}}});
  refuse("blend",
         {.vertex = &shaders::screen_vert, .fragment = paint, .blend = hal::Blend::add, .colors = {Format::r32f}});
  refuse("depth", {.vertex = &shaders::screen_vert, .fragment = paint, .depth = Format::rgba8});
  refuse("enum", {.vertex = &shaders::screen_vert, .fragment = paint, .primitive = hal::Primitive{4}});
  refuse("colour target 1", {.vertex = &shaders::screen_vert, .fragment = paint, .colors = {Format::r8, Format::r8}});
  refuse(
      "reads floats at location 0",
      {.vertex = &shaders::tiles_vert, .fragment = paint, .buffers = {{{4}}}, .attributes = {{{VertexFormat::uint1}}}});
  refuse("reads 'vec2' at location 0", {.vertex = &shaders::screen_vert, .fragment = &shaders::narrow_frag});
  refuse("reads 'flat vec4'", {.vertex = &shaders::screen_vert, .fragment = &shaders::unblended_frag});
  hal::Shader silent = shaders::screen_vert;
  silent.output_mask = 0;
  refuse("does not write", {.vertex = &silent, .fragment = paint});
  expect_still_draws(t);
}

CONFORMANCE(graphics, bad_passes_are_refused) {
  Canvas canvas(t, {.width = 2});
  hal::Commands commands = t.device.record();
  const auto refuse = [&](std::string_view words, const hal::PassDesc& pass) {
    t.expect_error(ErrorCode::invalid_argument, words, [&] { commands.begin_pass(pass); });
  };
  refuse("no colour or depth", {});
  refuse("depth target", {.depth = {canvas.color}});
  refuse("2x1", {.colors = {{{canvas.color}, {canvas.texture({.width = 3})}}}});
  refuse("twice", {.colors = {{{canvas.color}, {canvas.color}}}});
  refuse("multisampled", {.colors = {{{.image = canvas.color, .resolve = canvas.texture({.width = 2})}}}});
  const Ramp ramp{red};
  const hal::Draw draw = canvas.screen(ramp);
  t.expect_error(ErrorCode::invalid_argument, "begin_pass", [&] { commands.draw(draw); });
  t.expect_error(ErrorCode::invalid_argument, "begin_pass", [&] { commands.end_pass(); });
  commands.begin_pass(canvas.pass());
  refuse("pass", canvas.pass());
  t.expect_error(ErrorCode::invalid_argument, "pass", [&] { commands.fill(t.buffer<int>(1)); });
  t.expect_error(ErrorCode::invalid_argument, "pass", [&] { t.device.submit(commands); });
  commands.draw(draw);
  commands.end_pass();
  t.device.submit(commands);
  canvas.expect(all(red));
}

CONFORMANCE(graphics, bad_draws_are_refused) {
  Canvas canvas(t, {});
  Canvas other(t, {.format = Format::r32f});
  const hal::Draw shape = canvas.shape(rectangle(-1, 1, 1, -1, blue));
  const auto words = t.buffer<std::uint32_t>(3);
  hal::Commands commands = t.device.record();
  commands.begin_pass(canvas.pass());
  const auto refuse = [&](ErrorCode code, std::string_view cause, const hal::Draw& draw) {
    t.expect_error(code, cause, [&] { commands.draw(draw); });
  };
  const auto sampling = [&](hal::TextureBinding binding) {
    return canvas.screen(whole_texture, &shaders::plain_frag, binding);
  };
  refuse(ErrorCode::invalid_handle, "pipeline", {.count = 3});
  refuse(ErrorCode::invalid_argument, "r32f", other.screen(whole_texture));
  refuse(ErrorCode::invalid_handle, "vertices", {.pipeline = shape.pipeline, .count = 3});
  refuse(ErrorCode::out_of_range, "shape", {.pipeline = shape.pipeline, .vertices = shape.vertices, .count = 7});
  refuse(ErrorCode::out_of_range, "indices",
         {.pipeline = shape.pipeline, .vertices = shape.vertices, .indices = words, .count = 4});
  refuse(ErrorCode::out_of_range, "counts",
         {.pipeline = shape.pipeline, .vertices = shape.vertices, .indirect = words});
  refuse(ErrorCode::invalid_argument, "uniform block 0",
         {.pipeline = canvas.screen({}).pipeline, .uniforms = {red}, .count = 3});
  refuse(ErrorCode::invalid_handle, "binding 4", sampling({}));
  refuse(ErrorCode::invalid_argument, "target of the pass", sampling({canvas.color, canvas.sampler()}));
  refuse(ErrorCode::invalid_argument, "nearest", sampling({other.color, canvas.sampler({})}));
  refuse(ErrorCode::limit_exceeded, "instances",
         {.pipeline = shape.pipeline, .vertices = shape.vertices, .count = 3, .instances = 1U << 31});
  commands.draw(shape);
  commands.end_pass();
  t.device.submit(commands);
  canvas.expect(all(blue));
}

CONFORMANCE(graphics, textures_must_suit_their_samplers_types) {
  Canvas canvas(t, {});
  hal::Commands commands = t.device.record();
  commands.begin_pass(canvas.pass());
  const auto refuse = [&](const hal::Shader& shader, const hal::TextureDesc& texture,
                          std::optional<hal::Compare> compare, std::string_view words) {
    const hal::Sampler sampler = canvas.sampler({.filter = hal::Filter::nearest, .compare = compare});
    const hal::Draw draw = canvas.screen(whole_texture, &shader, {canvas.texture(texture), sampler});
    t.expect_error(ErrorCode::invalid_argument, words, [&] { commands.draw(draw); });
  };
  refuse(shaders::plain_frag, {.kind = hal::TextureKind::array}, {}, "make a sampler2DArray");
  refuse(shaders::plain_frag, {.samples = 4}, {}, "make a sampler2DMS");
  refuse(shaders::plain_frag, {.format = Format::depth32f}, hal::Compare::less, "make a sampler2DShadow");
  refuse(shaders::cube_frag, {}, {}, "is a samplerCube");
  refuse(shaders::samples_frag, {}, {}, "is a sampler2DMS");
  refuse(shaders::shadow_frag, {.format = Format::depth32f}, {}, "is a sampler2DShadow");
}

CONFORMANCE(graphics, stale_textures_are_refused) {
  Canvas canvas(t, {});
  const hal::Texture source = t.device.create_texture({.label = "short-lived"});
  write_picture(t, source, all(red));
  const hal::Draw draw = canvas.screen(whole_texture, &shaders::plain_frag, {source, canvas.sampler()});
  hal::Commands commands = one_pass(t, canvas.pass(), {draw});
  t.device.submit(commands);
  t.device.submit(commands);
  t.device.destroy(source);
  write_picture(t, canvas.texture({}), all(green));
  t.expect_error(ErrorCode::invalid_handle, "destroyed", [&] { t.device.submit(commands); });
  t.expect_error(ErrorCode::invalid_handle, "destroyed", [&] { canvas.paint({draw}); });
  t.expect_error(ErrorCode::invalid_handle, "destroyed", [&] { t.device.read_pixels(source); });
  canvas.expect(all(red));
  expect_still_draws(t);
}

}  // namespace
}  // namespace gimbal::conformance

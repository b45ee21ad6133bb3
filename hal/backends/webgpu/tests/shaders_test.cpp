// GLSL that has no direct form in WGSL gives the same numbers on every renderer.
#include <support.hpp>

#include <cstring>

#include "awkward.frag.hpp"
#include "awkward.vert.hpp"

namespace gimbal::hal {
namespace {

using AwkwardShaders = test::OnRenderDevice;

TEST_P(AwkwardShaders, GiveWhatGlslSays) {
  // By the std140 rules.
  // clang-format off
  const std::array<float, 44> given{1, 0, 0, 0,  4, 0, 0, 0,                                // spaced
                                    1, 0, 0, 0,                                             // flag: any bits but zero
                                    10, 0, 0, 0,  0, 0, 0, 0,  0, 0, 0, 0,  0, 0, 0, 0,     // inner[0]
                                    0, 0, 0, 0,  0, 0, 1, 2,  1, 2, 99, 99,  3, 4, 99, 99};  // inner[1]
  // clang-format on
  const Texture depth = device.create_texture({.width = 2, .format = Format::depth32f});
  device.write_pixels(depth, std::as_bytes(std::span<const float>(std::array{0.25F, 0.25F})));
  const std::array targets{device.create_texture({.format = Format::rgba32f}),
                           device.create_texture({.format = Format::rgba32f}),
                           device.create_texture({.format = Format::r32f})};
  const Pipeline pipeline = device.create_pipeline({.vertex = &shaders::awkward_vert,
                                                    .fragment = &shaders::awkward_frag,
                                                    .colors = {Format::rgba32f, Format::rgba32f, Format::r32f}});

  Commands commands = device.record();
  commands.begin_pass({.colors = {{{targets[0]}, {targets[1]}, {targets[2]}}}});
  commands.draw({.pipeline = pipeline,
                 .uniforms = {given},
                 .textures = {{{depth, device.create_sampler({.compare = Compare::less})},
                               {depth, device.create_sampler({.filter = Filter::nearest})}}},
                 .count = 3});
  commands.end_pass();
  device.submit(commands);

  const std::array<std::vector<float>, 3> expected{{{11 + 3 * 12, 2 * 11 + 4 * 12, 3, -7}, {2, 0, 0.25F, 0.5F}, {3}}};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    std::vector<float> found(expected[i].size());
    std::memcpy(found.data(), device.read_pixels(targets[i]).data(), 4 * found.size());
    for (std::size_t j = 0; j < found.size(); ++j) EXPECT_NEAR(found[j], expected[i][j], 1e-3) << i << ", " << j;
  }
}

GIMBAL_ON_RENDER_BACKENDS(AwkwardShaders);

using ShaderWithoutWgsl = test::OnRenderDevice;

TEST_P(ShaderWithoutWgsl, IsRefusedWithTheReason) {
  Shader bare = shaders::awkward_frag;
  bare.wgsl = {};
  bare.wgsl_problem = "a tool was missing";
  EXPECT_TRUE(test::fails_with(ErrorCode::unsupported, "'awkward.frag' has no WGSL: a tool was missing",
                               [&] { device.create_pipeline({.vertex = &shaders::awkward_vert, .fragment = &bare}); }));
}

INSTANTIATE_TEST_SUITE_P(, ShaderWithoutWgsl, testing::Values("webgpu"), test::parameter_name);

}  // namespace
}  // namespace gimbal::hal

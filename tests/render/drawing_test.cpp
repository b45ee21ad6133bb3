#include "allocations.hpp"
#include "banner.frag.hpp"
#include "halves.frag.hpp"
#include "lift.kernel.hpp"
#include "probe.frag.hpp"
#include "studio.hpp"

namespace gimbal::render {
namespace {

using Drawing = Studio;
const Material flat{.unlit = true};
const Image corners{2, 2, {255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 255, 255, 255, 255}};
const TextureOptions crisp{.sampler = {hal::Filter::nearest}};

TEST_P(Drawing, TexturesStandUprightMirrorAndMinify) {
  const TextureId texture = scene.add_texture(corners, crisp);
  const InstanceId id = card({.color_texture = texture, .unlit = true}, {}, 2);
  shoot();
  EXPECT_TRUE(close_to(at({-1, 1, 0}), red));
  EXPECT_TRUE(close_to(at({1, 1, 0}), green));
  EXPECT_TRUE(close_to(at({-1, -1, 0}), blue));

  Instance mirrored = scene.get(id);
  mirrored.scale.x = -2;
  scene.set(id, mirrored);
  shoot();
  EXPECT_TRUE(close_to(at({1, 1, 0}), red));

  Image stripes{512, 512, std::vector<std::uint8_t>(std::size_t{4} * 512 * 512)};
  for (std::size_t i = 0; i < stripes.pixels.size(); ++i) stripes.pixels[i] = i / 4 % 2 == 0 ? 255 : 0;
  scene.set(texture, stripes);
  shoot();
  EXPECT_TRUE(close_to(at({1, 1, 0}), white * 0.5F));
  camera.position.z = -10;
  shoot();
  EXPECT_TRUE(close_to(at({1, 1, 0}), black));
}

TEST_P(Drawing, TransparencyBlendsFromBackToFront) {
  card({.color = {1, 0, 0, 0.5F}, .unlit = true}, {0, 0, 1});
  card({.color = {0, 0, 1, 0.5F}, .double_sided = true, .unlit = true}, {0, 0, -1});
  card({.alpha = Alpha::blend, .double_sided = true, .unlit = true}, {}, 1, {0, 1, 0, 0.5F});
  shoot();
  EXPECT_TRUE(close_to(at({}), {0.5F, 0.25F, 0.125F}));
  camera.position.z = -10;
  shoot();
  EXPECT_TRUE(close_to(at({}), {0, 0.25F, 0.5F}));
}

TEST_P(Drawing, CullingLosesNothingThatShows) {
  Dice dice;
  const MaterialId material = scene.add_material(flat);
  std::vector<Vec3> places;
  std::vector<InstanceId> ids;
  for (int row = 0; row < 20; ++row) {
    for (int column = 0; column < 20; ++column) {
      places.push_back({float(column) * 1.3F - 12.2F, float(row) * 1.3F - 12.2F, 0});
      ids.push_back(scene.add({square, material, {places.back(), facing}, white * 0.5F, {1, dice() * 0.5F + 0.5F, 0}}));
    }
  }
  scene.add({square, material, {{NAN, 0, 0}}});
  shoot();
  std::uint64_t showing = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (std::max(std::abs(places[i].x), std::abs(places[i].y)) > 4.35F) continue;
    ++showing;
    const Vec3 inside{std::clamp(places[i].x, -3.99F, 3.99F), std::clamp(places[i].y, -3.99F, 3.99F), 0};
    EXPECT_TRUE(close_to(at(inside), {1, scene.get(ids[i]).color.g, 0}));
  }
  EXPECT_GE(renderer->stats().visible_instances, showing);
  EXPECT_LE(renderer->stats().visible_instances, 64U);
}

TEST_P(Drawing, ASteadyFrameAllocatesNothingAndItsCallsDoNotGrow) {
  // The API's validation allocates.
  const hal::Device quiet = hal::Device::open({.backend = GetParam(), .render = true});
  Renderer steady(quiet);
  steady.settings = renderer->settings;
  Dice dice;
  std::vector<InstanceId> ids;
  std::vector<Pose> poses;
  std::vector<std::uint32_t> calls;
  card({.color = {1, 1, 1, 0.5F}});
  scene.debug.line({}, {1, 1, 1});
  scene.debug.text({}, "steady");
  for (const std::size_t count : {20, 2000}) {
    while (ids.size() < count) ids.push_back(scene.add({square, {}, {}, white * 0.05F, {dice(), 1, 1}}));
    poses.resize(count);
    std::size_t before = 0;
    for (int frame = 0; frame < 24; ++frame) {
      if (frame == 16) before = test::allocations();
      for (Pose& pose : poses) pose.position = dice.point() * 4;
      scene.set_poses(ids, poses);
      steady.render(scene, camera, 16, 16);
      quiet.wait();
    }
    EXPECT_EQ(test::allocations() - before, 0U);
    calls.push_back(steady.stats().draw_calls);
  }
  EXPECT_EQ(calls[0], calls[1]);
  EXPECT_GT(steady.stats().cpu_seconds, 0);
  EXPECT_EQ(steady.stats().gpu_seconds > 0, quiet.info().capabilities.timers);
}

TEST_P(Drawing, TheHostAndKernelsRewriteVertices) {
  const MeshId mesh = scene.add_mesh({.positions = {{-1, -1, 0}, {1, -1, 0}, {0, 1, 0}}});
  scene.add({mesh, scene.add_material({.roughness = 1})});
  scene.sun.intensity = 1;
  shoot();
  EXPECT_TRUE(close_to(at({}), white * 0.97F, 0.02F));
  scene.set_vertices(mesh, std::array<Vec3, 3>{{{50, 0, 0}, {52, 0, 0}, {51, 1, 0}}});
  shoot();
  EXPECT_TRUE(close_to(at({}), black));

  const auto buffer =
      device.own(device.create_buffer<float4>({.data = std::array<float4, 3>{{{-1, -1}, {1, -1}, {0, 1}}}}));
  scene.set_device_vertices(mesh, buffer);
  EXPECT_TRUE(scene.uses_device());
  hal::Commands lift = device.record();
  lift.dispatch(kernels::lift, 3, buffer, 3.0F);
  device.submit(lift);
  shoot();
  EXPECT_TRUE(close_to(at({}), black));
  EXPECT_TRUE(close_to(at({0, 3, 0}), white * 0.97F, 0.02F));
  scene.set_device_vertices(mesh, buffer.view(1));
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "buffer of 2", [&] { shoot(); }));
  scene.set_device_vertices(mesh, buffer);
  EXPECT_TRUE(close_to((shoot(), at({0, 3, 0})), white * 0.97F, 0.02F));
}

TEST_P(Drawing, JointsBlendAndNodesShear) {
  Mesh skinned = plane_mesh(0.5F);
  skinned.skin.assign(4, {{0, 299}, {0.75F, 0.25F}});
  const MeshId mesh = scene.add_mesh(skinned);
  const MaterialId material = scene.add_material(flat);
  std::vector<Mat4> joints(300);
  for (const float y : {3.0F, -3.0F}) {
    // The instance stands out of sight, and its joints bring it back.
    joints.back() = to_matrix({{-80 + 4 * y, 0, 0}});
    scene.set_joints(scene.add({mesh, material, {{20, y, 0}, facing}}), joints);
  }
  // A diamond, squashed by its parent.
  const Actor diamond(
      scene, {.nodes = {{.scale = {2, 0.5F, 1}}, {"", 0, {{}, axis_angle({0, 0, 1}, quarter_turn / 2) * facing}}},
              .meshes = {plane_mesh(1)},
              .parts = {{0, 0, 1}},
              .materials = {{flat}}});
  shoot();
  for (const Vec3 covered : {Vec3{3, 3, 0}, {-3, -3, 0}, {2.2F, 0, 0}, {0, 0.5F, 0}})
    EXPECT_TRUE(close_to(at(covered), white));
  for (const Vec3 bare : {Vec3{-3, 3, 0}, {1.5F, 0.6F, 0}, {0, 1, 0}}) EXPECT_TRUE(close_to(at(bare), black));
}

TEST_P(Drawing, ParticlesLookLikeSpheresAndCastTheirShadows) {
  light_evenly(0.2F);
  scene.sun = {.direction = {1, 1, 2}, .color = {}, .intensity = 0.7F};
  card({}, {0, 0, -1}, 9);
  const InstanceId ball =
      scene.add({scene.add_mesh(sphere_mesh(1.5F, 96)), scene.add_material({.roughness = 0.4F}), {{1, 1, 0}}});
  const Image expected = shoot();
  scene.remove(ball);
  const auto buffer = device.own(device.create_buffer<float4>({.data = std::array<float4, 2>{{{1, 1, 0}, {0, 3, 4}}}}));
  scene.particles.push_back({.positions = buffer, .count = 1, .radius = 1.5F, .color = {}});
  EXPECT_LT(mean_difference(shoot(), expected), 0.7);

  scene.particles[0] = {buffer, 1, 1.5F, {1, 0, 0}, buffer.view(1), {0, 0, 1}, 5};
  shoot();
  EXPECT_GT(at({1, 1, 1.5F}).z, 0.6F);
  EXPECT_LT(at({1, 1, 1.5F}).x, 0.1F);
  scene.particles[0].count = 2;
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "buffer of 1", [&] { shoot(); }));
}

TEST_P(Drawing, ParticlesSmallerThanAPixelKeepTheirArea) {
  light_evenly(1);
  Dice dice;
  std::vector<float4> specks(20000);
  for (float4& speck : specks) speck = {4 * dice(), 4 * dice()};
  const auto buffer = device.own(device.create_buffer<float4>({.data = specks}));
  scene.particles.push_back(
      {.positions = buffer, .radius = 0.02F, .color = {0, 0, 0}, .roughness = 1, .casts_shadow = false});
  renderer->settings.multisample = true;
  shoot();
  float light = 0;
  for (std::uint32_t i = 0; i < side * side; ++i) light += pixel(i % side, i / side).y / (side * side);
  // Discs strewn at random leave exp(-their share of the area) bare.
  EXPECT_NEAR(1 - light, 0.96 * (1 - std::exp(-20000 * 3.14159 * 0.02 * 0.02 / 64)), 0.02);
}

TEST_P(Drawing, EdgesAreSmoothAndWireframesHollow) {
  scene.add({square, scene.add_material(flat), {{}, axis_angle({0, 0, 1}, 0.3F) * facing}, white * 2});
  for (const bool multisample : {false, true}) {
    renderer->settings.multisample = multisample;
    shoot();
    float area = 0;
    int partial = 0;
    for (std::uint32_t i = 0; i < side * side; ++i) {
      const float cover = pixel(i % side, i / side).y;
      area += cover / 144;
      partial += cover > 0.02F && cover < 0.98F ? 1 : 0;
    }
    EXPECT_NEAR(area, 16, multisample ? 0.1 : 0.5);
    EXPECT_GT(partial, 100);
  }
  renderer->settings.wireframe = true;
  shoot();
  EXPECT_TRUE(close_to(at({1, 1, 0}), black));
  EXPECT_GT(at({}).y + pixel(47, 47).y + pixel(47, 48).y, 0.4F);
}

TEST_P(Drawing, DebugShapesTextAndSpritesKeepTheirColours) {
  card({.color = {0, 0, 0}, .unlit = true}, {2, 0, 1});
  scene.debug.hidden_opacity = 0;
  scene.debug.line({-4, 0, 0}, {4, 0, 0}, {1, 0, 0}, 4);
  scene.debug.line({0, -1, 0}, {0, -1, 50}, {1, 1, 0}, 4);
  scene.debug.point({-2, -2, 0}, {0, 1, 0});
  scene.debug.triangle({1, -3, 0}, {3, -3, 0}, {2, -2, 0}, rgb(0x2c2c2c));
  scene.debug.text({2, 3, 0}, "H\xc3\xa9\x01");
  scene.overlay.push_back({{0, 0}, {20, 20}, scene.add_texture(corners, crisp)});
  shoot();
  EXPECT_TRUE(close_to(at({-2, 0, 0}), red));
  EXPECT_TRUE(close_to(at({2, 0, 0}), black));
  EXPECT_TRUE(close_to(at({0, -1, 7}), red + green));
  EXPECT_TRUE(close_to(at({-2, -2, 0}), green));
  EXPECT_NEAR(at({2, -2.6F, 0}).x, rgb(0x2c2c2c).r, 1e-4);
  EXPECT_TRUE(close_to(pixel(15, 5), green));
  EXPECT_TRUE(close_to(pixel(5, 15), blue));
  int ink = 0;
  for (std::uint32_t i = 0; i < 24 * 24; ++i) ink += pixel(60 + i % 24, i / 24) == white ? 1 : 0;
  EXPECT_GT(ink, 80);
  scene.debug.clear();
  EXPECT_TRUE(close_to((shoot(), at({-2, 0, 0})), black));
}

Pass covering(When when, const hal::Shader& shader, hal::Blend blend = hal::Blend::none) {
  return {"test pass", when, [&shader, blend](PassContext& pass) {
            pass.draw.pipeline = pass.pipeline({.fragment = &shader, .blend = blend});
            pass.commands.begin_pass(pass.target);
            pass.commands.draw(pass.draw);
            pass.commands.end_pass();
          }};
}

TEST_P(Drawing, UsersMaterialsAndPassesSeeTheScene) {
  camera = {{0, 10, 0}, {}, {0, 0, -1}, camera.fov_y};
  scene.sun.direction = {1, 1, 0};
  scene.add({square,
             scene.add_material({.shader = &shaders::halves_frag, .parameters = {{{0, 0.25F}, {0, 0.75F}}}}),
             {},
             white * 3});
  scene.add({square, {}, {{7, 6, 0}}});
  scene.passes = {covering(When::after, shaders::banner_frag, hal::Blend::alpha),
                  covering(When::after_opaque, shaders::probe_frag)};
  for (const bool multisample : {false, true}) {
    renderer->settings.multisample = multisample;
    shoot();
    EXPECT_TRUE(close_to(at({-1, 0, 0}), {0.25F, 0.5F, 1}));
    EXPECT_TRUE(close_to(at({1, 0, 0}), {0.75F, 0.5F, 0}));
    EXPECT_NEAR(at({3.6F, 0, 0}).y, 1, 0.01);
    EXPECT_TRUE(close_to(pixel(5, 40), {1, rgb(0x808080).g, 0}));
  }
  EXPECT_EQ(renderer->stats().passes.back().name, "test pass");
}

TEST_P(Drawing, AnotherViewBecomesATexture) {
  const TextureId screen = scene.add_texture(hal::Texture{});
  card({.color_texture = screen, .unlit = true});
  card({.color = {0.5F, 0.1F, 0}, .unlit = true}, {100, 0, 0}, 9);
  scene.passes.push_back({"monitor", When::before, [&](PassContext& pass) {
                            if (pass.view == 0)
                              scene.set(screen, pass.renderer.render(scene, {{100, 0, 5}, {100, 0, 0}}, 16, 8, 1));
                          }});
  shoot();
  EXPECT_TRUE(close_to(at({}), {0.5F, 0.1F, 0}));
  scene.passes[0].when = When::after;
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "`before`", [&] { shoot(); }));
}

TEST_P(Drawing, TheDeviceKeepsOnlyWhatScenesStillHold) {
  shoot();
  const std::uint64_t empty = device.allocated_bytes();
  const auto fill = [](Scene& into) {
    return Actor(into, {.nodes = {{}},
                        .meshes = {sphere_mesh(1, 64)},
                        .parts = {{0, 0}},
                        .materials = {{.color_texture = 0}},
                        .textures = {{{64, 64, std::vector<std::uint8_t>(std::size_t{4} * 64 * 64)}}}});
  };
  {
    Scene other;
    const Actor here = fill(scene), there = fill(other);
    renderer->render(other, camera, side + 7, side);
    shoot();
    EXPECT_GT(device.allocated_bytes(), empty + 200000);
  }
  shoot();
  EXPECT_LT(device.allocated_bytes(), empty + 1000);
  EXPECT_TRUE(
      test::fails_with(ErrorCode::invalid_argument, "no pixels", [&] { renderer->render(scene, camera, 0, 4); }));
  camera.position.x = NAN;
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "camera", [&] { shoot(); }));
}

GIMBAL_ON_RENDER_BACKENDS(Drawing);

TEST(Renderers, AgreeOnOneScene) {
  Scene scene;
  Dice dice;
  scene.add({scene.add_mesh(plane_mesh()), scene.add_material(ground_material())});
  const std::array meshes{scene.add_mesh(box_mesh()), scene.add_mesh(capsule_mesh(0.6F, 0.7F))};
  for (int i = 0; i < 30; ++i)
    scene.add({meshes[i % 2],
               {},
               {dice.point() * Vec3{5, 1, 5} + Vec3{0, 1, 0}, axis_angle(dice.point(), 1)},
               {0.6F, 0.6F, 0.6F},
               {0.8F, dice(), 0.1F}});
  std::vector<std::array<Image, 2>> pictures;
  for (const std::string& backend : test::render_backends()) {
    hal::Device device;
    try {
      device = hal::Device::open({.backend = backend, .render = true});
    } catch (const Error&) {
      continue;
    }
    Renderer renderer(device);
    auto& shots = pictures.emplace_back();
    for (const int i : {0, 1}) {
      renderer.settings = preset(i == 0 ? Quality::light : Quality::high);
      renderer.settings.shadow_size = 512;
      shots[i] = read_image(device, renderer.render(scene, {}, 160, 90));
      EXPECT_LT(mean_difference(shots[i], pictures[0][i]), 0.5) << backend << ' ' << i;
    }
  }
  if (pictures.size() < 2) GTEST_SKIP() << "fewer than two back ends can render";
}

}  // namespace
}  // namespace gimbal::render

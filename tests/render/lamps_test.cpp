#include "allocations.hpp"
#include "glow_green.frag.hpp"
#include "halves.frag.hpp"
#include "studio.hpp"

namespace gimbal::render {
namespace {

/// A matt wall at z = 0.
class Lamps : public Studio {
protected:
  /// The point of the wall in the middle of a pixel.
  Vec3 behind(std::uint32_t x, std::uint32_t y) const {
    const Ray ray = camera.ray({(static_cast<float>(x) + 0.5F) / side, (static_cast<float>(y) + 0.5F) / side}, 1);
    return ray.origin - ray.direction * (ray.origin.z / ray.direction.z);
  }
  /// Lambert's law, the inverse square, and the fades of glTF's punctual lights. The faint glint is left out.
  static double light_on_wall(const Light& light, Vec3 point) {
    const Vec3 way = point - light.position;
    const double distance = length(way);
    const double reach = light.range > 0 ? std::max(1 - std::pow(distance / light.range, 4), 0.0) : 1;
    const double edge = std::cos(light.outer_angle);
    const double beam = (dot(way, normalize(light.direction)) / distance - edge) / (std::cos(light.inner_angle) - edge);
    const double cone = light.kind == LightKind::spot ? std::pow(std::clamp(beam, 0.0, 1.0), 2) : 1;
    return 0.97 * light.intensity * reach * cone * -way.z / std::pow(distance, 3);
  }

  InstanceId wall = card({.roughness = 1}, {}, 400);
};

TEST_P(Lamps, HundredsAddUpAsTheirClosedFormsSay) {
  Dice dice;
  std::vector<Light> lights;
  for (int i = 0; i < 300; ++i) {
    const Vec3 at = dice.point() * Vec3{9, 9, 0.3F} + Vec3{0, 0, 0.8F};
    lights.push_back({i % 3 == 0 ? LightKind::spot : LightKind::point,
                      at,
                      dice.point() - Vec3{0, 0, 1.2F},
                      {},
                      0.08F,
                      1.6F + dice(),
                      0.2F,
                      0.9F + 0.5F * dice()});
  }
  // One has no range of its own, and one is behind the camera.
  lights.insert(lights.end(),
                {{.position = {1, 1, 2}, .intensity = 0.3F}, {.position = {0, 0, 14}, .intensity = 9, .range = 30}});
  for (const Light& light : lights) scene.add_light(light);

  for (const auto& [quality, from] : {std::pair{Quality::light, Vec3{0, 0, 10}}, {Quality::high, {5, -6, 5}}}) {
    use(quality);
    renderer->settings.multisample = true;  // The other way of smoothing blurs.
    renderer->settings.ambient_occlusion = false;
    camera.position = from;
    shoot();
    for (std::uint32_t i = 0; i < side * side; i += 7) {
      double sum = 0;
      for (const Light& light : lights) sum += light_on_wall(light, behind(i % side, i / side));
      ASSERT_NEAR(pixel(i % side, i / side).y, std::min(sum, 1.0), 0.004 + 0.04 * sum) << i;
    }
  }
}

TEST_P(Lamps, ADistantOneIsASecondSun) {
  scene.sun = {.direction = {1, 2, 2}, .color = {}, .intensity = 0.7F};
  const Image by_sun = shoot();
  scene.sun.intensity = 0;
  scene.add_light({.kind = LightKind::distant, .direction = {-1, -2, -2}, .intensity = 0.7F});
  EXPECT_LT(mean_difference(shoot(), by_sun), 0.1);
}

// From (0, 0, 4), a blocker half way down throws a shadow twice as far out and twice as wide.
TEST_P(Lamps, ShadowsFallWhereGeometrySays) {
  const MeshId box = scene.add_mesh(box_mesh({0.3F, 0.3F, 0.01F}));
  const std::array<Vec3, 4> ways{{{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}}};
  for (const Vec3 way : ways) scene.add({box, {}, {way * 1.2F + Vec3{0, 0, 2}}});
  // This one takes the first map, so that the others lie further in.
  scene.add_light({.kind = LightKind::spot,
                   .position = {0, 0, 0.1F},
                   .direction = {0, 0, 1},
                   .intensity = 1e-3F,
                   .range = 1,
                   .shadows = true});
  const LightId id = scene.add_light({});

  for (const LightKind kind : {LightKind::point, LightKind::spot})
    for (const bool shadows : {true, false}) {
      const Light light{kind, {0, 0, 4}, {0, 0, -1}, {}, 10, 20, 0.9F, 1.1F, shadows};
      scene.set(id, light);
      shoot();
      for (const Vec3 way : ways) {
        EXPECT_NEAR(at(way * 2.6F).y, shadows ? 0 : light_on_wall(light, way * 2.6F), 0.02);
        EXPECT_NEAR(at(way * 3.3F).y, light_on_wall(light, way * 3.3F), 0.02);
      }
    }

  // Low over the wall, it is the maps to its sides that hold the blockers.
  for (const Vec3 way : ways) scene.add({scene.add_mesh(box_mesh({0.1F, 0.1F, 0.5F})), {}, {way * 0.8F}});
  const Light low{.position = {0, 0, 0.4F}, .intensity = 20, .range = 20, .shadows = true};
  scene.set(id, low);
  shoot();
  for (const Vec3 way : ways) EXPECT_NEAR(at(way * 3.2F).y, 0, 0.01);
  EXPECT_NEAR(at({2.3F, 2.3F, 0}).y, light_on_wall(low, {2.3F, 2.3F, 0}), 0.03);
}

TEST_P(Lamps, UsersMaterialsAndPassesSeeThem) {
  const Light light{.position = {0, 0, 2}, .intensity = 2};
  const LightId id = scene.add_light(light);
  const auto expected = static_cast<float>(light_on_wall(light, {}));
  scene.set(scene.get(wall).material, {.roughness = 1, .shader = &shaders::halves_frag});
  shoot();
  EXPECT_TRUE(close_to(at({}), white * expected, 0.02F));

  scene.passes = {{"glow", When::after_opaque, [](PassContext& pass) {
                     pass.draw.pipeline = pass.pipeline({.fragment = &shaders::glow_green_frag});
                     pass.commands.begin_pass(pass.target);
                     pass.commands.draw(pass.draw);
                     pass.commands.end_pass();
                   }}};
  shoot();
  EXPECT_TRUE(close_to(at({}), green * expected, 0.02F));
  scene.remove(id);
  shoot();
  EXPECT_TRUE(close_to(at({}), black));
}

TEST_P(Lamps, OfAnActorAreOffUntilAskedForAndFollowIt) {
  {
    Actor lamp(scene, {.nodes = {{.pose = {{0, 0, 1}}}}, .lamps = {{"bulb", 0, {.intensity = 1}}}});
    EXPECT_EQ(scene.light_count(), 0U);
    lamp.set_lamp_brightness(0.5F);
    lamp.place({{2, 0, 0}}, 3);
    shoot();
    EXPECT_NEAR(at({2, 0, 0}).y, 0.485, 0.02);
    const Actor twin = lamp;
    EXPECT_EQ(scene.light_count(), 2U);
  }
  EXPECT_EQ(scene.light_count(), 0U);
}

TEST_P(Lamps, BadOnesAreRefusedOrLeftOutAndMovingOnesAllocateNothing) {
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "intensity", [&] { scene.add_light({.intensity = -1}); }));
  scene.add_light({.position = {NAN, 0, 0}});
  scene.add_light({.kind = LightKind::spot, .position = {0, 0, 1}, .direction = {}});
  shoot();
  EXPECT_TRUE(close_to(at({}), black));

  const hal::Device quiet = hal::Device::open({.backend = GetParam(), .render = true});
  Renderer steady(quiet);
  steady.settings = renderer->settings;
  std::vector<LightId> ids(100);
  for (LightId& id : ids) id = scene.add_light({});
  scene.add_light({.position = {0, 0, 1}, .shadows = true});
  Dice dice;
  std::size_t before = 0;
  for (int frame = 0; frame < 24; ++frame) {
    if (frame == 16) before = test::allocations();
    for (const LightId id : ids) scene.set(id, {.position = dice.point() * 9, .range = 1});
    steady.render(scene, camera, 16, 16);
    quiet.wait();
  }
  EXPECT_EQ(test::allocations() - before, 0U);
}

TEST_P(Lamps, ACubeMapIsSeenFromInsideInEveryLayout) {
  scene.remove(wall);
  // Each face has its number in red, and is green on the right and blue at the top.
  constexpr std::uint32_t size = 8;
  const auto paint = [](HdrImage& image, std::uint32_t face, std::uint32_t column, std::uint32_t row, bool turned) {
    image.pixels.resize(std::size_t{4} * image.width * image.height);
    for (std::uint32_t i = 0; i < size * size; ++i) {
      float* pixel = &image.pixels[std::size_t{4} * ((row * size + i / size) * image.width + column * size + i % size)];
      std::ranges::copy(std::array{0.15F * float(face), float((i % size >= size / 2) != turned),
                                   float((i / size < size / 2) != turned)},
                        pixel);
    }
  };
  std::vector<std::vector<HdrImage>> layouts{
      std::vector<HdrImage>(6, {size, size}), {{6 * size, size}}, {{4 * size, 3 * size}}, {{3 * size, 4 * size}}};
  const std::array<std::array<std::uint32_t, 2>, 6> cross{{{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {3, 1}}};
  for (std::uint32_t face = 0; face < 6; ++face) {
    paint(layouts[0][face], face, 0, 0, false);
    paint(layouts[1][0], face, face, 0, false);
    paint(layouts[2][0], face, cross[face][0], cross[face][1], false);
    paint(layouts[3][0], face, face == 5 ? 1 : cross[face][0], face == 5 ? 3 : cross[face][1], face == 5);
  }

  const std::array<Vec3, 6> ways{{{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, -1}, {0, 0, 1}}};
  for (const std::vector<HdrImage>& layout : layouts) {
    scene.sky.image = std::make_shared<HdrImage>(panorama_from_cube(layout));
    for (std::uint32_t face = 0; face < 6; ++face) {
      camera = {{}, ways[face], ways[face].y == 0 ? Vec3{0, 1, 0} : Vec3{0, 0, ways[face].y}, 1.4F};
      shoot();
      EXPECT_TRUE(close_to(pixel(80, 16), {0.15F * float(face), 1, 1})) << face;
      EXPECT_TRUE(close_to(pixel(16, 80), {0.15F * float(face), 0, 0})) << face;
    }
  }
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "no cube map", [&] {
    panorama_from_cube({layouts[0].data(), 1});
  }));
}

GIMBAL_ON_RENDER_BACKENDS(Lamps);

}  // namespace
}  // namespace gimbal::render

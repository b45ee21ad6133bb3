#include "studio.hpp"

namespace gimbal::render {
namespace {

class Lighting : public Studio {
protected:
  /// Seen from above, with the sun 45 degrees up along +x, so that a shadow falls as far along -x as its caster is
  /// high.
  void lay_floor() {
    camera.position = {0, 10, 0};
    camera.up = {0, 0, -1};
    scene.sun.direction = {1, 1, 0};
    scene.sun.intensity = 1;
    scene.add({scene.add_mesh(plane_mesh(50)), scene.add_material({.roughness = 1})});
  }
};

/// Lambert's law less what the surface mirrors, plus GGX with the exact height-correlated Smith term.
double reference_light(Vec3 light, double albedo, double roughness, double metallic) {
  const Vec3 half = normalize(light + Vec3{0, 0, 1});
  const double a2 = std::pow(roughness, 4), f0 = 0.04 + (albedo - 0.04) * metallic, n_l = light.z;
  const double distribution = a2 / std::pow(half.z * half.z * (a2 - 1) + 1, 2);
  const double visibility = 0.5 / (n_l + std::sqrt(n_l * n_l * (1 - a2) + a2));
  const double fresnel = f0 + (1 - f0) * std::pow(1 - half.z, 5);
  return (albedo * (1 - metallic) * (1 - f0) + distribution * visibility * fresnel) * n_l;
}

TEST_P(Lighting, TheSunFollowsLambertAndGgx) {
  const MaterialId material = scene.get(card({})).material;
  scene.sun.intensity = 0.5F;
  camera = {.position = {0, 0, 100}, .target = {}, .fov_y = 0.04F};
  for (const float angle : {0.3F, 0.8F, 1.2F}) {
    for (const auto& [roughness, metallic] : {std::pair{1.0F, 0.0F}, {0.5F, 0.0F}, {0.7F, 1.0F}}) {
      scene.sun.direction = {std::sin(angle), 0, std::cos(angle)};
      scene.set(material, {.color = {0.5F, 0.5F, 0.5F}, .roughness = roughness, .metallic = metallic});
      shoot();
      const double expected = 0.5 * reference_light(scene.sun.direction, 0.5, roughness, metallic);
      EXPECT_NEAR(at({}).y, expected, 0.03 * expected + 0.002) << angle << ' ' << roughness << ' ' << metallic;
    }
  }
}

TEST_P(Lighting, WhiteSurfacesVanishInAnEvenSky) {
  light_evenly(0.5F);
  const MeshId ball = scene.add_mesh(sphere_mesh(1.5F));
  for (const Vec3 place : {Vec3{-2, -2, 0}, {2, -2, 0}, {-2, 2, 0}, {2, 2, 0}})
    scene.add({ball,
               scene.add_material({.roughness = place.x > 0 ? 0.9F : 0.1F, .metallic = place.y > 0 ? 1.0F : 0.0F}),
               {place}});
  shoot();
  for (std::uint32_t i = 0; i < side * side; ++i) ASSERT_TRUE(close_to(pixel(i % side, i / side), white * 0.5F));
}

TEST_P(Lighting, APanoramaLightsAndIsReflected) {
  // Red over the half of the sphere towards +x, and green over the upper half.
  HdrImage sky{64, 32};
  for (int i = 0; i < 64 * 32; ++i)
    sky.pixels.insert(sky.pixels.end(), {float(i % 64 >= 32), float(i / 64 < 16), 0, 1});
  scene.sky.image = std::make_shared<HdrImage>(sky);
  scene.sky.intensity = 0.8F;
  camera = {.position = {0, 0, 100}, .target = {}, .fov_y = 0.08F};
  const MaterialId material = scene.add_material({.roughness = 1});
  scene.add({scene.add_mesh(sphere_mesh(3, 64)), material});
  shoot();
  // A half sphere of light gives (1 + cos) / 2.
  EXPECT_TRUE(close_to(at({1.8F, -0.9F, 0}), Vec3{0.8F, 0.35F, 0} * 0.8F, 0.03F));
  scene.set(material, {.roughness = 0.3F, .metallic = 1});
  shoot();
  EXPECT_TRUE(close_to(at({1.4F, -1.4F, 0}), red * 0.8F, 0.05F));
  EXPECT_TRUE(close_to(at({-1.4F, 1.4F, 0}), green * 0.8F, 0.05F));
  EXPECT_TRUE(close_to(at({0, 1.4F, 0}), Vec3{0.5F, 1, 0} * 0.8F, 0.08F));
  scene.set(material, {.roughness = 0, .metallic = 1});
  shoot();
  EXPECT_TRUE(close_to(at({-0.3F, 0.3F, 0}), green * 0.8F));
}

TEST_P(Lighting, AShadowFallsWhereGeometrySays) {
  lay_floor();
  // The caster is out of the camera's sight.
  scene.add({scene.add_mesh(box_mesh({1, 0.01F, 1})), {}, {{7, 6, 1}}});
  for (const Quality quality : {Quality::light, Quality::high}) {
    use(quality);
    shoot();
    EXPECT_EQ(renderer->stats().visible_instances, 1U);
    const float lit = at({-3, 0, -3}).y;
    EXPECT_NEAR(lit, 0.96 * std::sqrt(0.5), 0.02);
    float area = 0;
    Vec3 moment;
    for (std::uint32_t y = 0; y < side; ++y) {
      for (std::uint32_t x = 0; x < side; ++x) {
        const float dark = 1 - pixel(x, y).y / lit;
        const Vec3 place{(float(x) + 0.5F) / 12 - 4, 0, (float(y) + 0.5F) / 12 - 4};
        if (std::max(std::abs(place.x - 1), std::abs(place.z - 1)) > 1.6F) {
          ASSERT_LT(dark, 0.03F) << x << ' ' << y;
          continue;
        }
        area += dark / 144;
        moment += place * (dark / 144);
      }
    }
    EXPECT_NEAR(area, 4, 0.25);
    EXPECT_TRUE(close_to(moment / area, {1, 0, 1}, 0.1F));
  }
}

TEST_P(Lighting, ShadowsHaveNoAcneAndStayPutAsTheCameraMoves) {
  lay_floor();
  for (const float height : {0.15F, 0.5F, 5.0F}) {
    scene.sun.direction = {1, height, 0.3F};
    scene.sun.shadows = false;
    const Image plain = shoot();
    scene.sun.shadows = true;
    EXPECT_LT(mean_difference(shoot(), plain), 0.02) << height;
  }
  scene.sun.direction = {1, 1, 0.3F};
  scene.add({square, {}, {{7, 6, 2}, axis_angle({0, 1, 0}, 0.4F)}});
  renderer->settings.shadow_size = 64;
  shoot();
  std::vector<Vec3> row;
  for (std::uint32_t x = 0; x < side; ++x) row.push_back(pixel(x, side / 2));
  EXPECT_LT(row[60].y, 0.1F);
  // Three pixels' worth, which is no whole number of the shadow map's texels.
  camera.position.x = camera.target.x = 0.25F;
  shoot();
  for (std::uint32_t x = 5; x < side - 5; ++x) ASSERT_TRUE(close_to(pixel(x - 3, side / 2), row[x], 0.02F)) << x;
}

TEST_P(Lighting, MasksCutSurfacesAndTheirShadows) {
  lay_floor();
  const TextureId half =
      scene.add_texture(Image{1, 2, {0, 0, 0, 255, 0, 0, 0, 0}}, {.sampler = {hal::Filter::nearest}});
  scene.add({square, scene.add_material({.color_texture = half, .alpha = Alpha::mask, .unlit = true}), {{1, 3, 0}}});
  shoot();
  EXPECT_LT(at({1, 3, -0.5F}).y + at({-2, 0, -0.5F}).y, 0.01F);
  EXPECT_GT(std::min(at({1, 3, 0.5F}).y, at({-2, 0, 0.5F}).y), 0.6F);
}

TEST_P(Lighting, MapsBendNormalsAndScaleTheFinish) {
  const TextureOptions data{.srgb = false};
  // Leaning 30 degrees towards the texture's top.
  card({.roughness = 1, .normal_texture = scene.add_texture(Image{1, 1, {128, 191, 238, 255}}, data)}, {-2, 0, 0});
  card({.roughness = 1,
        .metallic = 1,
        .emissive = {0.5F, 0, 0},
        .metallic_roughness_texture = scene.add_texture(Image{1, 1, {0, 255, 0, 255}}, data),
        .emissive_texture = scene.add_texture(Image{1, 1, {188, 0, 0, 255}})},
       {2, 0, 0});
  scene.sun = {.direction = {0, std::sqrt(3.0F), 1}, .color = {}, .intensity = 1};
  shoot();
  EXPECT_NEAR(at({-2, 0, 0}).y, 0.97 * std::sqrt(0.75), 0.02);
  EXPECT_TRUE(close_to(at({2, 0, 0}), Vec3{0.25F, 0, 0} + white * (0.97F * 0.5F), 0.02F));
}

TEST_P(Lighting, OcclusionDarkensCreasesOnly) {
  light_evenly(0.6F);
  camera.position = {0, 7, 7};
  scene.add({square, {}, {}, {9, 9, 9}});
  card({}, {}, 9);
  use(Quality::high);
  shoot();
  EXPECT_LT(at({0, 0, 0.1F}).y, 0.5F);
  EXPECT_NEAR(at({0, 0, 3}).y, 0.6F, 0.01F);
  EXPECT_NEAR(at({0, 3, 0}).y, 0.6F, 0.01F);
}

TEST_P(Lighting, TheGroundMeltsIntoTheSkyAndBrightLightKeepsItsOrder) {
  scene.sky = {};
  scene.add({scene.add_mesh(plane_mesh()), scene.add_material(ground_material())});
  camera = {.position = {0, 2, 10}, .target = {0, 2, 0}, .fov_y = 0.1F};
  shoot();
  EXPECT_TRUE(close_to(pixel(10, side / 2 + 1), pixel(10, side / 2 - 2), 0.02F));
  EXPECT_LT(pixel(10, side - 1).z, pixel(10, side / 2).z - 0.1F);

  renderer->settings.tone_mapping = true;
  float last = 0;
  for (const float exposure : {0.01F, 0.1F, 0.5F, 1.0F, 2.0F, 6.0F}) {
    scene.exposure = exposure;
    shoot();
    EXPECT_GT(pixel(10, 10).y, last);
    last = pixel(10, 10).y;
  }
  EXPECT_LT(last, 1);
}

GIMBAL_ON_RENDER_BACKENDS(Lighting);

}  // namespace
}  // namespace gimbal::render

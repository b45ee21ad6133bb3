#include <gimbal/render/water.hpp>

#include "studio.hpp"

namespace gimbal {
namespace {

/// The points of a lattice that fills a box.
std::vector<float4> block_of_water(Vec3 lower, Vec3 upper, float spacing) {
  std::vector<float4> points;
  const auto count = [spacing](float from, float to) { return std::lround((to - from) / spacing); };
  const auto place = [spacing](float from, long i) { return from + (static_cast<float>(i) + 0.5F) * spacing; };
  for (long z = 0; z < count(lower.z, upper.z); ++z)
    for (long y = 0; y < count(lower.y, upper.y); ++y)
      for (long x = 0; x < count(lower.x, upper.x); ++x)
        points.push_back({place(lower.x, x), place(lower.y, y), place(lower.z, z), 0});
  return points;
}

class WaterSurface : public Studio {
protected:
  /// Water that only absorbs.
  render::Water pour(const std::vector<float4>& points) const {
    return {.positions = device.create_buffer<float4>({.data = points}),
            .spacing = spacing,
            .tint = {0.25F, 0.5F, 1},
            .deep_color = {0, 0, 0},
            .refractive_index = 1};
  }
  /// The same as a mesh.
  render::Water boxes(const std::vector<Bounds>& all) const {
    std::vector<float4> positions, normals;
    std::vector<std::uint32_t> indices;
    Bounds whole;
    for (const Bounds& box : all) {
      const render::Mesh mesh = render::box_mesh(box.size() / 2);
      for (const std::uint32_t index : mesh.indices) {
        const Vec3 p = box.center() + mesh.positions[index];
        indices.push_back(static_cast<std::uint32_t>(positions.size()));
        positions.push_back({p.x, p.y, p.z, 0});
        normals.push_back({mesh.normals[index].x, mesh.normals[index].y, mesh.normals[index].z, 0});
        whole.add(p);
      }
    }
    render::Water water = pour(positions);
    water.mesh = {.positions = water.positions,
                  .normals = device.create_buffer<float4>({.data = normals}),
                  .indices = device.create_buffer<std::uint32_t>({.data = indices}),
                  .bounds = whole};
    return water;
  }
  /// Its face is at z = 0.
  static std::vector<float4> slab(float depth) { return block_of_water({-3, -3, -depth}, {3, 3, 0}, spacing); }
  void show(const render::Water& water) {
    scene.passes = {render::water_pass(water)};
    shoot();
  }
  void backdrop(float z) { card({.unlit = true}, {0, 0, z}, 20); }

  static constexpr float spacing = 0.25F;
};

TEST_P(WaterSurface, AbsorbsByBeerAndLambert) {
  backdrop(-4);
  for (const float depth : {0.5F, 1.F, 2.F}) {
    show(pour(slab(depth)));
    EXPECT_TRUE(close_to(at({}), {std::pow(0.25F, depth), std::pow(0.5F, depth), 1}, 0.03F)) << depth;
    EXPECT_TRUE(close_to(at({3.6F, 0, 0}), white));
  }
}

TEST_P(WaterSurface, AsAMeshAbsorbsAlongItsWholeWayFromAnySide) {
  backdrop(-4);
  show(boxes({{{-3, -3, -1}, {3, 3, 0}}, {{0, -3, -3}, {3, 3, -2}}}));
  EXPECT_TRUE(close_to(at({-0.5F, 0, 0}), {0.25F, 0.5F, 1}, 0.02F));
  EXPECT_TRUE(close_to(at({0.5F, 0, 0}), {0.0625F, 0.25F, 1}, 0.02F));
  EXPECT_TRUE(close_to(at({3.6F, 0, 0}), white));

  // The camera is in it now, two units from the backdrop, which is in it too.
  camera.position = {0, 0, -2};
  camera.target = {0, 0, -4};
  show(boxes({{{-3, -3, -5}, {3, 3, 0}}}));
  EXPECT_TRUE(close_to(at({0, 0, -4}), {0.0625F, 0.25F, 1}, 0.02F));
}

TEST_P(WaterSurface, AsAMeshCastsAShadowOfItsColour) {
  scene.sun = {.direction = {1, 0, 1}, .color = {1, 1, 1}, .intensity = 1};
  card({.roughness = 1}, {0, 0, -4}, 20);
  show(boxes({{{0.5F, -1, -0.5F}, {3.5F, 1, 0}}}));
  const Vec3 lit = at({-2, 3, -4});
  const Vec3 shaded = at({-2, 0, -4});
  const float way = 0.5F * std::sqrt(2.F);
  EXPECT_NEAR(shaded.x / shaded.z, std::pow(0.25F, way), 0.03F);
  EXPECT_NEAR(shaded.y / shaded.z, std::pow(0.5F, way), 0.03F);
  EXPECT_NEAR(shaded.z / lit.z, 0.9F, 0.1F);
}

TEST_P(WaterSurface, IsHiddenAndCutShortByOpaqueBodies) {
  for (const render::Quality quality : {render::Quality::light, render::Quality::medium}) {
    use(quality);
    const auto before = card({.unlit = true}, {-1, 0, 0.2F}, 0.6F);
    const auto within = card({.unlit = true}, {1, 0, -0.5F}, 0.6F);
    show(pour(slab(2)));
    EXPECT_TRUE(close_to(at({-1, 0, 0.2F}), white));
    EXPECT_TRUE(close_to(at({1, 0, -0.5F}), {0.5F, std::sqrt(0.5F), 1}, 0.03F));
    scene.remove(before);
    scene.remove(within);
  }
}

TEST_P(WaterSurface, IsNotTintedByWaterBehindABody) {
  card({.unlit = true}, {0, 0, 0.5F});
  std::vector<float4> points = slab(2);
  for (const float4 point : block_of_water({-2, -2, 2}, {2, 2, 2.5F}, spacing)) points.push_back(point);
  show(pour(points));
  EXPECT_TRUE(close_to(at({}), {0.5F, std::sqrt(0.5F), 1}, 0.03F));
}

TEST_P(WaterSurface, ReflectsTheSkyByFresnelWithNoTraceOfItsParticles) {
  light_evenly(1);
  std::vector<float4> points = slab(1);
  Dice dice;
  for (float4& point : points) point.z += 0.15F * spacing * dice();
  render::Water ink = pour(points);
  ink.tint = {0, 0, 0};
  ink.refractive_index = 1.333F;
  for (const float angle : {0.F, 1.05F}) {
    camera.position = Vec3{0, std::sin(angle), std::cos(angle)} * 10;
    show(ink);
    for (int i = 0; i < 60; ++i) {
      const Vec3 point = dice.point() * Vec3{2, 1.5F, 0};
      const float schlick = 0.0204F + 0.9796F * std::pow(1 - normalize(camera.position - point).z, 5.F);
      ASSERT_NEAR(at(point).x, schlick, 0.25F * schlick) << angle;
    }
  }
}

TEST_P(WaterSurface, GlintsWhereItMirrorsTheSun) {
  scene.sun.intensity = 1;
  render::Water water = pour(slab(1));
  water.refractive_index = 1.333F;
  show(water);
  EXPECT_GT(at({}).x, 0.9F);
  EXPECT_LT(at({2.3F, 0, 0}).x, 0.15F);
}

TEST_P(WaterSurface, BendsRaysTowardsItsNormal) {
  camera.position = {7, 0, 7};
  card({.unlit = true}, {-4, 0, -1}, 4);
  render::Water water = pour(slab(1));
  water.tint = {};
  const auto edge = [&](float index) {
    water.refractive_index = index;
    show(water);
    std::uint32_t x = side / 2 - 10;
    while (pixel(x, side / 2).x > 0.5F) ++x;
    return x;
  };
  EXPECT_LT(edge(1.5F), edge(1));
}

TEST_P(WaterSurface, FoamsOnlyWhenFast) {
  light_evenly(1);
  card({.color = {0, 0, 0}, .unlit = true}, {0, 0, -2}, 20);
  const std::vector<float4> points = slab(0.25F);
  render::Water water = pour(points);
  const auto brightness = [&](float speed) {
    water.velocities = device.create_buffer<float4>({.data = std::vector<float4>(points.size(), {speed, 0, 0, 0})});
    show(water);
    return at({}).x;
  };
  EXPECT_LT(brightness(0.2F * water.foam_speed), 0.01F);
  EXPECT_GT(brightness(water.foam_speed), 0.4F);
}

TEST_P(WaterSurface, SkipsDeadParticlesAndThosePastItsCount) {
  backdrop(-4);
  std::vector<float4> points = slab(0.5F);
  show(pour(points));
  const render::Image clean = picture;
  const float infinity = std::numeric_limits<float>::infinity();
  points.insert(points.end(), {{std::nanf(""), 0, 0, 0}, {0, 0, -infinity, 0}, {0, 0, -1e30F, 0}, {0, 0, 10, 0}});
  points.push_back({0, 0, 3, 0});
  render::Water water = pour(points);
  water.count = points.size() - 1;
  show(water);
  EXPECT_EQ(mean_difference(picture, clean), 0);
}

TEST_P(WaterSurface, KeepsItsLookAtAnotherSizeAndFreesItsTargets) {
  backdrop(-4);
  show(pour(slab(1)));
  const std::uint64_t held = device.allocated_bytes();
  const render::Image large = render::read_image(device, renderer->render(scene, camera, 411, 403));
  const std::size_t middle = std::size_t{4} * (411 * 201 + 205);
  EXPECT_NEAR(large.pixels[middle], picture.pixels[4 * (side + 1) * side / 2], 4);
  shoot();
  EXPECT_EQ(device.allocated_bytes(), held);
}

TEST_P(WaterSurface, MirrorsBodiesWithSoftShadows) {
  use(render::Quality::high);
  camera.position = {0, 1.5F, 10};
  card({.color = {1, 0, 0}, .unlit = true}, {0, 1, -1});
  render::Water pool = pour(block_of_water({-3, -0.5F, -3}, {3, 0, 3}, spacing));
  pool.refractive_index = 1.333F;
  show(pool);
  EXPECT_GT(at({0, 0, 0}).x, 0.2F);
  EXPECT_LT(at({2, 0, 0}).x, 0.01F);
}

TEST_P(WaterSurface, LooksTheSameOnEachRenderer) {
  scene.sun = {};
  scene.sky = {};
  camera.position = {2, 5, 9};
  scene.add({square, scene.add_material(render::ground_material()), {{0, -1, 0}}, {9, 9, 9}});
  std::vector<float4> points = block_of_water({-3, -1, -2}, {3, 0, 2}, spacing);
  for (float4& point : points) point.y += (point.y + 1) * 0.5F * std::sin(1.5F * point.x + point.z);
  const auto draw_on = [&](const hal::Device& on) {
    const hal::Buffer<float4> buffer = on.create_buffer<float4>({.data = points});
    scene.passes = {render::water_pass({.positions = buffer, .velocities = buffer, .spacing = spacing})};
    render::Renderer painter(on);
    painter.settings = renderer->settings;
    return render::read_image(on, painter.render(scene, camera, side, side));
  };
  const render::Image dry = shoot();
  const render::Image wet = draw_on(device);
  EXPECT_GT(mean_difference(wet, dry), 5);
  EXPECT_LT(mean_difference(wet, draw_on(hal::Device::open({.backend = "auto", .render = true}))), 0.5);
}

TEST_P(WaterSurface, RefusesBadInput) {
  const render::Water good = pour(slab(0.25F));
  const auto refused = [&](const std::string& words, auto change) {
    render::Water water = good;
    change(water);
    return test::fails_with(ErrorCode::invalid_argument, words, [&] { show(water); });
  };
  EXPECT_TRUE(refused("no buffer", [](render::Water& water) { water.positions = {}; }));
  EXPECT_TRUE(refused("spacing is 0", [](render::Water& water) { water.spacing = 0; }));
  EXPECT_TRUE(refused("refractive_index", [](render::Water& water) { water.refractive_index = 0.5F; }));
  EXPECT_TRUE(refused("not finite", [](render::Water& water) { water.tint.g = std::nanf(""); }));
  EXPECT_TRUE(refused("buffer of 576", [](render::Water& water) { water.count = 577; }));
  EXPECT_TRUE(refused("buffer of 5", [](render::Water& water) { water.velocities = water.positions.view(0, 5); }));
  EXPECT_NO_THROW(show(good));
}

GIMBAL_ON_RENDER_BACKENDS(WaterSurface);

}  // namespace
}  // namespace gimbal

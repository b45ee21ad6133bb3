#include "allocations.hpp"
#include "worlds.hpp"

#include <gimbal/physics_link/mirror.hpp>
#include <gimbal/render/renderer.hpp>

namespace gimbal::link::fixtures {
namespace {

Native name(std::uint64_t number) { return Native(number); }

Shape triangle() {
  return {{.kind = PartKind::triangles,
           .geometry = std::make_shared<const Geometry>(Geometry{{{-1, -1, 0}, {1, -1, 0}, {0, 1, 0}}})}};
}

std::shared_ptr<const render::Model> ball_model() {
  return std::make_shared<const render::Model>(
      render::Model{.nodes = {{}}, .meshes = {render::sphere_mesh()}, .parts = {{}}});
}

class Mirroring : public testing::Test {
protected:
  ToyLink link;
  render::Scene scene;
  Mirror mirror{link, scene};
};

TEST_F(Mirroring, InstancesComeChangeAndGoWithTheBodies) {
  link.add(1);
  link.add(2, {box()[0], sphere(1)[0], triangle()[0]});
  mirror.show();
  EXPECT_EQ(scene.instance_count(), 4U);
  link.things[1].shape = sphere(2);
  link.things[1].state.shape_stamp = 1;
  mirror.step(1);
  EXPECT_EQ(scene.instance_count(), 2U);
  link.things.erase(link.things.begin());
  mirror.show();
  mirror.show();
  EXPECT_EQ(scene.instance_count(), 1U);
  ToyLink empty;
  mirror = Mirror(empty, scene);
  EXPECT_EQ(scene.instance_count(), 0U);
  mirror = Mirror(link, scene);
}

TEST_F(Mirroring, DrawsOneStepBehindAtAnyFrameRate) {
  link.add(1).velocity = {2, 0, 0};
  mirror.step_seconds = 0.1F;
  mirror.advance(0.1);
  double time = 0.1;
  for (const double frame : {0.013, 0.05, 0.0, 0.25, 0.087, 0.001}) {
    link.add(100 + link.things.size());  // Newcomers and a new order do not disturb it.
    std::ranges::reverse(link.things);
    mirror.advance(frame);
    EXPECT_NEAR(mirror.pose(name(1)).position.x, 2 * ((time += frame) - 0.1), 1e-4);
  }
}

TEST_F(Mirroring, TakesOneStepAFrameAtItsOwnRateAndDropsLongPauses) {
  for (int i = 0; i < 20000; ++i) ASSERT_EQ(mirror.advance(1.0 / 60), 1);
  EXPECT_EQ(mirror.advance(3600), mirror.max_steps);
  EXPECT_EQ(mirror.advance(0), 0);
}

TEST_F(Mirroring, ALookStaysWithItsBodyAndNotWithItsAddress) {
  link.add(1);
  mirror.set_look(name(1), {.hidden = true});
  mirror.show();
  link.things[0].state.shape_stamp = 1;
  mirror.show();
  EXPECT_EQ(scene.instance_count(), 0U);
  link.things[0].state.serial = 1;
  mirror.show();
  EXPECT_EQ(scene.instance_count(), 1U);
  mirror.set_look(link.bodies()[0].id, {.hidden = true});
  mirror.show();
  EXPECT_EQ(scene.instance_count(), 0U);
}

TEST_F(Mirroring, AModelRidesOnItsBody) {
  const auto model = ball_model();
  for (const std::uint64_t number : {1, 2}) {
    link.add(number, box(), {{5, 0, 0}, axis_angle({0, 1, 0}, 1.5707963F)});
    mirror.set_look(name(number), {.model = model, .model_pose = {{0, 0, 1}}, .model_scale = 3});
  }
  mirror.show();
  link.things.erase(link.things.begin());
  mirror.show();
  EXPECT_EQ(scene.instance_count(), 1U);
  EXPECT_EQ(mirror.actor(name(1)), nullptr);
  EXPECT_TRUE(near(mirror.actor(name(2))->node_matrix(0) * Vec3{0, 1, 0}, {6, 3, 0}));
}

TEST_F(Mirroring, RefusesBadInputAndCarriesOn) {
  using test::fails_with;
  link.add(1, {{.kind = PartKind::triangles, .geometry = std::make_shared<const Geometry>(Geometry{{{}}, {0, 0, 5}})}});
  link.add(2, {{PartKind::hull}});
  link.add(3);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "body 1 has the index 5", [&] { mirror.show(); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "no geometry", [&] { mirror.show(); }));
  link.things[2].pose.position.x = std::numeric_limits<float>::quiet_NaN();
  mirror.show();
  EXPECT_EQ(scene.instance_count(), 1U);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "blend", [&] { mirror.show(2); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "0 or more", [&] { mirror.advance(-1); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_handle, "0x9", [&] { mirror.pose(name(9)); }));
}

class Picture : public test::OnRenderDevice {
protected:
  void SetUp() override {
    OnRenderDevice::SetUp();
    if (IsSkipped()) return;
    renderer.emplace(device);
    renderer->settings = render::preset(render::Quality::light);
    renderer->settings.shadow_size = 256;
  }
  hal::Texture draw() { return renderer->render(scene, camera, 64, 64); }
  /// Whether the point (x, y, 0) is drawn strongly red.
  bool is_red(float x, float y) {
    const render::Image image = render::read_image(device, draw());
    const float pixels = 32 / (10 * std::tan(camera.fov_y / 2));
    const std::uint8_t* at =
        &image.pixels[4 * (std::lround(31.5F - y * pixels) * 64 + std::lround(31.5F + x * pixels))];
    return at[0] > 80 && at[0] > 2 * at[1];
  }
  /// A body of every sort, `copies` times over.
  void fill(ToyLink& link, Mirror& mirror, int copies) const {
    for (int i = 0; i < copies; ++i)
      for (const Shape& shape :
           {box({0.1F + 0.001F * i, 0.1F, 0.1F}), sphere(0.1F + 0.001F * i), mesh_shape,
            Shape{{PartKind::capsule, Vec3{1, 2, 1} * (0.1F + 0.001F * i)}, sphere(0.2F)[0]}, Shape{}}) {
        link.add(link.things.size(), shape, {{0.01F * i, 0, 0}}).velocity = {0, 0.01F, 0};
        mirror.set_look(link.things.back().state.native,
                        {.color = palette(i), .model = shape.empty() ? model : nullptr});
      }
  }

  const Shape mesh_shape = triangle();
  const std::shared_ptr<const render::Model> model = ball_model();
  const render::Camera camera{{0, 0, 10}, {}};
  const Look red{.color = Color{1, 0, 0}};
  render::Scene scene;
  std::optional<render::Renderer> renderer;
};

TEST_P(Picture, AWorldWithZUpStandsUpright) {
  ToyLink link(Axis::z);
  Mirror mirror(link, scene);
  link.add(1, {{PartKind::capsule, {0.4F, 1, 0.4F}, {{}, turn_y_to({0, 0, 1})}}}, {{2, 0, 1.5F}});
  mirror.set_look(name(1), red);
  mirror.show();
  EXPECT_TRUE(near(mirror.pose(name(1)).position, {2, 1.5F, 0}));
  EXPECT_TRUE(is_red(2, 2.6F));
  EXPECT_TRUE(is_red(2, 0.4F));
  EXPECT_FALSE(is_red(2, 3.2F));
  EXPECT_FALSE(is_red(1.2F, 1.5F));
}

TEST_P(Picture, DeformingVerticesBlendBetweenStepsInTheEnginesMaterial) {
  ToyLink link;
  Mirror mirror(link, scene);
  ToyLink::Thing& cloth = link.add(1, triangle());
  cloth.shape[0].material = 3;
  cloth.state.motion = Motion::deforming;
  cloth.points = {{-1, -3, 0}, {1, -3, 0}, {0, -1, 0}};
  mirror.set_material(3, scene.add_material({.color = {1, 0, 0}}));
  mirror.step(4);
  mirror.show(0.5F);
  EXPECT_TRUE(is_red(0, -0.3F));
  EXPECT_FALSE(is_red(0, 1.7F));
  mirror.show(1);
  EXPECT_TRUE(is_red(0, 1.7F));
}

TEST_P(Picture, ManyBodiesTurnTheShortWayBetweenSteps) {
  ToyLink link;
  Mirror mirror(link, scene);
  for (int i = 0; i < 40; ++i) link.add(i, box({2, 0.2F, 0.2F}));
  for (int i = 0; i < 40; ++i) mirror.set_look(name(i), red);
  mirror.show();
  for (ToyLink::Thing& thing : link.things) thing.pose.rotation = {0, 0, -0.70710678F, -0.70710678F};
  mirror.step(1);
  mirror.show(0.5F);
  EXPECT_TRUE(is_red(1.2F, 1.2F));
  EXPECT_FALSE(is_red(1.7F, 1.7F));
  EXPECT_FALSE(is_red(1.2F, -1.2F));
}

TEST_P(Picture, DrawCallsDoNotGrowWithBodies) {
  ToyLink link;
  Mirror mirror(link, scene);
  const auto draw_calls_after = [&](int copies) {
    fill(link, mirror, copies);
    mirror.show();
    draw();
    return renderer->stats().draw_calls;
  };
  const std::uint32_t with_few = draw_calls_after(2);
  EXPECT_EQ(draw_calls_after(60), with_few);
  EXPECT_EQ(renderer->stats().visible_instances, 62U * 6);
}

TEST_P(Picture, ASteadyFrameAllocatesNothing) {
  const render::Settings settings = renderer->settings;
  renderer.emplace(hal::Device::open({.backend = GetParam(), .render = true}));  // Validation layers allocate.
  renderer->settings = settings;
  ToyLink toy;
  ToyLink::Thing& cloth = toy.add(1000, triangle());
  cloth.state.motion = Motion::deforming;
  cloth.points = {{-1, -3, 0}, {1, -3, 0}, {0, -1, 0}};
  std::vector<std::unique_ptr<World>> worlds;
  std::vector<std::unique_ptr<Link>> links;
  std::vector<Mirror> mirrors;
  fill(toy, mirrors.emplace_back(toy, scene), 3);
  for (const auto& [engine, make] : engines()) {
    World& world = *worlds.emplace_back(make({}));
    for (const float x : {-2.F, 0.F, 2.F}) world.add(box(), 1, {{x, 0, 0}});
    mirrors.emplace_back(*links.emplace_back(world.make_link()), scene);
  }
  const auto frames = [&](int count) {
    const std::uint64_t before = test::allocations();
    for (int i = 0; i < count; ++i) {
      for (Mirror& mirror : mirrors) mirror.advance(0.011);
      draw();
    }
    return test::allocations() - before;
  };
  EXPECT_GT(frames(12), 0U);
  EXPECT_EQ(frames(8), 0U);
}

GIMBAL_ON_RENDER_BACKENDS(Picture);

}  // namespace
}  // namespace gimbal::link::fixtures

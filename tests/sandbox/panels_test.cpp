#include "allocations.hpp"
#include "fixtures.hpp"

namespace gimbal::test {
namespace {

class Panels : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override { GIMBAL_NEED_BACKEND(GetParam()); }
  sandbox::Options at_scale(float scale, std::uint32_t width = 320, std::uint32_t height = 300) const {
    const auto scaled = [scale](std::uint32_t side) {
      return static_cast<std::uint32_t>(scale * static_cast<float>(side));
    };
    return {.demo = "d",
            .render = GetParam(),
            .compute = GetParam(),
            .display = {scaled(width), scaled(height), scale},
            .validate = true};
  }
};

bool near_grey(std::uint32_t pixel) {
  const auto near = [pixel](int shift) { return std::abs(static_cast<int>(pixel >> shift & 255) - 0x2c) <= 1; };
  return near(0) && near(8) && near(16);
}

/// Around the pixels of exactly this colour, in x and y.
Bounds extent_of(const render::Image& image, std::uint32_t color) {
  Bounds bounds;
  for (int y = 0; y < static_cast<int>(image.height); ++y)
    for (int x = 0; x < static_cast<int>(image.width); ++x)
      if (pixel_at(image, x, y) == color) bounds.add({static_cast<float>(x), static_cast<float>(y), 0});
  return bounds;
}

TEST_P(Panels, GreyReadsBackAsItWasGiven) {
  const sandbox::Demo demo("d", "", [](sandbox::Stage& stage) {
    stage.button("go", [] {});
    stage.thumbnail(9, {1, 2, {255, 0, 255, 255, 0x2c, 0x2c, 0x2c, 255}});
  });
  Driver driver(at_scale(1));
  driver.frames(1);
  const render::Image picture = driver.app.picture();
  const hal::Rect button = driver.controls.at("go");
  EXPECT_PRED1(near_grey, pixel_at(picture, button.x + 20, button.y + button.height / 2));
  const Bounds upper_half = extent_of(picture, 0xff00ff);
  ASSERT_FALSE(upper_half.empty());
  EXPECT_PRED1(near_grey,
               pixel_at(picture, static_cast<int>(upper_half.center().x), static_cast<int>(upper_half.upper.y) + 5));
  EXPECT_EQ(*driver.shell.messages(), 0);
}

TEST_P(Panels, ClicksAndClippingLandWhereTheyAreDrawnAtEachScale) {
  int presses = 0;
  const sandbox::Demo demo("d", "", [&](sandbox::Stage& stage) {
    stage.button("%s##go", [&] { ++presses; });
    // The caption is too long for its cell, and the last rows are too low for the card.
    for (std::size_t slot = 0; slot < 12; ++slot)
      stage.thumbnail(slot, {1, 1, {255, 0, 255, 255}}, slot == 0 ? "MMMMMMMMMMMMMMMM" : "", {0, 1, 0});
  });
  for (const float scale : {1.0F, 1.5F, 2.0F}) {
    SCOPED_TRACE(scale);
    Driver driver(at_scale(scale, 290, 280));
    driver.frames(1);
    const render::Image picture = driver.app.picture();
    const hal::Rect button = driver.controls.at("%s##go");
    EXPECT_NEAR(button.height, 25 * scale, 1);

    // Find the button's edges in the picture, and click two pixels to either side of them.
    const int y = button.y + button.height / 2;
    int left = button.x + button.height;
    int right = button.x + button.width - button.height;
    while (near_grey(pixel_at(picture, left - 1, y))) --left;
    while (near_grey(pixel_at(picture, right + 1, y))) ++right;
    for (const auto& [x, hits] : {std::pair{left - 2, 0}, {left + 1, 1}, {right - 1, 1}, {right + 3, 0}}) {
      presses = 0;
      driver.click(Vec2{static_cast<float>(x), static_cast<float>(y)});
      EXPECT_EQ(presses, hits) << x;
    }

    const Bounds pictures = extent_of(picture, 0xff00ff);
    const Bounds caption = extent_of(picture, 0x00ff00);
    EXPECT_NEAR(pictures.lower.x, left, 1);
    EXPECT_NEAR(pictures.upper.y, 268 * scale, 2) << "cut at the foot of the card";
    EXPECT_NEAR(caption.upper.x, pictures.lower.x + pictures.size().x / 4 - 9 * scale, 6 * scale) << "cut at its cell";
    EXPECT_EQ(*driver.shell.messages(), 0);
  }
}

TEST_P(Panels, ASteadyFrameAllocatesNothing) {
  const sandbox::Demo demo("d", "Everything that a demo can show", [](sandbox::Stage& stage) {
    add_drift(stage).balls[0].velocity.x = 0.1F;
    stage.tune("a setting with a long name", stage.keep<float>(), 0, 1);
    stage.report("a measured figure with a long name", [] { return 1.5; });
    stage.scene().particles.push_back({stage.share<float4>({.count = 8}).render()});
    stage.on_step([&stage, image = render::Image{1, 1, {1, 2, 3, 4}}](float) {
      stage.plot("a plotted figure with a long name", stage.time());
      stage.thumbnail(0, image, "a caption that is too long for a small string");
    });
  });
  sandbox::Options options = at_scale(0.5F, 640, 480);
  options.validate = false;
  options.compute = "cpu";
  options.show = {"timings", "centers"};
  Driver driver(options);
  driver.shell.panels.on_control = nullptr;
  driver.frames(12);
  const std::uint64_t before = allocations();
  for (int frame = 0; frame < 20; ++frame) {
    driver.app.event(sandbox::PointerEvent{{static_cast<float>(10 * frame), 10}});
    driver.frames(1);
  }
  EXPECT_EQ(allocations() - before, 0U);
}

GIMBAL_ON_RENDER_BACKENDS(Panels);

TEST(Menus, ChangeSettingsViewsAndDemos) {
  int starts = 0;
  int rows = 0;
  std::size_t mode = 0;
  const bool* lamp = nullptr;
  const sandbox::Demo demo("d", "", [&](sandbox::Stage& stage) {
    ++starts;
    rows = stage.slider("rows", 1, 1, 9);
    mode = stage.choice("mode", {"play", "train"});
    auto& on = stage.keep<bool>();
    stage.tune("lamp", on);
    lamp = &on;
  });
  const sandbox::Demo other("other", "", [](sandbox::Stage&) {});
  Driver driver({.demo = "d", .display = {400, 200, 0.5F}});
  driver.frames(1);
  driver.click("lamp");
  EXPECT_TRUE(*lamp);
  EXPECT_EQ(starts, 1);
  driver.click("rows");
  EXPECT_EQ(rows, 5);
  driver.click("mode");
  driver.click("train");
  EXPECT_EQ(mode, 1U);
  EXPECT_EQ(starts, 3);
  EXPECT_TRUE(*lamp) << "a restart keeps what the user set";
  EXPECT_EQ(driver.camera().position, sandbox::Camera{}.position);

  driver.click("view");
  driver.click("wireframe");
  EXPECT_TRUE(driver.shell.session().around.renderer->settings.wireframe);
  driver.tap(sandbox::Key::escape);
  driver.frames(2);

  driver.click("demos");
  driver.app.event(sandbox::TextEvent{'O'});
  driver.tap(sandbox::Key::o);
  driver.tap(sandbox::Key::enter);
  driver.frames(4);
  EXPECT_EQ(driver.shell.name(), "other");
  EXPECT_FALSE(driver.shell.view.paused) << "typing is not a shortcut";
}

TEST(Menus, SurviveAnySizeOfWindow) {
  const sandbox::Demo demo("d", "", [](sandbox::Stage& stage) {
    stage.slider("rows", 1, 1, 9);
    stage.button("go", [] {});
    stage.thumbnail(0, {1, 1, {1, 2, 3, 4}});
    stage.warn("careful");
  });
  BlindPlatform platform;
  Driver driver({.demo = "d", .show = {"timings"}}, &platform);
  driver.shell.view.help = true;
  for (const sandbox::Display size : {sandbox::Display{0, 0}, {1, 1}, {120, 0}, {3, 200, 2}, {200, 3}, {64, 48}}) {
    platform.size = size;
    driver.frames(2);
  }
  EXPECT_FALSE(driver.shell.failed());
  EXPECT_EQ(driver.app.picture().width, 64U);
}

}  // namespace
}  // namespace gimbal::test

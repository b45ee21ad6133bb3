#include <cstdlib>
#include <optional>
#include <random>

#include "test_window.hpp"

namespace gimbal::test {
namespace {

class Windows : public OnRenderDevice {
protected:
  void SetUp() override {
    GIMBAL_NEED_DISPLAY();
    OnRenderDevice::SetUp();
  }
};

std::vector<std::string> window_backends() { return {"opengl", "opengles", "vulkan", "webgpu"}; }
INSTANTIATE_TEST_SUITE_P(, Windows, testing::ValuesIn(window_backends()), parameter_name);

TEST_P(Windows, ShowTheBytesOfBothFormats) {
  const TestWindow window(85, 51);
  const auto surface = device.own(device.create_surface(window.surface()));
  for (const hal::Format format : {hal::Format::rgba8, hal::Format::rgba8_srgb}) {
    const auto card = test_card(85, 51, 0x2C + static_cast<int>(format));
    EXPECT_TRUE(device.present(surface, texture_of(device, card, 85, format)));
    EXPECT_TRUE(window.shows(card));
  }
}

TEST_P(Windows, AreFilledByATextureOfAnotherSize) {
  const TestWindow window(40, 30);
  const auto surface = device.own(device.create_surface(window.surface()));
  EXPECT_TRUE(device.present(surface, texture_of(device, std::vector<std::uint32_t>(6, 0x2C80FF), 3)));
  EXPECT_TRUE(window.shows(std::vector<std::uint32_t>(1200, 0x2C80FF)));
}

TEST_P(Windows, SurviveTwoHundredResizesThroughNoArea) {
  const TestWindow window(64, 48);
  const auto surface = device.own(device.create_surface(window.surface()));
  std::mt19937 random(1);
  auto texture = texture_of(device, test_card(64, 48, 0), 64);
  for (int i = 0; i < 200; ++i) {
    const int width = i % 20 == 7 ? 0 : i % 20 == 13 ? 120 : 1 + static_cast<int>(random() % 120);
    const int height = i % 20 == 7 || i % 20 == 13 ? 0 : 1 + static_cast<int>(random() % 90);
    window.resize(width, height);
    if (height != 0) texture = texture_of(device, test_card(width, height, i), width);
    const bool shown = device.present(surface, texture);
    ASSERT_TRUE(shown || height == 0) << "resize " << i;
    if (i % 20 == 8 || i == 199) {
      ASSERT_TRUE(window.shows(test_card(width, height, i))) << "resize " << i;
    }
  }
}

TEST_P(Windows, PresentAThousandFramesInSilence) {
  const TestWindow window(16, 16);
  const auto surface = device.own(device.create_surface(window.surface()));
  const auto target = device.own(device.create_texture({.width = 16, .height = 16}));
  const std::string long_label(65536, '%');
  hal::Commands commands = device.record();
  for (int frame = 0; frame < 1000; ++frame) {
    commands.clear();
    commands.begin_pass({.colors = {{{target, std::array{static_cast<float>(frame % 256) / 255, 0.0F, 1.0F, 1.0F}}}},
                         .label = std::string_view(long_label).substr(0, frame == 0 ? long_label.size() : 5)});
    commands.end_pass();
    device.submit(commands);
    ASSERT_TRUE(device.present(surface, target));
  }
  EXPECT_TRUE(window.shows(std::vector<std::uint32_t>(256, (999 % 256) << 16 | 0xFF)));
}

TEST_P(Windows, TwoShareADevice) {
  const TestWindow below(50, 20);
  const auto first = device.own(device.create_surface(below.surface()));
  {
    const TestWindow above(30, 10);
    const auto second = device.own(device.create_surface(above.surface()));
    EXPECT_TRUE(device.present(first, texture_of(device, test_card(50, 20, 1), 50)));
    EXPECT_TRUE(device.present(second, texture_of(device, test_card(30, 10, 2), 30)));
    EXPECT_TRUE(above.shows(test_card(30, 10, 2)));
  }
  EXPECT_TRUE(device.present(first, texture_of(device, test_card(50, 20, 3), 50)));
  EXPECT_TRUE(below.shows(test_card(50, 20, 3)));
}

TEST_P(Windows, TakeADeviceOpenedBeforeTheDisplayWasKnown) {
  const std::string display = std::getenv("DISPLAY");
  unsetenv("DISPLAY");
  const hal::Device early = open();
  setenv("DISPLAY", display.c_str(), 1);
  const TestWindow window(20, 20);
  for (const int width : {33, 47}) {
    const auto surface = early.own(early.create_surface(window.surface()));
    for (const hal::Format format : {hal::Format::rgba8, hal::Format::rgba8_srgb}) {
      const int height = 10 + static_cast<int>(format);
      window.resize(width, height);
      EXPECT_TRUE(early.present(surface, texture_of(early, test_card(width, height, width), width, format)));
      EXPECT_TRUE(window.shows(test_card(width, height, width)));
    }
  }
}

TEST_P(Windows, ThatAreLostLeaveTheDeviceUsable) {
  std::optional<TestWindow> window(std::in_place, 20, 20);
  const auto texture = texture_of(device, test_card(20, 20, 1), 20);
  {
    const auto surface = device.own(device.create_surface(window->surface()));
    EXPECT_TRUE(device.present(surface, texture));
    EXPECT_TRUE(window->shows(test_card(20, 20, 1)));
    window.reset();
    device.present(surface, texture);  // A driver may learn of the loss only from this frame.
    EXPECT_FALSE(device.present(surface, texture));
  }
  window.emplace(20, 20);
  const auto surface = device.own(device.create_surface(window->surface()));
  EXPECT_TRUE(device.present(surface, texture));
  EXPECT_TRUE(window->shows(test_card(20, 20, 1)));
}

TEST_P(Windows, RefuseWhatTheyCannotShow) {
  const TestWindow window(8, 8);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "display is null",
                         [&] { device.create_surface({.window = window.surface().window}); }));
  const auto surface = device.own(device.create_surface(window.surface()));
  const auto floats = device.own(device.create_texture({.format = hal::Format::rgba16f}));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "rgba8", [&] { device.present(surface, floats); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "window", [&] { device.create_surface({}); }));
  EXPECT_TRUE(device.present(surface, texture_of(device, test_card(8, 8, 0), 8)));
}

TEST(OneWindow, PassesFromBackEndToBackEnd) {
  GIMBAL_NEED_DISPLAY();
  std::vector<hal::Device> devices;
  for (const hal::Adapter& adapter : hal::list_adapters()) {
    if (!adapter.render || adapter.index != 0) continue;
    devices.push_back(hal::Device::open(
        {.backend = adapter.backend, .render = true, .validate = true, .log = [](std::string_view message) {
           ADD_FAILURE() << message;
         }}));
  }
  if (devices.size() < 2) GTEST_SKIP() << "fewer than two back ends can render";
  const TestWindow window(48, 32);
  for (int turn = 0; turn < 12; ++turn) {
    const hal::Device& device = devices[turn % devices.size()];
    const auto surface = device.own(device.create_surface(window.surface()));
    const auto card = test_card(48, 32, turn);
    ASSERT_TRUE(device.present(surface, texture_of(device, card, 48))) << device.info().backend;
    ASSERT_TRUE(window.shows(card)) << device.info().backend;
  }
}

}  // namespace
}  // namespace gimbal::test

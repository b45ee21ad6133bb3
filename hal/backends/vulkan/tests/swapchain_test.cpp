// What a driver may answer at any frame, and Mesa's software one seldom does.
#include "driver.hpp"
#include "test_window.hpp"

namespace gimbal::test {
namespace {

class Swapchain : public OnRenderDevice {
protected:
  void SetUp() override {
    GIMBAL_NEED_DISPLAY();
    driver = use_lesser_driver();
    if (driver == nullptr) GTEST_SKIP() << "Mesa's software Vulkan driver is not installed";
    device = open();
    window.emplace(16, 16);
    surface = device.own(device.create_surface(window->surface()));
    ASSERT_TRUE(shows_a_frame());
  }
  bool shows_a_frame() {
    const auto card = test_card(16, 16, ++frame);
    return device.present(surface, texture_of(device, card, 16)) && window->shows(card);
  }

  LesserDriver* driver = nullptr;
  std::optional<TestWindow> window;
  hal::Owned<hal::Surface> surface;
  int frame = 0;
};

INSTANTIATE_TEST_SUITE_P(, Swapchain, testing::Values("vulkan"), parameter_name);

TEST_P(Swapchain, IsMadeAgainWhenOutOfDate) {
  driver->acquires = {VK_ERROR_OUT_OF_DATE_KHR};
  EXPECT_TRUE(shows_a_frame());
  EXPECT_EQ(driver->swapchains, 2);
  driver->presents = {VK_ERROR_OUT_OF_DATE_KHR};
  EXPECT_FALSE(shows_a_frame());
  EXPECT_TRUE(shows_a_frame());
  EXPECT_EQ(driver->swapchains, 3);
}

TEST_P(Swapchain, IsKeptWhenSuboptimalOrBusy) {
  driver->acquires = {VK_TIMEOUT, VK_SUBOPTIMAL_KHR};
  driver->presents = {VK_SUBOPTIMAL_KHR};
  EXPECT_TRUE(shows_a_frame());
  EXPECT_FALSE(shows_a_frame());
  EXPECT_TRUE(shows_a_frame());
  EXPECT_EQ(driver->swapchains, 1);
}

TEST_P(Swapchain, IsMadeAgainOnceForEachSpellOfBeingSuboptimal) {
  const auto show = [&](int frames, VkResult answer) {
    driver->presents.assign(frames, answer);
    for (int i = 0; i < frames; ++i) ASSERT_TRUE(shows_a_frame());
  };
  show(200, VK_SUBOPTIMAL_KHR);
  EXPECT_EQ(driver->swapchains, 2);
  show(2, VK_SUCCESS);
  show(2, VK_SUBOPTIMAL_KHR);
  EXPECT_EQ(driver->swapchains, 3);

  // A driver that cannot make up its mind.
  for (int i = 0; i < 65; ++i) {
    show(1, VK_SUCCESS);
    show(1, VK_SUBOPTIMAL_KHR);
  }
  EXPECT_LE(driver->swapchains, 5);
}

TEST_P(Swapchain, ShowsTheSameBytesWhicheverEncodingTheWindowHas) {
  for (const VkFormat offered : {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB}) {
    driver->only_window_format = offered;
    for (const hal::Format format : {hal::Format::rgba8_srgb, hal::Format::rgba8}) {
      const auto card = test_card(16, 16, 100 + ++frame);
      EXPECT_TRUE(device.present(surface, texture_of(device, card, 16, format)));
      EXPECT_TRUE(window->shows(card));
    }
  }
}

TEST_P(Swapchain, IsDrawnToWhereItTakesNoBlit) {
  driver->window_takes_blits = false;
  driver->only_window_format = VK_FORMAT_B8G8R8A8_UNORM;
  for (const hal::Format format : {hal::Format::rgba8, hal::Format::rgba8_srgb}) {
    for (int i = 0; i < 20; ++i) {
      const auto card = test_card(16, 16, 100 + ++frame);
      ASSERT_TRUE(device.present(surface, texture_of(device, card, 16, format)));
      ASSERT_TRUE(window->shows(card));
    }
  }
}

TEST_P(Swapchain, AutoPassesOverADeviceThatCannotShowTheWindow) {
  const TestWindow other(16, 16);
  driver->has_display = false;
  ASSERT_EQ(hal::Device::open({.backend = "auto", .render = true}).info().backend, "vulkan");

  const hal::Device chosen = hal::Device::open({.backend = "auto", .render = true, .window = other.surface()});
  EXPECT_NE(chosen.info().backend, "vulkan");
  const auto card = test_card(16, 16, 7);
  EXPECT_TRUE(chosen.present(chosen.own(chosen.create_surface(other.surface())), texture_of(chosen, card, 16)));
  EXPECT_TRUE(
      fails_with(ErrorCode::unsupported, "cannot show this window", [&] { open({.window = other.surface()}); }));
}

TEST_P(Swapchain, LeavesALostSurfaceAlone) {
  driver->presents = {VK_ERROR_SURFACE_LOST_KHR};
  EXPECT_FALSE(shows_a_frame());
  EXPECT_FALSE(shows_a_frame());
  EXPECT_EQ(driver->swapchains, 1);
  surface = {};
  surface = device.own(device.create_surface(window->surface()));
  EXPECT_TRUE(shows_a_frame());
}

TEST_P(Swapchain, ReportsAFailedPresentAtTheNextFrame) {
  driver->presents = {VK_ERROR_OUT_OF_DEVICE_MEMORY};
  EXPECT_FALSE(shows_a_frame());
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "show", [&] { shows_a_frame(); }));
  EXPECT_TRUE(shows_a_frame());
}

}  // namespace
}  // namespace gimbal::test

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

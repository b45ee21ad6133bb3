#pragma once

#include "support.hpp"

struct GLFWwindow;

namespace gimbal::test {

/// Starts GLFW on an Xvfb of this process's own, which ends with the process. False if there is no Xvfb.
bool start_display();

/// A window with no client API.
class TestWindow {
public:
  TestWindow(int width, int height);
  TestWindow(const TestWindow&) = delete;
  TestWindow& operator=(const TestWindow&) = delete;
  ~TestWindow();

  hal::SurfaceDesc surface() const;
  /// X has no window without area, so one that is asked for is unmapped, as when it is minimised.
  void resize(int width, int height) const;
  /// Waits a while for the server to show 0xRRGGBB pixels, top row first.
  testing::AssertionResult shows(const std::vector<std::uint32_t>& pixels) const;

private:
  GLFWwindow* window_;
};

/// 0xRRGGBB pixels that differ by row, column and seed.
std::vector<std::uint32_t> test_card(int width, int height, int seed);
/// A texture of those pixels, half transparent.
hal::Owned<hal::Texture> texture_of(const hal::Device& device, const std::vector<std::uint32_t>& pixels, int width,
                                    hal::Format format = hal::Format::rgba8);

}  // namespace gimbal::test

#define GIMBAL_NEED_DISPLAY() \
  if (!gimbal::test::start_display()) GTEST_SKIP() << "Xvfb is not installed"

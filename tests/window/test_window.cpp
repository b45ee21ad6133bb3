#include "test_window.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <X11/Xlib.h>
#include <X11/Xutil.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

// As in glfw3native.h, which would need Xrandr's headers too.
extern "C" Display* glfwGetX11Display();
extern "C" Window glfwGetX11Window(GLFWwindow* window);

namespace gimbal::test {
namespace {

bool start_server() {
  // The server picks a free number, prints it once it is ready, and ends when its last client does.
  FILE* server =
      popen("Xvfb -displayfd 1 -terminate -nolisten tcp -screen 0 320x240x${GIMBAL_TEST_DEPTH:-24} 2>/dev/null &", "r");
  int number = -1;
  const bool ready = server != nullptr && std::fscanf(server, "%d", &number) == 1;
  if (server != nullptr) pclose(server);
  if (!ready) return false;
  setenv("DISPLAY", (":" + std::to_string(number)).c_str(), 1);
  unsetenv("WAYLAND_DISPLAY");
  return glfwInit() == GLFW_TRUE;
}

/// As 0xRRGGBB, whatever the screen's depth.
std::uint32_t color_at(XImage& image, int x, int y) {
  std::uint32_t color = 0;
  for (const unsigned long mask : {image.red_mask, image.green_mask, image.blue_mask})
    color = color << 8 | static_cast<std::uint32_t>((XGetPixel(&image, x, y) & mask) * 255 / mask);
  return color;
}

/// Exactly on a screen of 24 bits. Others round, or dither, to their own steps.
bool alike(std::uint32_t a, std::uint32_t b) {
  const int most = DefaultDepth(glfwGetX11Display(), 0) == 24 ? 0 : 9;
  return std::ranges::all_of(std::array{0, 8, 16}, [&](int shift) {
    return std::abs(static_cast<int>(a >> shift & 255) - static_cast<int>(b >> shift & 255)) <= most;
  });
}

std::vector<std::uint32_t> read_window(GLFWwindow* window) {
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window, &width, &height);
  XImage* image = XGetImage(glfwGetX11Display(), glfwGetX11Window(window), 0, 0, width, height, AllPlanes, ZPixmap);
  std::vector<std::uint32_t> pixels(static_cast<std::size_t>(width) * height);
  for (int i = 0; i < width * height; ++i) pixels[i] = color_at(*image, i % width, i / width);
  XDestroyImage(image);
  return pixels;
}

}  // namespace

bool start_display() {
  static const bool started = start_server();
  return started;
}

TestWindow::TestWindow(int width, int height) {
  glfwDefaultWindowHints();
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
  window_ = glfwCreateWindow(width, height, "test", nullptr, nullptr);
}

TestWindow::~TestWindow() {
  glfwDestroyWindow(window_);
  XSync(glfwGetX11Display(), False);
}

hal::SurfaceDesc TestWindow::surface() const {
  return {.display = glfwGetX11Display(), .window = glfwGetX11Window(window_), .vsync = false, .label = "test window"};
}

void TestWindow::resize(int width, int height) const {
  if (width == 0 || height == 0) {
    glfwHideWindow(window_);
  } else {
    glfwSetWindowSize(window_, width, height);
    XMapWindow(glfwGetX11Display(), glfwGetX11Window(window_));
  }
  XSync(glfwGetX11Display(), False);
  glfwPollEvents();
}

testing::AssertionResult TestWindow::shows(const std::vector<std::uint32_t>& pixels) const {
  std::vector<std::uint32_t> shown = read_window(window_);
  for (int tries = 0; tries < 250 && !std::ranges::equal(shown, pixels, alike); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    shown = read_window(window_);
  }
  if (shown.size() != pixels.size())
    return testing::AssertionFailure() << "the window has " << shown.size() << " pixels";
  for (std::size_t i = 0; i < pixels.size(); ++i)
    if (!alike(shown[i], pixels[i]))
      return testing::AssertionFailure() << "pixel " << i << " is " << shown[i] << ", not " << pixels[i];
  return testing::AssertionSuccess();
}

std::vector<std::uint32_t> test_card(int width, int height, int seed) {
  std::vector<std::uint32_t> pixels(static_cast<std::size_t>(width) * height);
  for (int i = 0; i < width * height; ++i)
    pixels[i] = (i % width * 3 & 255) << 16 | (i / width * 5 & 255) << 8 | (seed & 255);
  return pixels;
}

hal::Owned<hal::Texture> texture_of(const hal::Device& device, const std::vector<std::uint32_t>& pixels, int width,
                                    hal::Format format) {
  std::vector<std::byte> bytes;
  for (const std::uint32_t pixel : pixels)
    for (const std::uint32_t channel : {pixel >> 16, pixel >> 8, pixel, 128U})
      bytes.push_back(static_cast<std::byte>(channel));
  auto texture = device.own(device.create_texture({.width = static_cast<std::uint32_t>(width),
                                                   .height = static_cast<std::uint32_t>(pixels.size() / width),
                                                   .format = format}));
  device.write_pixels(texture, bytes);
  return texture;
}

}  // namespace gimbal::test

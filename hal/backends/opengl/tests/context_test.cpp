#include <glad/gl.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "test_window.hpp"

#include <GLFW/glfw3.h>

namespace gimbal::test {
namespace {

/// A window with a context of the caller's own, in a state that no other context has.
class CallersContext {
public:
  explicit CallersContext(int api) {
    glfwDefaultWindowHints();
    glfwWindowHint(GLFW_CONTEXT_CREATION_API, api);
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    window_ = glfwCreateWindow(8, 8, "caller", nullptr, nullptr);
    if (window_ == nullptr) return;
    glfwMakeContextCurrent(window_);
    gladLoadGLContext(&gl_, glfwGetProcAddress);
    gl_.ClearColor(1, 0, 1, 1);
    gl_.GenBuffers(1, &buffer_);
    gl_.BindBuffer(GL_ARRAY_BUFFER, buffer_);
  }
  CallersContext(const CallersContext&) = delete;
  CallersContext& operator=(const CallersContext&) = delete;
  ~CallersContext() { glfwDestroyWindow(window_); }

  GLFWwindow* window() const { return window_; }
  /// Whether it is current, on its own window, with its objects.
  bool intact() const {
    std::array<GLubyte, 3> pixel{};
    gl_.Clear(GL_COLOR_BUFFER_BIT);
    gl_.ReadPixels(0, 0, 1, 1, GL_RGB, GL_UNSIGNED_BYTE, pixel.data());
    return pixel == std::array<GLubyte, 3>{255, 0, 255} && gl_.IsBuffer(buffer_) == GL_TRUE &&
           gl_.GetError() == GL_NO_ERROR;
  }

private:
  GLFWwindow* window_ = nullptr;
  GladGLContext gl_{};
  GLuint buffer_ = 0;
};

class Contexts : public OnRenderDevice {
protected:
  void SetUp() override {
    GIMBAL_NEED_DISPLAY();
    OnRenderDevice::SetUp();
  }

  void expect_restored(int api) {
    device = {};
    const CallersContext caller(api);
    if (caller.window() == nullptr) GTEST_SKIP() << "GLFW cannot make such a context here";
    const TestWindow window(8, 8);
    device = open();
    ASSERT_TRUE(caller.intact());
    {
      const auto buffer = device.own(device.create_buffer<int>({.data = std::array{1, 2}}));
      const auto surface = device.own(device.create_surface(window.surface()));
      EXPECT_TRUE(caller.intact());
      EXPECT_EQ(device.read(buffer), std::vector({1, 2}));
      EXPECT_TRUE(device.present(surface, texture_of(device, test_card(8, 8, 1), 8)));
      EXPECT_TRUE(caller.intact());
      const hal::NativeKernel<> broken({.language = "glsl", .source = "#version 310 es\nnonsense"});
      EXPECT_TRUE(fails_with(ErrorCode::compile_failed, "compile", [&] { device.record().dispatch(broken, 1); }));
      EXPECT_TRUE(caller.intact());

      // The caller can take the thread back after a call that found no context.
      glfwMakeContextCurrent(nullptr);
      EXPECT_EQ(device.read(buffer), std::vector({1, 2}));
      glfwMakeContextCurrent(caller.window());
      EXPECT_TRUE(caller.intact());
    }
    EXPECT_TRUE(caller.intact());
    device = {};
    EXPECT_TRUE(caller.intact());
  }
};

INSTANTIATE_TEST_SUITE_P(, Contexts, testing::Values("opengl", "opengles"), parameter_name);

TEST_P(Contexts, RestoreTheCallersEglContext) { expect_restored(GLFW_EGL_CONTEXT_API); }
TEST_P(Contexts, RestoreTheCallersGlxContext) { expect_restored(GLFW_NATIVE_CONTEXT_API); }

// Each context numbers its objects from 1, so a call in the wrong one would hit another device's buffer.
TEST_P(Contexts, DevicesInterleaveOnOneThread) {
  std::vector<hal::Device> devices{device, open(), hal::Device::open({.backend = "opengl"}),
                                   hal::Device::open({.backend = "opengles"})};
  std::vector<hal::Owned<hal::Buffer<int>>> buffers(devices.size());
  for (int i = 0; i < 4; ++i) buffers[i] = devices[i].own(devices[i].create_buffer<int>({.data = std::array{i}}));
  for (int closed = 3; closed > 0; --closed) {
    for (int i = closed; i >= 0; --i) EXPECT_EQ(devices[i].read(buffers[i]), std::vector{i});
    buffers.pop_back();
    devices.pop_back();
  }
  EXPECT_EQ(device.read(buffers[0]), std::vector{0});
}

TEST_P(Contexts, LargeCopiesTakeSeveralDispatchesAndATail) {
  constexpr std::size_t count = (1U << 23) + 1003;
  std::vector<int> numbers(count + 12);
  std::iota(numbers.begin(), numbers.end(), 1);
  const auto from = device.own(device.create_buffer<int>({.data = numbers}));
  const auto to = device.own(device.create_buffer<int>({.count = numbers.size()}));
  hal::Commands commands = device.record();
  commands.copy(from.view(12, count), to.view(4, count));
  device.submit(commands);
  std::vector<int> wanted(numbers.size());
  std::copy_n(numbers.begin() + 12, count, wanted.begin() + 4);
  EXPECT_TRUE(device.read(to) == wanted);
}

TEST_P(Contexts, DevicesRunOnTheirOwnThreads) {
  const auto count = [](const hal::Device& own) {
    const auto buffer = own.own(own.create_buffer<int>({.count = 1}));
    for (int i = 0; i < 50; ++i) {
      own.write(buffer, std::array{i});
      EXPECT_EQ(own.read(buffer), std::vector{i});
    }
  };
  const std::jthread other([&] { count(open()); });
  count(device);
}

}  // namespace
}  // namespace gimbal::test

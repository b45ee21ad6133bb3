// What a software driver never does, put into the context's table of functions.
#include <support.hpp>

#include "device.hpp"

namespace gimbal::hal::backend::opengl {
namespace {

struct Troubles {
  GladGLContext real{};
  bool clock_broke = false;
  bool reset = false;
} troubles;

void GLAD_API_PTR get_integer(GLenum what, GLint* value) {
  troubles.real.GetIntegerv(what, value);
  if (what == GL_GPU_DISJOINT_EXT) *value = std::exchange(troubles.clock_broke, false) ? 1 : 0;
}

GLenum GLAD_API_PTR get_error() { return troubles.reset ? GL_CONTEXT_LOST : troubles.real.GetError(); }

// The specification leaves the result open after a reset.
GLenum GLAD_API_PTR wait_for(GLsync, GLbitfield, GLuint64) {
  troubles.reset = true;
  return GL_TIMEOUT_EXPIRED;
}

Context* context = nullptr;

std::unique_ptr<Device> open_troubled(const Options& options) {
  std::unique_ptr<Device> device = open(Api::es, options);
  context = &static_cast<GlDevice&>(*device).context();
  troubles = {*context};
  context->GetIntegerv = get_integer;
  context->GetError = get_error;
  return device;
}

class LesserGles : public testing::Test {
protected:
  void SetUp() override {
    static const Module module{
        .name = "troubled", .priority = -1, .list = [] { return list(Api::es); }, .open = open_troubled};
    [[maybe_unused]] static const bool registered = (register_module(module), true);
    try {
      device = hal::Device::open({.backend = "troubled"});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unavailable) throw;
      GTEST_SKIP() << error.what();
    }
  }
  hal::Device device;
};

TEST_F(LesserGles, TimersThatSpanABreakInTheClockReadZero) {
  if (!device.info().capabilities.timers) GTEST_SKIP() << "the driver has no timers";
  const auto buffer = device.create_buffer<int>({.count = 1 << 16});
  const auto run = [&] {
    const hal::Timer timer = device.create_timer();
    Commands commands = device.record();
    commands.start(timer);
    commands.fill(buffer, 1);
    commands.stop(timer);
    device.submit(commands);
    return timer;
  };
  const hal::Timer first = run();
  const hal::Timer second = run();
  troubles.clock_broke = true;
  const hal::Timer later = run();
  EXPECT_EQ(device.seconds(first), 0);
  EXPECT_EQ(device.seconds(second), 0);
  EXPECT_GT(device.seconds(later), 0);

  const hal::Timer last = run();
  troubles.clock_broke = true;
  EXPECT_EQ(device.seconds(last), 0);
}

TEST_F(LesserGles, AResetEndsAWait) {
  const auto buffer = device.create_buffer<int>({.count = 1});
  context->ClientWaitSync = wait_for;
  EXPECT_TRUE(test::fails_with(ErrorCode::device_lost, "reset", [&] { device.read(buffer); }));
}

}  // namespace
}  // namespace gimbal::hal::backend::opengl

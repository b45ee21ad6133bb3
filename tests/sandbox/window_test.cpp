#include "fixtures.hpp"
#include "platform/glfw_platform.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace gimbal::test {
namespace {

/// An X server of the test's own, on a display that it finds free.
class VirtualDisplay {
public:
  VirtualDisplay() {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) return;
    const std::string descriptor = std::to_string(ends[1]);
    const std::array<const char*, 12> arguments{
        "Xvfb", "-displayfd", descriptor.c_str(), "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"};
    if (posix_spawnp(&server_, "Xvfb", nullptr, nullptr, const_cast<char* const*>(arguments.data()), environ) != 0)
      server_ = 0;
    close(ends[1]);
    // The server writes its number once it is ready.
    for (char digit = 0; read(ends[0], &digit, 1) == 1 && digit != '\n';) number_ += digit;
    close(ends[0]);
    if (*this) setenv("DISPLAY", (":" + number_).c_str(), 1);
    unsetenv("WAYLAND_DISPLAY");
  }
  VirtualDisplay(const VirtualDisplay&) = delete;
  ~VirtualDisplay() {
    unsetenv("DISPLAY");
    if (server_ == 0) return;
    kill(server_, SIGTERM);
    waitpid(server_, nullptr, 0);
  }
  explicit operator bool() const { return !number_.empty(); }
  /// Drivers do not survive the end of a server that they have used.
  static const VirtualDisplay& of_process() {
    static const VirtualDisplay display;
    return display;
  }

private:
  pid_t server_ = 0;
  std::string number_;
};

class Window : public testing::Test {
protected:
  void SetUp() override {
    if (!display || std::system("xdotool version >/dev/null && ffmpeg -version >/dev/null") != 0)
      GTEST_SKIP() << "this needs Xvfb, xdotool and ffmpeg";
    GIMBAL_NEED_BACKEND("opengl");
    GIMBAL_NEED_BACKEND("vulkan");
    platform = sandbox::detail::open_glfw_window({640, 300});
    driver.emplace(sandbox::Options{.demo = "d", .render = "opengl", .validate = true}, platform.get());
    window = std::to_string(platform->surface().window);
    xdotool("windowmove " + window + " 0 0 windowfocus " + window);
  }

  static void xdotool(const std::string& command) { ASSERT_EQ(std::system(("xdotool " + command).c_str()), 0); }
  static std::string move_to(Vec2 at) {
    return "mousemove " + std::to_string(static_cast<int>(at.x)) + " " + std::to_string(static_cast<int>(at.y));
  }
  void click(const std::string& control) { xdotool(move_to(driver->center(control)) + " click 1"); }

  /// Runs frames until something holds. The limit is only there to end a test that has failed.
  bool run_until(const std::function<bool()>& condition) {
    for (const sandbox::detail::Stopwatch clock; clock.seconds() < 90;) {
      platform->poll(driver->app);
      driver->frames(1);
      if (condition()) return true;
    }
    return false;
  }

  /// Whether the X server's own pixels are the frame that was drawn.
  bool screen_shows_the_frame() {
    const render::Image drawn = driver->app.picture();
    const std::string grab = "ffmpeg -v error -y -f x11grab -draw_mouse 0 -video_size " + std::to_string(drawn.width) +
                             "x" + std::to_string(drawn.height) + " -i \"$DISPLAY\" -frames:v 1 '" +
                             folder / "screen.png'";
    return std::system(grab.c_str()) == 0 && mean_difference(drawn, render::load_image(folder / "screen.png")) < 0.5;
  }

  Drift* world = nullptr;
  const sandbox::Demo demo{"d", "A ball", [this](sandbox::Stage& stage) { world = &add_drift(stage, true); }};
  TemporaryFolder folder;
  const VirtualDisplay& display = VirtualDisplay::of_process();
  std::unique_ptr<sandbox::Platform> platform;
  std::optional<Driver> driver;
  std::string window;
};

TEST_F(Window, DragsPausesResizesAndSwitchesRenderer) {
  sandbox::detail::Shell& shell = driver->shell;
  ASSERT_TRUE(run_until([&] { return shell.presented(); }));

  const link::Link& link = shell.session().mirrors[0]->link();
  xdotool("mousemove 320 150 mousedown 1");
  ASSERT_TRUE(run_until([&] { return link.grabbed_point().has_value(); }));
  xdotool("mousemove 420 100");
  const Ray ray = driver->camera().ray({420.0F / 640, 100.0F / 300}, 640.0F / 300);
  const Vec3 wanted = ray.origin + ray.direction * 9 - Vec3{0, 0, 1};
  ASSERT_TRUE(run_until([&] { return length(world->balls[0].position - wanted) < 0.05F; }));
  xdotool("mouseup 1");
  ASSERT_TRUE(run_until([&] { return !link.grabbed_point(); }));
  EXPECT_EQ(driver->camera().position, (Vec3{0, 0, 10}));

  xdotool("key p");
  ASSERT_TRUE(run_until([&] { return shell.view.paused; }));
  const int steps = world->steps;
  const Drift* first_world = world;

  xdotool("windowsize " + window + " 700 260");
  ASSERT_TRUE(run_until([&] { return driver->app.picture().width == 700 && screen_shows_the_frame(); }));

  for (const std::string backend : {"vulkan", "opengl"}) {
    driver->controls.erase(backend);
    click("render");
    ASSERT_TRUE(run_until([&, seen = 0]() mutable { return driver->controls.contains(backend) && ++seen > 2; }));
    click(backend);
    ASSERT_TRUE(run_until([&] { return driver->devices().render.info().backend == backend; }));
    ASSERT_TRUE(run_until([&] { return shell.presented() && screen_shows_the_frame(); })) << backend;
  }
  EXPECT_EQ(world, first_world);
  EXPECT_EQ(world->steps, steps);

  click("pause");
  ASSERT_TRUE(run_until([&] { return world->steps > steps; }));
  EXPECT_EQ(driver->notices(), "");
  EXPECT_EQ(*shell.messages(), 0);
}

TEST_F(Window, SelectsScrubsBackShowsALayerAndChangesAnEngineSetting) {
  sandbox::detail::Shell& shell = driver->shell;
  const sandbox::detail::Debugger& debugger = shell.debugger;
  const auto settle = [&](const std::string& control) {
    return run_until([&, seen = 0]() mutable { return driver->controls.contains(control) && ++seen > 3; });
  };
  xdotool("windowsize " + window + " 800 560");
  world->balls[0].velocity = {0.06F, 0, 0};
  shell.view.run_to = 200;
  ASSERT_TRUE(run_until([&] { return shell.view.paused && driver->app.picture().width == 800; }));

  xdotool("mousemove 410 280 click 1");
  ASSERT_TRUE(run_until([&] { return debugger.inspector.reading() != nullptr; }));
  EXPECT_NEAR(debugger.inspector.reading()->quantities[0].values[0], 0.2, 1e-5);

  ASSERT_TRUE(settle("scrub"));
  const Vec2 middle = driver->center("scrub");
  xdotool(move_to({middle.x + 200, middle.y}) + " mousedown 1 " + move_to(middle) + " mouseup 1");
  ASSERT_TRUE(run_until([&] { return debugger.sight().step <= 101; }));
  EXPECT_GE(debugger.sight().step, 99U);
  EXPECT_NEAR(debugger.inspector.reading()->quantities[0].values[0], 0.1, 0.0011);
  EXPECT_EQ(world->steps, 200);

  EXPECT_EQ(count_pixels(driver->app.picture(), 0xff00ff), 0);
  click("view");
  ASSERT_TRUE(settle("halo"));
  click("halo");
  ASSERT_TRUE(run_until([&] { return shell.view.shows("halo"); }));
  xdotool("key Escape");
  ASSERT_TRUE(
      run_until([&] { return pixel_at(driver->app.picture(), 408, 127) == 0xff00ff && screen_shows_the_frame(); }));
  EXPECT_TRUE(debugger.inspector.selection());

  click("engine.iterations");
  ASSERT_TRUE(run_until([&] { return world->iterations != 4; }));
  EXPECT_NEAR(world->iterations, 50, 2);
  EXPECT_EQ(driver->notices(), "");
  EXPECT_EQ(*shell.messages(), 0);
}

}  // namespace
}  // namespace gimbal::test

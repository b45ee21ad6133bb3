#include "fixtures.hpp"

#include <random>

namespace gimbal::test {
namespace {

using sandbox::Demo;
using sandbox::Key;
using sandbox::Stage;

/// Writes its name to a log when destroyed.
struct Tracer {
  Tracer(std::string& to, char letter) : log(to), name(letter) {}
  Tracer(const Tracer&) = delete;
  ~Tracer() { log += name; }
  std::string& log;
  char name;
};

TEST(Stage, DestroysWhatItKeepsInReverseEvenIfSetUpThrows) {
  std::string log;
  const Demo demo("d", "", [&](Stage& stage) {
    stage.keep<Tracer>(log, 'a');
    stage.on_devices([&] {
      stage.keep<Tracer>(log, 'c');
      if (stage.toggle("fail")) throw Error(ErrorCode::bad_file, "no luck");
    });
    stage.keep<Tracer>(log, 'b');
  });
  Driver(tiny("d")).frames(1);
  EXPECT_EQ(std::exchange(log, ""), "cba");
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, "no luck", [] { sandbox::App({.demo = "d", .set = {"fail=on"}}); }));
  EXPECT_EQ(log, "cba");
}

TEST(Stage, TakesExactlyTheStepsThatAreDue) {
  for (const int rate : {30, 60, 240}) {
    Drift* world = nullptr;
    const Demo demo("d", "", [&](Stage& stage) {
      world = &add_drift(stage);
      stage.step_seconds = 1.0F / static_cast<float>(rate);
    });
    const Driver driver(tiny("d"));
    for (int frame = 0; frame < 60 * 600; ++frame) driver.shell.frame(1.0 / 60, false);
    EXPECT_EQ(world->steps, 600 * rate);
  }
}

TEST(Stage, DrawsBodiesWhereTheyAreAtTheFramesTime) {
  link::Mirror* mirror = nullptr;
  const Demo demo("d", "", [&](Stage& stage) {
    auto& world = stage.keep<Drift>();
    world.balls[0].velocity = {3, 0, 0};
    mirror = &stage.link(link_to(world));
  });
  const Driver driver(tiny("d"));
  std::mt19937 random(1);
  double time = 0;
  for (int frame = 0; frame < 200; ++frame) {
    const double seconds = std::uniform_real_distribution(0.001, 0.05)(random);
    driver.shell.frame(seconds, false);
    time += seconds;
    ASSERT_NEAR(mirror->pose(link::Native(std::uint64_t{1})).position.x, 3 * time, 2e-3) << frame;
  }
}

TEST(Stage, PausesStepsRestartsAndChangesSpeed) {
  Drift* world = nullptr;
  const Demo demo("d", "", [&](Stage& stage) { world = &add_drift(stage); });
  Driver driver(tiny("d"));
  driver.frames(2);
  driver.tap(Key::p);
  driver.frames(2);
  EXPECT_EQ(world->steps, 2);
  driver.tap(Key::o);
  driver.frames(2);
  EXPECT_EQ(world->steps, 3);
  driver.tap(Key::r);
  driver.tap(Key::p);
  driver.shell.view.speed = 0.25F;
  driver.frames(8);
  EXPECT_EQ(world->steps, 2);
}

TEST(Stage, GivesEachPressToOneStepAndOneFrame) {
  int in_steps = 0;
  int in_frames = 0;
  const sandbox::Input* input = nullptr;
  const Demo demo("d", "", [&](Stage& stage) {
    input = &stage.input();
    stage.step_seconds = 0.01F;
    stage.on_step([&](float) { in_steps += input->pressed(Key::space); });
    stage.on_frame([&](float) { in_frames += input->pressed(Key::space); });
  });
  Driver driver(tiny("d"));
  driver.frames(1, 0.001);
  driver.tap(Key::space);
  driver.frames(1, 0.001);  // Too short for a step.
  driver.frames(2, 0.05);
  EXPECT_EQ(in_steps, 1);
  EXPECT_EQ(in_frames, 1);

  driver.app.event(sandbox::Gamepad{.left_stick = {0.1F, 0}});
  driver.frames(1);
  EXPECT_FALSE(input->has_moved);
  driver.app.event(sandbox::Gamepad{.left_stick = {-1, 0}});
  driver.app.event(sandbox::KeyEvent{Key::w, true});
  driver.frames(1);
  EXPECT_EQ(input->move, (Vec2{-1, 1}));
  EXPECT_TRUE(input->has_moved);
}

TEST(Stage, CamerasOrbitFlyAndFollow) {
  Drift* world = nullptr;
  const Demo demo("d", "", [&](Stage& stage) {
    world = &add_drift(stage);
    if (stage.toggle("follow")) stage.camera().follow([&] { return world->balls[0].position; });
  });
  Driver driver(tiny("d"));
  driver.app.event(sandbox::KeyEvent{Key::mouse_right, true});
  driver.app.event(sandbox::PointerEvent{{100, 5000}});
  driver.app.event(sandbox::KeyEvent{Key::mouse_right, false});
  driver.frames(3);
  EXPECT_NEAR(length(driver.camera().position), 10, 1e-4);
  EXPECT_GT(driver.camera().position.y, 9.9F);
  EXPECT_GT(driver.camera().position.z, 0) << "it must stop short of the pole";
  const Vec3 turned = driver.camera().position;
  driver.tap(Key::r);
  driver.frames(2);
  EXPECT_EQ(driver.camera().position, turned) << "a restart keeps the user's view";

  driver.tap(Key::f);
  driver.tap(Key::c);
  driver.app.event(sandbox::KeyEvent{Key::w, true});
  driver.frames(2);
  EXPECT_LT(driver.camera().position.z, 9.9F);
  EXPECT_NEAR(driver.camera().position.z - driver.camera().target.z, 10, 1e-4);
  EXPECT_EQ(driver.shell.session().around.controls.input().move, Vec2{});

  sandbox::Options options = tiny("d");
  options.set = {"follow=on"};
  const Driver follower(options);
  world->balls[0].position = {5, 0, 0};
  for (int frame = 0; frame < 120; ++frame) follower.shell.frame(1.0 / 60, false);
  EXPECT_LT(length(follower.camera().position - Vec3{5, 0, 10}), 0.01F);
}

TEST(Stage, ThrowsABallWhereThePointerIs) {
  Drift* world = nullptr;
  const Demo demo("d", "", [&](Stage& stage) { world = &add_drift(stage); });
  Driver driver(tiny("d"));
  driver.app.event(sandbox::PointerEvent{{60, 24}});
  driver.tap(Key::b);
  driver.frames(1);
  ASSERT_EQ(world->balls.size(), 2U);
  const Vec3 velocity = world->balls[1].velocity;
  EXPECT_NEAR(velocity.x / -velocity.z, 28.0 / 24 * std::tan(driver.camera().fov_y / 2), 1e-4);
}

TEST(Stage, ACurveKeepsTheWholeRunAsMeans) {
  sandbox::detail::Curve curve;
  for (int i = 0; i < 4096; ++i) curve.add(i);
  curve.add(std::nan(""));
  ASSERT_EQ(curve.points().size(), 256U);
  for (std::size_t i = 0; i < 256; ++i) EXPECT_EQ(curve.points()[i], 16.0 * static_cast<double>(i) + 7.5);
}

TEST(Stage, RefusesMisuseByName) {
  const auto refuses = [](const std::string& words, const std::function<void(Stage&)>& set_up) {
    const Demo demo("d", "", set_up);
    return fails_with(ErrorCode::invalid_argument, words, [] { Driver(tiny("d")).shell.frame(1.0 / 60, false); });
  };
  EXPECT_TRUE(refuses("rows", [](Stage& stage) { stage.slider("rows", 0, 1, 9); }));
  EXPECT_TRUE(refuses("frames", [](Stage& stage) { stage.report("frames", 1); }));
  EXPECT_TRUE(refuses("step_seconds", [](Stage& stage) { stage.step_seconds = 0; }));
  EXPECT_TRUE(refuses("null", [](Stage& stage) { stage.link(nullptr); }));
  EXPECT_TRUE(refuses("2x2", [](Stage& stage) { stage.thumbnail(0, {2, 2, {1, 2, 3}}); }));
}

class Switching : public testing::Test {
protected:
  void SetUp() override {
    GIMBAL_NEED_BACKEND("opengl");
    GIMBAL_NEED_BACKEND("vulkan");
    options.render = "opengl";
    options.compute = "cpu";
    options.validate = true;
  }
  sandbox::Options options = tiny("d");
  BlindPlatform platform;
};

TEST_F(Switching, KeepsTheWorldAndRedoesOnlyWhatUsedTheDevice) {
  std::string log;
  Drift* world = nullptr;
  const Demo demo("d", "", [&](Stage& stage) {
    world = &add_drift(stage);
    stage.on_devices([&] {
      stage.keep<Tracer>(log, 'c');
      log += stage.compute_device().info().backend;
    });
    stage.on_devices([&] {
      stage.keep<Tracer>(log, 's');
      stage.scene().particles.push_back({.positions = stage.share<float4>({.count = 4}).render()});
    });
  });
  Driver driver(options, &platform);
  driver.frames(2);
  driver.shell.requests.render = "vulkan";
  driver.frames(2);
  EXPECT_EQ(driver.devices().render.info().backend, "vulkan");
  EXPECT_EQ(log, "cpus");
  driver.shell.requests.compute = "vulkan";
  driver.frames(2);
  EXPECT_EQ(log, "cpusscvulkan");
  EXPECT_EQ(driver.devices().compute, driver.devices().render);
  EXPECT_EQ(driver.shell.session().scene.particles.size(), 1U);
  EXPECT_EQ(world->steps, 6);
  EXPECT_EQ(driver.notices(), "");
  EXPECT_EQ(*driver.shell.messages(), 0);
}

TEST_F(Switching, RestartsADemoThatUsedTheDeviceInItsOwnSetUp) {
  std::string log;
  const Demo demo("d", "", [&](Stage& stage) { log += stage.render_device().info().backend; });
  Driver driver(options, &platform);
  driver.shell.requests.compute = "opengl";
  driver.frames(1);
  driver.shell.requests.render = "vulkan";
  driver.frames(1);
  EXPECT_EQ(log, "openglvulkan");
}

TEST_F(Switching, AFailedSwitchIsShownAndChangesNothing) {
  Drift* world = nullptr;
  const Demo demo("d", "", [&](Stage& stage) { world = &add_drift(stage); });
  Driver driver(options, &platform);
  driver.shell.requests.render = "vulkan:99";
  driver.frames(3);
  EXPECT_PRED2(mentions, driver.notices(), "vulkan");
  EXPECT_EQ(driver.devices().render.info().backend, "opengl");
  EXPECT_EQ(world->steps, 3);
}

TEST_F(Switching, ALostDeviceIsShownAndOpenedAgainUnderTheSameWorld) {
  Drift* world = nullptr;
  int bound = 0;
  const Demo demo("d", "", [&](Stage& stage) {
    world = &add_drift(stage);
    stage.on_devices([&] {
      stage.share<float4>({.count = 1});
      if (++bound > 1) return;
      stage.on_step([&](float) {
        if (world->steps == 2) throw Error(ErrorCode::device_lost, "the chip fell off");
      });
    });
  });
  Driver driver(options, &platform);
  const hal::Device first = driver.devices().render;
  driver.frames(3);
  EXPECT_PRED2(mentions, platform.title, "the chip fell off");
  driver.frames(1);
  EXPECT_PRED2(mentions, driver.notices(), "the chip fell off");
  EXPECT_NE(driver.devices().render, first);
  driver.tap(Key::p);
  driver.frames(2);
  EXPECT_EQ(world->steps, 4);
  EXPECT_EQ(bound, 2);
}

TEST_F(Switching, ADemoThatThrowsIsHaltedAndABadSettingIsTakenBack) {
  int steps = 0;
  int size = 0;
  const Demo demo("d", "", [&](Stage& stage) {
    size = stage.slider("size", 1, 1, 9);
    if (size == 9) throw Error(ErrorCode::out_of_memory, "too large");
    stage.on_step([&](float) {
      if (++steps == 2) throw std::runtime_error("the engine's own");
    });
  });
  Driver driver(options, &platform);
  driver.frames(4);
  EXPECT_EQ(steps, 2);
  driver.shell.requests.values["size"] = "9";
  driver.frames(2);
  EXPECT_EQ(driver.notices(), "the engine's own\ntoo large\n");
  EXPECT_EQ(size, 1);
  EXPECT_EQ(steps, 4);
}

TEST_F(Switching, TwoHundredRestartsLeaveDeviceMemoryFlat) {
  const Demo demo("d", "", [&](Stage& stage) {
    add_drift(stage);
    stage.on_devices([&] { stage.scene().particles.push_back({stage.share<float4>({.count = 16}).render()}); });
  });
  options.validate = false;
  Driver driver(options, &platform);
  const auto bytes_after = [&](int restarts) {
    for (int i = 0; i < restarts; ++i) {
      driver.shell.requests.demo = &demo;
      driver.shell.frame(1.0 / 60, i % 10 == 9);
    }
    return driver.devices().render.allocated_bytes() + driver.devices().compute.allocated_bytes();
  };
  const std::uint64_t at_first = bytes_after(20);
  EXPECT_EQ(bytes_after(200), at_first);
}

}  // namespace
}  // namespace gimbal::test

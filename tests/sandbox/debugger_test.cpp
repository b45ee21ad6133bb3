#include "fixtures.hpp"

#include <gimbal/sandbox/imgui.hpp>

#include <fstream>
#include <future>

namespace gimbal::test {
namespace {

using sandbox::Key;

class Debugging : public testing::Test {
protected:
  void SetUp() override { GIMBAL_NEED_BACKEND("opengl"); }

  Driver& open(const sandbox::Options& options = tiny("d")) {
    driver.reset();
    return driver.emplace(options, &platform);
  }
  Driver& open_with_panels(sandbox::Options options = {}) {
    platform.size = {800, 480};
    options.demo = "d";
    open(options).frames(1);
    return *driver;
  }
  const sandbox::detail::Sight& sight() const { return driver->shell.debugger.sight(); }
  float seen_x() const { return sight().links.at(0)->poses()[0].position.x; }
  void hold(Key key, bool down) { driver->app.event(sandbox::KeyEvent{key, down}); }

  Drift* world = nullptr;
  sandbox::Stage* stage = nullptr;
  std::function<void(sandbox::Stage&)> more;
  const sandbox::Demo demo{"d", "", [this](sandbox::Stage& given) {
                             stage = &given;
                             world = &add_drift(given, true);
                             world->balls[0].velocity = {given.slider("speed", 0.6F, 0, 100), 0, 0};
                             if (more) more(given);
                           }};
  TemporaryFolder folder;
  BlindPlatform platform;
  std::optional<Driver> driver;
};

TEST_F(Debugging, StepsBackThroughTheHistoryAndPlaysOnIntoThePresent) {
  open().frames(30);
  const render::Image at_thirty = driver->app.picture();
  driver->frames(10);

  hold(Key::shift, true);
  for (int i = 0; i < 10; ++i) driver->tap(Key::o), driver->frames(1);
  hold(Key::shift, false);
  EXPECT_EQ(sight().step, 30U);
  EXPECT_NEAR(seen_x(), 0.3, 1e-5);
  EXPECT_LT(mean_difference(driver->app.picture(), at_thirty), 0.01);

  driver->tap(Key::p);
  driver->frames(10);
  EXPECT_EQ(world->steps, 40);
  driver->frames(5);
  EXPECT_EQ(world->steps, 45);
  EXPECT_NEAR(seen_x(), 0.45, 1e-5);
}

TEST_F(Debugging, AStepThatHasLeftTheHistoryIsRunToAgain) {
  more = [this](sandbox::Stage&) { world->balls.resize(2000, {{0, 0, -900}, {1, 1, 1}}); };
  sandbox::Options options = tiny("d");
  options.history_megabytes = 1;
  options.run_to = 120;
  for (open(options); !driver->shell.view.paused;) driver->shell.frame(1.0 / 60, false);
  EXPECT_EQ(world->steps, 120);
  ASSERT_GT(driver->shell.debugger.timeline.range().first, 7U);

  driver->shell.requests.go_to_step = 7;
  for (int i = 0; i < 10; ++i) driver->shell.frame(1.0 / 60, false);
  EXPECT_EQ(world->steps, 7);
  EXPECT_TRUE(driver->shell.view.paused);
}

TEST_F(Debugging, HoldingORepeatsAndSwitchingDemosKeepsSettingsAndThePause) {
  const sandbox::Demo other("e", "", [](sandbox::Stage&) {});
  sandbox::Options options = tiny("d");
  options.set = {"speed=3"};
  options.paused = true;
  open(options).frames(3);
  hold(Key::o, true);
  driver->frames(12);
  EXPECT_EQ(world->steps, 1);
  driver->frames(48);
  hold(Key::o, false);
  driver->frames(10);
  EXPECT_NEAR(world->steps, 20, 3);

  for (const Key key : {Key::f3, Key::f2}) driver->tap(key), driver->frames(2);
  EXPECT_EQ(world->steps, 0);
  EXPECT_EQ(world->balls[0].velocity.x, 3);
}

TEST_F(Debugging, AClickSelectsAndANumberIsPlottedFromBeforeThat) {
  open_with_panels().frames(19);
  driver->tap(Key::p);
  driver->click(Vec2{410, 240});
  ASSERT_TRUE(stage->selection());
  EXPECT_EQ(stage->selection().body, link::BodyId{1});
  EXPECT_EQ(driver->shell.debugger.inspector.reading()->shape, "sphere, 2 x 2 x 2");

  driver->click("age");
  driver->click("position x");
  const auto& plots = driver->shell.debugger.inspector.plots();
  ASSERT_EQ(plots.size(), 2U);
  for (std::size_t step = 0; step <= 20; ++step) {
    EXPECT_EQ(plots[0].points.at(step), step);
    EXPECT_NEAR(plots[1].points.at(step), 0.01 * step, 1e-5);
  }

  driver->tap(Key::escape);
  driver->frames(2);
  EXPECT_FALSE(stage->selection());
}

TEST_F(Debugging, ADragMovesABodyWhilePausedAndTheCameraFollowsItThere) {
  sandbox::Options options = tiny("d");
  options.paused = true;
  open(options).app.event(sandbox::PointerEvent{{32, 24}});
  hold(Key::mouse_left, true);
  driver->frames(3);
  driver->app.event(sandbox::PointerEvent{{48, 24}});
  hold(Key::mouse_left, false);
  driver->frames(3);
  const Vec3 wanted = Vec3{0, 0, 9} + driver->camera().ray({0.75F, 0.5F}, 64.F / 48).direction * 9;
  EXPECT_LT(length(world->balls[0].position - wanted), 1e-3);
  EXPECT_EQ(world->steps, 0);

  driver->shell.session().around.controls.mode = sandbox::detail::CameraMode::follow;
  driver->frames(15, 0.1);
  EXPECT_LT(length(driver->camera().target - wanted), 0.01);

  world->balls[0].velocity = {0, -200, 0};
  driver->tap(Key::p);
  driver->frames(20);
  EXPECT_LE(length(driver->camera().target - world->balls[0].position), 10.01 / 8);
}

TEST_F(Debugging, EachFaultPausesAWindowAndIsReportedHeadless) {
  const std::vector<std::pair<std::string, std::function<void()>>> faults{
      {"not_finite", [this] { world->balls[0].position.y = NAN; }},
      {"rotation", [this] { world->balls[0].rotation.w = 0; }},
      {"repeated", [this] { world->repeats_first_ball = true; }},
      {"speed", [this] { world->balls[0].velocity.y = 51; }},
      {"energy", [this] { world->balls[0].velocity.y = 9; }}};
  for (const auto& [kind, cause] : faults) {
    more = [this, cause = cause](sandbox::Stage&) {
      world->during_step = [this, cause] { world->steps == 7 ? cause() : void(); };
    };
    sandbox::Options options = tiny("d");
    options.watch = {"speed=50", "energy"};
    open(options).frames(4, 0.08);
    EXPECT_EQ(world->steps, 7) << kind;
    EXPECT_TRUE(mentions(driver->notices(), "at step 7, drift's body 1")) << driver->notices();
    driver->tap(Key::p);
    driver->frames(3);
    EXPECT_EQ(world->steps, 10) << kind;

    driver.reset();
    const Outcome ran =
        run_sandbox({"d", "--headless", "--size", "8x8", "--frames", "12", "--json", "--watch", "speed=50,energy"});
    EXPECT_EQ(ran.status, 0);
    EXPECT_EQ(ran.json().at("steps"), "12");
    EXPECT_TRUE(mentions(ran.err, "warning: at step 7")) << ran.err;
    EXPECT_TRUE(mentions(ran.out, R"("fault":{"world":0,"body":1,"name":"","step":7,"kind":")" + kind)) << ran.out;
  }
}

TEST_F(Debugging, ShapesAreSeenWhereTheLookHidesThemAndAreColouredBySleep) {
  more = [](sandbox::Stage& given) {
    given.link(link_to(given.keep<Drift>(Drift{{{{-3, 0, 0}}}})))
        .set_look(link::Native(std::uint64_t{1}), {.hidden = true});
  };
  platform.size = {160, 120};
  const auto picture = [&](const std::string& shapes, const std::string& color_by,
                           const std::vector<std::string>& show = {}) {
    sandbox::Options options = tiny("d");
    options.shapes = shapes, options.color_by = color_by, options.show = show;
    open(options).frames(1);
    return driver->app.picture();
  };
  const auto changed_at_left = [plain = picture("", "")](const render::Image& image) {
    int count = 0;
    for (int y = 0; y < 120; ++y)
      for (int x = 0; x < 52; ++x) count += pixel_at(image, x, y) != pixel_at(plain, x, y) ? 1 : 0;
    return count;
  };

  EXPECT_GT(changed_at_left(picture("solid", "")), 800);
  EXPECT_GT(changed_at_left(picture("hidden-line", "")), 800);
  for (const render::Image& wires : {picture("wire", ""), picture("", "", {"wireframe"})})
    EXPECT_NEAR(changed_at_left(wires), 450, 330);

  const render::Image by_sleep = picture("", "sleep");
  const std::uint32_t asleep = pixel_at(by_sleep, 28, 56), awake = pixel_at(by_sleep, 77, 56);
  EXPECT_GT(asleep & 255, asleep >> 16);
  EXPECT_LT(awake & 255, awake >> 16);
}

TEST_F(Debugging, AnOrthographicViewDrawsAndPicksFarBodiesAtFullSize) {
  more = [this](sandbox::Stage&) { world->balls = {{{-2, 0, 0}}, {{2, 0, -30}}}; };
  platform.size = {160, 120};
  sandbox::Options options = tiny("d");
  options.orthographic = true;
  options.camera = {{{0, 0, 12}, {0, 0, 0}}};
  open(options);

  const float pixels_a_unit = 60 / (12 * std::tan(0.35F));
  driver->click(Vec2{80 + 2.9F * pixels_a_unit, 60});
  EXPECT_EQ(stage->selection().body, link::BodyId{2});
  const render::Image picture = driver->app.picture();
  const auto is_sky = [&](float x) {
    return pixel_at(picture, static_cast<int>(80 + x * pixels_a_unit), 56) == pixel_at(picture, 80, 56);
  };
  EXPECT_FALSE(is_sky(2.8F) || is_sky(-2.8F));
  EXPECT_TRUE(is_sky(3.4F) && is_sky(-3.4F));
}

TEST_F(Debugging, IntegersChoicesAndEngineSettingsChangeWithNoRestart) {
  int count = 2, mode = 0, starts = 0;
  more = [&](sandbox::Stage& given) {
    ++starts;
    given.tune("count", count, 0, 10);
    given.tune("mode", mode, {"calm", "wild"});
  };
  open_with_panels({.set = {"engine.iterations=9", "count=3"}});
  EXPECT_EQ(world->iterations, 9);
  EXPECT_EQ(count, 3);

  for (const char* control : {"count", "engine.iterations", "mode", "wild"}) driver->click(control);
  EXPECT_EQ(count, 5);
  EXPECT_NEAR(world->iterations, 50, 2);
  EXPECT_EQ(mode, 1);
  EXPECT_EQ(starts, 1);
}

TEST_F(Debugging, WhatWasChangedInAWindowLastsButFlagsAndHeadlessRunsDoNot) {
  const std::string file = folder / "deep/settings.json";
  open_with_panels({.set = {"speed=5"}, .show = {"bounds"}, .preferences = file});
  for (const char* control : {"engine.iterations", "view", "halo"}) driver->click(control);
  const int iterations = world->iterations;

  open_with_panels({.preferences = file});
  EXPECT_EQ(driver->shell.view.shown, std::vector<std::string>{"halo"});
  EXPECT_EQ(world->iterations, iterations);
  EXPECT_EQ(world->balls[0].velocity.x, 0.6F);
  driver.reset();

  EXPECT_TRUE(Driver({.demo = "d", .preferences = file}).shell.view.shown.empty());
  EXPECT_EQ(Driver({.demo = "d", .preferences = file}).shell.session().around.values.size(), 0U);

  for (const char* text :
       {R"({"format":1,"view":{"shapes":"?"},"demos":{"d":{"gone":"1","speed":"-4"}}})", "{broken"}) {
    driver.reset();
    std::ofstream(file) << text;
    open_with_panels({.preferences = file});
    EXPECT_EQ(world->balls[0].velocity.x, 0.6F);
  }
}

TEST_F(Debugging, TheCameraMovesWhileASlowStepRunsOnItsThread) {
  std::promise<void> may_end;
  std::thread::id stepped_on;
  more = [&](sandbox::Stage&) {
    world->during_step = [&, gate = may_end.get_future().share()] {
      stepped_on = std::this_thread::get_id();
      gate.wait();
    };
  };
  open_with_panels({.select = "1", .threaded = true});
  driver->app.event(sandbox::PointerEvent{{400, 300}});
  driver->frames(1);
  driver->app.event(sandbox::ScrollEvent{3});
  driver->tap(Key::b);
  driver->frames(4);
  EXPECT_TRUE(stage->is_stepping());
  EXPECT_LT(driver->camera().position.z, 8);
  EXPECT_EQ(sight().step, 0U);

  may_end.set_value();
  while (sight().step < 5) driver->frames(1);
  driver->shell.finish();
  EXPECT_NE(stepped_on, std::this_thread::get_id());
  EXPECT_EQ(world->balls.size(), 2U);  // The throw waited for the step.

  world->during_step = [] { throw std::runtime_error("the solver broke"); };
  while (!driver->shell.failed()) driver->frames(1);
  EXPECT_TRUE(mentions(driver->notices(), "the solver broke"));
  driver.reset();
}

TEST_F(Debugging, ADemoDrawsItsOwnImGuiAndMayThrowThere) {
  bool throws = false;
  more = [&](sandbox::Stage& given) {
    on_imgui(given, [&] {
      ImGui::Begin("mine");
      ImGui::GetForegroundDrawList()->AddRectFilled({500, 300}, {510, 310}, IM_COL32(255, 0, 255, 255));
      if (throws) throw std::runtime_error("no end");
      ImGui::End();
    });
  };
  EXPECT_EQ(count_pixels(open_with_panels().app.picture(), 0xff00ff), 100);

  throws = true;
  driver->frames(3);
  EXPECT_TRUE(mentions(driver->notices(), "no end"));
  driver.reset();
}

TEST_F(Debugging, AReplayShowsEachFrameAsItWasDrawnBetweenSteps) {
  more = [](sandbox::Stage& given) {
    given.step_seconds = 1.F / 25;
    given.on_frame([&given](float) { given.scene().debug.line({}, {0, static_cast<float>(given.time()), 3}); });
  };
  const auto run = [&](std::vector<std::string> flags, const std::string& picture) {
    flags.insert(flags.end(), {"--headless", "--no-ui", "--size", "96x64", "--json", "--screenshot", folder / picture});
    return run_sandbox(flags);
  };
  const std::string file = folder / "run.rec";
  run({"d", "--set", "speed=12", "--show", "halo", "--frames", "20", "--record", file}, "live.png");

  for (const std::string frames : {"1", "6", "13"}) {
    const Outcome live =
        run({"d", "--set", "speed=12", "--show", "halo", "--frames", frames, "--threaded"}, "live.png");
    const Outcome replayed = run({"--replay", file, "--frames", frames}, "replay.png");
    ASSERT_EQ(replayed.status, 0) << replayed.err;
    for (const char* key : {"demo", "frames", "steps", "bodies", "state_hash"})
      EXPECT_EQ(replayed.json().at(key), live.json().at(key));
    EXPECT_EQ(mean_difference(render::load_image(folder / "live.png"), render::load_image(folder / "replay.png")), 0)
        << frames;
  }

  run({"d", "--set", "speed=12.001", "--run-to", "4", "--record", folder / "other.rec"}, "live.png");
  const Outcome compared = run({"--replay", file, "--compare", folder / "other.rec"}, "replay.png");
  EXPECT_TRUE(mentions(compared.out, R"("difference":{"world":0,"body":1,"name":"","step":1,"kind":"motion")"))
      << compared.out;
  EXPECT_EQ(run({"--replay", file, "--compare", file}, "replay.png").json().at("difference"), "null");
}

TEST_F(Debugging, ARecordingGoesOnThroughARestartAndPlaysInAWindow) {
  sandbox::Options options = tiny("d");
  options.record = folder / "run.rec";
  open(options).frames(10);
  driver->tap(Key::r);
  driver->frames(5);

  open({.ui = false, .replay = options.record}).frames(8);
  EXPECT_NEAR(seen_x(), 0.08, 1e-5);
  driver->frames(20);
  EXPECT_EQ(sight().step, 15U);
  EXPECT_NEAR(seen_x(), 0.05, 1e-5);
  EXPECT_TRUE(driver->shell.view.paused);

  driver->click(Vec2{32, 24});
  EXPECT_NEAR(driver->shell.debugger.inspector.reading()->quantities.at(2).values[0], 0.6, 1e-3);
}

TEST_F(Debugging, WrongFlagsSayWhatIsTaken) {
  for (const auto& [flag, value, words] :
       std::vector<std::array<std::string, 3>>{{"--show", "hallo", "halo"},
                                               {"--shapes", "soft", "hidden-line"},
                                               {"--watch", "energy=0.5", "FACTOR above 1"},
                                               {"--camera", "1,2,3", "X,Y,Z"},
                                               {"--run-to", "-1", "whole number"},
                                               {"--compare", "a.rec", "needs a recording"}}) {
    const Outcome ran = run_sandbox({"d", "--headless", flag, value});
    EXPECT_EQ(ran.status, 2) << flag;
    EXPECT_TRUE(mentions(ran.err, words)) << ran.err;
  }
}

}  // namespace
}  // namespace gimbal::test

// Each call to the back end fails in turn, under each library and under the sandbox.
#include <gimbal/compute/compute.hpp>

#include "fake_backend.hpp"
#include "fixtures.hpp"
#include "jobs.hpp"

namespace gimbal::test {
namespace {

struct Job {
  std::string name;
  Numbers (*run)(const hal::Device&);
};

class UnderALibrary : public testing::TestWithParam<Job> {
protected:
  void SetUp() override {
    const hal::Device device = Fake::open(true);
    expected = GetParam().run(device);
    calls = fake.calls;
    device.wait();
    kept_objects = fake.live_objects;
    ASSERT_GT(calls, 30);
    RecordProperty("calls", calls);
  }

  Numbers expected;
  int calls = 0;
  int kept_objects = 0;  ///< Kernels and staging buffers, which live as long as the device.
};

TEST_P(UnderALibrary, EachCallFailsWithAnErrorAndTheDeviceGoesOn) {
  for (int call = 1; call < calls; ++call) {
    SCOPED_TRACE(call);
    {
      const hal::Device device = Fake::open(true);
      fake.fail_at = call;
      try {
        // The hal tries an allocation again if it can free something first.
        ASSERT_EQ(GetParam().run(device), expected);
        ASSERT_EQ(fake.planted, ErrorCode::out_of_memory) << "the failure was swallowed";
      } catch (const Error& error) {
        ASSERT_EQ(error.code(), fake.planted) << error.what();
        ASSERT_PRED2(mentions, error.what(), "a planted failure");
      }
      ASSERT_EQ(device.allocated_bytes(), 0);
      ASSERT_EQ(GetParam().run(device), expected);
      device.wait();
      ASSERT_EQ(fake.live_objects, kept_objects);
    }
    ASSERT_EQ(fake.live_objects, 0);
  }
}

TEST_P(UnderALibrary, TheDeviceIsLostAtEachCall) {
  for (int call = 1; call < calls; ++call) {
    SCOPED_TRACE(call);
    {
      const hal::Device device = Fake::open(true);
      fake.fail_at = call;
      fake.stays_failed = true;
      for (int attempt = 0; attempt < 2; ++attempt)
        ASSERT_TRUE(fails_with(ErrorCode::device_lost, "unplugged", [&] { GetParam().run(device); }));
      ASSERT_EQ(device.allocated_bytes(), 0);
    }
    ASSERT_EQ(fake.live_objects, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(, UnderALibrary,
                         testing::Values(Job{"arrays", run_arrays}, Job{"training", run_training}, Job{"sac", run_sac},
                                         Job{"ppo", run_ppo}, Job{"fluid", run_fluid},
                                         Job{"deformables", run_deformables}, Job{"rendering", run_rendering}),
                         [](const auto& job) { return job.param.name; });

/// A linked world, and drops that a formula moves on one device and the other draws.
void counting_demo(sandbox::Stage& stage) {
  add_drift(stage);
  stage.on_devices([&stage] {
    const auto& drops = stage.share<float4>({.count = 4});
    const auto& x = stage.keep<compute::ArrayView<float>>(stage.compute_device(), drops.compute().view().as<float>());
    stage.scene().particles.push_back({.positions = drops.render()});
    stage.on_step([&x](float) { x = x + 1; });
    stage.report("x", [&x] { return double{x.read()[0]}; });
  });
}

/// The parameter says whether the failure is the loss of the device.
class UnderTheSandbox : public testing::TestWithParam<bool> {
protected:
  /// Runs `session` once to count its calls, and then with each of them failing.
  void fail_each_call(const std::function<void()>& session) {
    Fake::install();
    session();
    const int calls = fake.calls;
    ASSERT_GT(calls, 50);
    RecordProperty("calls", calls);
    for (int call = 0; call < calls && !HasFailure(); ++call) {
      SCOPED_TRACE(call);
      Fake::install();
      fake.fail_at = call;
      fake.stays_failed = GetParam();
      session();
      EXPECT_EQ(fake.live_objects, 0);
    }
  }

  /// Whether `text` tells of the failure, if one has happened that the hal could not get round.
  static bool tells(const std::string& text) {
    if (!fake.planted) return text.empty();
    if (fake.stays_failed) return mentions(text, "the device was unplugged");
    return mentions(text, "a planted failure") || (text.empty() && fake.planted == ErrorCode::out_of_memory);
  }

  const sandbox::Demo demo{"counting", "", counting_demo};
};

TEST_P(UnderTheSandbox, AHeadlessRunEndsWithTheCause) {
  fail_each_call([] {
    const Outcome ran = run_sandbox({"counting", "--render", "fake:0", "--compute", "fake:1", "--headless", "--frames",
                                     "2", "--size", "64x48", "--no-ui", "--json"});
    EXPECT_PRED1(tells, ran.err);
    EXPECT_EQ(ran.status, ran.err.empty() ? 0 : 1);
    EXPECT_TRUE(ran.status != 0 || ran.json().at("x") == "2") << ran.out;
  });
}

TEST_P(UnderTheSandbox, AWindowShowsTheCauseAndRunsAgainAfterARestart) {
  fail_each_call([&] {
    BlindPlatform platform;
    std::optional<Driver> driver;
    try {
      driver.emplace(sandbox::Options{.demo = "counting", .render = "fake:0", .compute = "fake:1"}, &platform);
    } catch (const Error& error) {
      EXPECT_PRED1(tells, error.what());
      return;
    }
    testing::internal::CaptureStderr();
    driver->frames(2);
    driver->shell.requests.render = "fake:1";
    driver->frames(2);
    EXPECT_PRED1(tells, driver->notices());

    const int calls = fake.calls;
    fake.fail_at = -1;
    driver->frames(1);
    driver->shell.requests.demo = &demo;
    driver->shell.view.paused = false;  // A lost device pauses, and that outlasts the demo.
    driver->frames(2);
    driver->shell.session().measure_figures();
    EXPECT_EQ(driver->shell.session().scopes.back().figures.front().value, 2);
    EXPECT_EQ(driver->notices(), "");
    fake.calls = calls;
    testing::internal::GetCapturedStderr();
  });
}

INSTANTIATE_TEST_SUITE_P(, UnderTheSandbox, testing::Bool(),
                         [](const auto& lost) { return lost.param ? "lost" : "failed"; });

}  // namespace
}  // namespace gimbal::test

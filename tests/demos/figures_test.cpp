// What the demos say of their own physics, after long enough for a fault to show.
#include "program.hpp"
#include "support.hpp"

#include <gimbal/sandbox/sandbox.hpp>

namespace gimbal::test {
namespace {

struct Figure {
  const char* key;
  double low;
  double high;
};

struct DemoRun {
  const char* demo;
  int frames;
  std::vector<Figure> figures;
};

void PrintTo(const DemoRun& run, std::ostream* out) { *out << run.demo; }

const std::vector<DemoRun> runs{
    // Coulomb's law gives the speeds, and which blocks stay.
    {"friction", 90, {{"speed_error", 0, 0.08}, {"holding", 2, 2}}},
    // Joints hold to a centimetre, and the motor reaches the speed that it is set to.
    {"joints", 180, {{"wheel_speed", 2.49, 2.51}, {"hinge_gap", 0, 0.01}}},
    {"ragdoll", 180, {{"joint_gap", 0, 0.02}, {"lowest", 0.02, 0.2}}},
    {"engine-cloth", 120, {{"stretch", -0.01, 0.01}}},
    // Nothing passes through anything, and no matter is lost.
    {"compound", 180, {{"rings_linked", 15, 15}, {"lowest", 0, 1}}},
    {"terrain", 180, {{"under_ground", 0, 0}}},
    {"fracture", 120, {{"broken", 1, 10}, {"volume_kept", 0.999, 1.001}}},
    // Stacks stand.
    {"pyramid", 120, {{"height", 11.45, 11.55}}},
    {"ode-stack", 120, {{"height", 8.1, 8.25}, {"lowest", 0.24, 0.26}}},
    {"newton-stack", 55, {{"height", 10.2, 10.3}, {"lowest", 0.48, 0.51}}},
    {"jolt-stack", 120, {{"height", 11.5, 11.8}, {"lowest", 0.22, 0.26}}},
    // Drivers and policies get somewhere.
    {"night", 60, {{"lights", 292, 292}}},
    {"vehicle", 240, {{"distance", 25, 45}, {"off_center", -1.5, 1.5}}},
    {"walker", 240, {{"distance", 2.5, 6}}},
    {"character", 120, {{"coins", 1, 10}}},
    {"triggers", 240, {{"painted", 30, 200}}},
    // A crate half as dense as water floats with its middle near the surface, which is 0.75 m up.
    {"floating", 150, {{"crate_height", 0.6, 0.95}, {"compression", 0, 0.02}}},
};

using DemoFigures = testing::TestWithParam<DemoRun>;

TEST_P(DemoFigures, Hold) {
  const DemoRun& run = GetParam();
  if (std::ranges::none_of(sandbox::demos(), [&](const sandbox::Demo* demo) { return demo->name == run.demo; }))
    GTEST_SKIP() << "the demo was left out of the build";

  const Outcome ran = run_sandbox({run.demo, "--headless", "--no-ui", "--json", "--size", "32x18", "--quality", "light",
                                   "--compute", "cpu", "--frames", std::to_string(run.frames)});
  ASSERT_EQ(ran.status, 0) << ran.err;
  for (const auto& [key, low, high] : run.figures) {
    const double value = std::stod(ran.json().at(key));
    EXPECT_TRUE(value >= low && value <= high) << key << " is " << value << ", not from " << low << " to " << high;
  }
}

INSTANTIATE_TEST_SUITE_P(, DemoFigures, testing::ValuesIn(runs), [](const auto& tested) {
  std::string name = tested.param.demo;
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace gimbal::test

#include "program.hpp"
#include "support.hpp"

#include <gimbal/sandbox/sandbox.hpp>

#include <filesystem>

namespace gimbal::test {
namespace {

struct Shot {
  std::map<std::string, std::string> json;
  render::Image picture;
};

Shot shoot(std::vector<std::string> arguments) {
  const TemporaryFolder folder;
  arguments.insert(arguments.end(), {"--headless", "--no-ui", "--validate", "--json", "--size", "192x108",
                                     "--screenshot", folder / "shot.png"});
  const Outcome ran = run_sandbox(arguments);
  if (ran.status != 0) throw std::runtime_error(ran.err);
  return {ran.json(), render::load_image(folder / "shot.png")};
}

/// The share of pixels that differ clearly from the one to their left. Sky and ground alone have almost none.
double detail(const render::Image& image) {
  std::size_t edges = 0;
  for (std::size_t i = 4; i < image.pixels.size(); i += 4)
    edges += i / 4 % image.width != 0 && std::abs(image.pixels[i + 1] - image.pixels[i - 3]) > 16;
  return static_cast<double>(edges) / (image.width * image.height);
}

std::vector<std::string> demo_names() {
  std::vector<std::string> names;
  for (const sandbox::Demo* demo : sandbox::demos()) names.push_back(demo->name);
  return names;
}

std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

using EveryDemo = testing::TestWithParam<std::string>;

TEST_P(EveryDemo, RunsCleanAndAlikeOnEachRenderer) {
  std::optional<Shot> first;
  for (const std::string& renderer : render_backends()) {
    GIMBAL_NEED_BACKEND(renderer);
    Shot shot = shoot({GetParam(), "--render", renderer, "--compute", "cpu", "--quality", "light", "--frames", "12"});
    EXPECT_EQ(shot.json["render"], renderer);
    EXPECT_NE(shot.json["state_hash"], "0000000000000000") << "the demo links no world and hashes nothing";
    EXPECT_GT(detail(shot.picture), 0.002) << "the picture is empty";
    if (!first) first = shot;
    EXPECT_EQ(shot.json["state_hash"], first->json["state_hash"]);
    EXPECT_LT(mean_difference(shot.picture, first->picture), 1);
  }
}

using Replays = testing::TestWithParam<std::string>;

TEST_P(Replays, MatchTheLiveFrameOnBothRenderers) {
  if (std::ranges::count(demo_names(), GetParam()) == 0) GTEST_SKIP() << "the demo was left out of the build";
  GIMBAL_NEED_BACKEND("opengl");
  GIMBAL_NEED_BACKEND("vulkan");
  const TemporaryFolder folder;
  const auto shot_of = [](std::vector<std::string> flags, const char* renderer, const char* frames) {
    flags.insert(flags.end(), {"--render", renderer, "--compute", "cpu", "--quality", "light", "--frames", frames});
    return shoot(flags);
  };

  // Slabs have broken by then. Gimbal's own solvers are slow here.
  const bool is_slow = GetParam() == "cloth" || GetParam() == "fountain";
  const char* frame = is_slow ? "9" : "62";
  shot_of({GetParam(), "--record", folder / "run.rec"}, "opengl", is_slow ? "12" : "70");
  const Shot live = shot_of({GetParam()}, "opengl", frame);
  for (const char* renderer : {"opengl", "vulkan"}) {
    const Shot replayed = shot_of({"--replay", folder / "run.rec"}, renderer, frame);
    EXPECT_EQ(replayed.json.at("bodies"), live.json.at("bodies"));
    EXPECT_LT(mean_difference(replayed.picture, live.picture), renderer == std::string("opengl") ? 0.05 : 1);
  }
}

INSTANTIATE_TEST_SUITE_P(, Replays,
                         testing::Values("fracture", "ode-stack", "engine-cloth", "ragdoll", "cloth", "fountain",
                                         "night"),
                         test_name);

TEST_P(EveryDemo, RunsCleanOnWhatPhonesHave) {
  // Mesa then offers none of what OpenGL ES 3.2 leaves optional. It reads this once, and CTest gives each test a
  // process.
  setenv("MESA_EXTENSION_OVERRIDE",
         "-GL_OES_texture_float_linear -GL_EXT_float_blend -GL_EXT_texture_norm16 -GL_EXT_render_snorm "
         "-GL_EXT_buffer_storage -GL_EXT_clip_control -GL_EXT_depth_clamp -GL_EXT_disjoint_timer_query "
         "-GL_EXT_texture_filter_anisotropic -GL_EXT_base_instance -GL_EXT_memory_object -GL_NV_read_depth",
         0);
  GIMBAL_NEED_BACKEND("opengles");
  // Phones get the medium quality.
  Shot shot =
      shoot({GetParam(), "--render", "opengles", "--compute", "opengles", "--quality", "medium", "--frames", "1"});
  EXPECT_EQ(shot.json["sharing"], "same");
  EXPECT_GT(detail(shot.picture), 0.002) << "the picture is empty";
}

INSTANTIATE_TEST_SUITE_P(, EveryDemo, testing::ValuesIn(demo_names()), test_name);

// Two renderers that agree may both be wrong. To replace a picture, run the demo with these flags and those of `shoot`.
TEST(ReferencePictures, ShowShadowsMaterialsAndWater) {
  for (const std::string demo : {"joints", "model", "dam-break"}) {
    const Shot shot = shoot({demo, "--compute", "cpu", "--quality", "medium", "--frames", "2"});
    const render::Image reference = render::load_image(GIMBAL_PICTURES "/" + demo + ".png");
    EXPECT_LT(mean_difference(shot.picture, reference), 1) << demo;
  }
}

TEST(Exports, AreWrittenForEachNthStepOfADemoThatHasMatter) {
  const TemporaryFolder folder;
  shoot({"pour", "--compute", "cpu", "--quality", "light", "--frames", "7", "--export", folder / "out",
         "--export-every", "3"});
  const std::filesystem::path out = folder / "out";
  for (const std::string series : {"particles", "surface", "bodies"}) {
    for (const std::string ending : {"_00000.ply", "_00002.ply", "_00002.vtu", ".pvd"})
      EXPECT_TRUE(std::filesystem::exists(out / (series + ending))) << series << ending;
    EXPECT_FALSE(std::filesystem::exists(out / (series + "_00003.ply")));
  }

  const Outcome refused = run_sandbox({"pyramid", "--headless", "--export", folder / "none"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_NE(refused.err.find("no particles or surfaces"), std::string::npos) << refused.err;
}

Shot fountain(const std::string& renderer, const std::string& compute, const std::string& setting = "wind=0") {
  return shoot({"fountain", "--render", renderer, "--compute", compute, "--frames", "3", "--set", "particles=2000",
                "--set", setting});
}

using Fountain = testing::TestWithParam<std::string>;

TEST_P(Fountain, DrawsTheSameDropsThroughEachRenderer) {
  const std::string& compute = GetParam();
  GIMBAL_NEED_BACKEND(compute);
  std::optional<Shot> reference;
  std::string hash;
  for (const std::string& renderer : render_backends()) {
    GIMBAL_NEED_BACKEND(renderer);
    if (!reference) reference = fountain(renderer, "cpu");
    Shot shot = fountain(renderer, compute);
    EXPECT_EQ(shot.json["compute"], compute);
    EXPECT_EQ(shot.json["sharing"] == "same", renderer == compute);
    EXPECT_LT(mean_difference(shot.picture, reference->picture), 0.2) << renderer;
    if (hash.empty()) hash = shot.json["state_hash"];
    EXPECT_EQ(shot.json["state_hash"], hash);
    if (shot.json["sharing"] != "interop") continue;
    Shot staged = fountain(renderer, compute, "staged=on");
    EXPECT_EQ(staged.json["sharing"], "copy");
    EXPECT_EQ(mean_difference(staged.picture, shot.picture), 0);
  }
}

GIMBAL_ON_COMPUTE_BACKENDS(Fountain);

TEST(FountainDrops, AreInThePictureAndInTheHash) {
  Shot calm = fountain("auto", "cpu");
  Shot windy = fountain("auto", "cpu", "wind=10");
  EXPECT_NE(calm.json["state_hash"], windy.json["state_hash"]);
  EXPECT_GT(mean_difference(calm.picture, windy.picture), 0.4);
}

}  // namespace
}  // namespace gimbal::test

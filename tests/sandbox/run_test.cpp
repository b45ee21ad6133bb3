#include "fixtures.hpp"
#include "trace_file.hpp"

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace gimbal::test {
namespace {

namespace fs = std::filesystem;

/// Sets an environment variable for its scope.
class Variable {
public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  ~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

private:
  const char* name_;
  std::optional<std::string> old_;
};

class Program : public testing::Test {
protected:
  Outcome headless(std::vector<std::string> more) {
    more.insert(more.begin(), {"--headless", "--frames", "3", "--size", "64x48", "--no-ui"});
    return run_sandbox(more);
  }
  std::ptrdiff_t files() const { return std::distance(fs::directory_iterator(folder.path()), {}); }
  void set_up(sandbox::Stage& stage) {
    add_drift(stage).balls[0].velocity.x = stage.slider("speed", 1.0F, 0.1F, 9);
    stage.report("rows", stage.slider("rows", 12, 1, 2'000'000));
    stage.report("lid", stage.toggle("lid"));
    stage.report("mode", static_cast<double>(stage.choice("mode", {"play", "train"})));
    auto& gain = stage.keep<float>(0.25F);
    stage.tune("gain", gain, 0, 1);
    stage.report("gain", [&gain] { return gain; });
    stage.scene().passes.push_back({"count", render::When::after, [this](render::PassContext&) { ++drawn; }});
    stage.on_step([this, &stage](float) {
      if (each_step) each_step(stage);
    });
  }

  const sandbox::Demo demo{"ball", "Says \"hi\" at 100%", [this](sandbox::Stage& stage) { set_up(stage); }};
  TemporaryFolder folder;
  std::function<void(sandbox::Stage&)> each_step;
  int drawn = 0;
};

TEST_F(Program, ListsDemosInOrder) {
  const sandbox::Demo first("apple", "Not UTF-8: \xff", [](sandbox::Stage&) {});
  const Outcome listed = run_sandbox({"--list", "--json"});
  EXPECT_EQ(listed.status, 0);
  EXPECT_EQ(listed.json(0)["name"], "apple");
  EXPECT_EQ(listed.json(1)["summary"], demo.summary);
  EXPECT_PRED2(mentions, run_sandbox({"--help"}).out, "--screenshot");
}

TEST_F(Program, ReportsItsKeysAndWhatWasSet) {
  const Outcome ran = headless({"--set", "rows=1e6", "ball", "--set", "lid=on", "--set=mode=train", "--set", "gain=0.5",
                                "--set", "speed=0.1", "--compute", "CPU", "--json"});
  ASSERT_EQ(ran.status, 0) << ran.err;
  auto json = ran.json();
  const std::map<std::string, std::string> expected{{"compute", "cpu"}, {"sharing", "copy"}, {"frames", "3"},
                                                    {"bodies", "1"},    {"rows", "1000000"}, {"lid", "1"},
                                                    {"mode", "1"},      {"gain", "0.5"}};
  for (const auto& [key, value] : expected) EXPECT_EQ(json[key], value) << key;
  EXPECT_GT(std::stoi(json["draw_calls"]), 0);
  EXPECT_GT(std::stod(json["frame_ms"]), 0);

  auto same = headless({"--json", "--render", json["render"], "--compute", json["render"] + ":0"}).json();
  EXPECT_EQ(same["sharing"], "same");
  EXPECT_NE(same["state_hash"], json["state_hash"]);
  EXPECT_EQ(headless({"--json", "--set", "speed=0.1"}).json()["state_hash"], json["state_hash"]);
}

TEST_F(Program, WrongUsageIsStatusTwoAndNamesTheCause) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"pear"}, "the demos: ball"},
      {{"ball", "ball"}, "ball"},
      {{"--frobnicate"}, "--frobnicate"},
      {{"--frames", "0"}, "--frames"},
      {{"--frames", "-1"}, "--frames"},
      {{"--size", "640"}, "WIDTHxHEIGHT"},
      {{"--size", "0x10"}, "WIDTHxHEIGHT"},
      {{"--size", "99999x10"}, "16384"},
      {{"--scale", "nan"}, "--scale"},
      {{"--show", "bounds,ghosts"}, "ghosts"},
      {{"--quality", "ultra"}, "medium"},
      {{"--render", "glide"}, "glide"},
      {{"--compute", "abacus"}, "abacus"},
      {{"--screenshot", folder / "a.jpg"}, ".png"},
      {{"--video", folder / "a.txt"}, ".mp4"},
      {{"--set", "rows"}, "KEY=VALUE"},
      {{"--set", "{}%s=1"}, "no setting \"{}%s\""},
      {{"--set", "colour=red"}, "rows (a whole number from 1 to 2000000)"},
      {{"--set", "rows=1.5"}, "mode (one of play, train)"},
      {{"--set", "rows=0"}, "\"0\" is not a value of rows"},
      {{"--set", "gain=nan"}, "gain (from 0 to 1)"},
      {{"--set", "lid=maybe"}, "lid (on or off)"}};
  for (const auto& [arguments, words] : cases) {
    const Outcome ran = headless(arguments);
    EXPECT_EQ(ran.status, 2) << arguments.back();
    EXPECT_PRED2(mentions, ran.err, words);
    EXPECT_EQ(ran.out, "");
  }
}

TEST_F(Program, AFailureIsStatusOneAndNamesTheCause) {
  for (const std::string flag : {"--screenshot", "--model"}) {
    const Outcome ran = headless({flag, folder / "nowhere/a.png"});
    EXPECT_EQ(ran.status, 1);
    EXPECT_PRED2(mentions, ran.err, "nowhere/a.png");
  }
  each_step = [](sandbox::Stage&) { throw std::runtime_error("the solver blew up"); };
  const Outcome ran = headless({});
  EXPECT_EQ(ran.status, 1);
  EXPECT_PRED2(mentions, ran.err, "the solver blew up");
}

TEST_F(Program, ATraceHoldsTheFramesEvenOfARunThatFails) {
  EXPECT_EQ(headless({"--trace", folder / "whole.json"}).status, 0);
  const TraceFile whole(folder / "whole.json");
  EXPECT_EQ(std::ranges::count(whole.names_on("thread"), "frame"), 3);
  EXPECT_EQ(std::ranges::count(whole.names_on(""), "opaque"), 1);
  each_step = [](sandbox::Stage&) { throw std::runtime_error("the solver blew up"); };
  EXPECT_EQ(headless({"--trace", folder / "failed.json"}).status, 1);
  EXPECT_EQ(std::ranges::count(TraceFile(folder / "failed.json").names_on("thread"), "frame"), 1);
  EXPECT_EQ(files(), 2);
}

TEST_F(Program, WarnsOfAModelThatTheDemoIgnores) {
  EXPECT_PRED2(mentions, headless({"--model", folder.path()}).err, "the demo ball does not use --model");
  const sandbox::Demo viewer("viewer", "", [](sandbox::Stage& stage) { stage.hint(stage.model_path()); });
  EXPECT_FALSE(mentions(headless({"viewer", "--model", folder.path()}).err, "--model"));
}

TEST_F(Program, DrawsOnlyTheFramesThatAreNeeded) {
  ASSERT_EQ(headless({"--frames", "50", "--screenshot", folder / "a.png"}).status, 0);
  EXPECT_EQ(std::exchange(drawn, 0), 1);
  ASSERT_EQ(headless({"--frames", "50", "--screenshot", folder / "b.png", "--json"}).status, 0);
  EXPECT_EQ(drawn, 8);
  EXPECT_EQ(mean_difference(render::load_image(folder / "a.png"), render::load_image(folder / "b.png")), 0);
}

TEST_F(Program, WithNoDisplayItSavesAPictureUnderANewName) {
  const Variable no_x("DISPLAY", "");
  const Variable no_wayland("XDG_RUNTIME_DIR", folder.path());
  const Variable no_compositor("WAYLAND_DISPLAY", "none");
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  std::ofstream("ball-001.png") << "mine";
  const Outcome ran = run_sandbox({"--size", "64x48"});
  fs::current_path(before);
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_PRED2(mentions, ran.err, "/ball-002.png");
  EXPECT_EQ(render::load_image(folder / "ball-002.png").width, 64U);
  EXPECT_EQ(fs::file_size(folder / "ball-001.png"), 4U);
}

TEST_F(Program, RecordsEveryFrameUnderAnyName) {
  if (std::system("ffmpeg -version >/dev/null 2>&1") != 0) GTEST_SKIP() << "ffmpeg is not installed";
  const std::string name = "-i $(x) 'a';%d: é.mp4";
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  const Outcome ran = headless({"--size", "65x47", "--frames", "5", "--video=" + name, "--screenshot", "last.png"});
  EXPECT_EQ(files(), 2);
  std::error_code missing;
  fs::rename(name, "video.mp4", missing);
  const int decoded = std::system("ffmpeg -v error -i video.mp4 -vf crop=65:47:0:0:exact=1 %d.png");
  fs::current_path(before);
  ASSERT_EQ(ran.status, 0) << ran.err;
  ASSERT_EQ(decoded, 0);
  EXPECT_EQ(files(), 2 + 5);
  EXPECT_LT(mean_difference(render::load_image(folder / "5.png"), render::load_image(folder / "last.png")), 5);
}

TEST_F(Program, AVideoThatFailsLeavesTheOldFileAndNothingElse) {
  if (std::system("ffmpeg -version >/dev/null 2>&1") != 0) GTEST_SKIP() << "ffmpeg is not installed";
  const std::string path = folder / "a.mp4";
  std::ofstream(path) << "old";
  const auto fails = [&](const std::string& words) {
    const Outcome ran = headless({"--video", path});
    EXPECT_EQ(ran.status, 1);
    EXPECT_PRED2(mentions, ran.err, words);
    EXPECT_EQ(files(), 1);
    EXPECT_EQ(fs::file_size(path), 3U);
  };
  {
    const Variable no_programs("PATH", folder.path());
    fails("ffmpeg did not start");
  }
  {
    // To ffmpeg, which inherits both, the disk is full. Its version 5.1 then still ends with status 0.
    rlimit original{};
    getrlimit(RLIMIT_FSIZE, &original);
    const rlimit small{1000, original.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const Outcome ran = headless({"--video", path});
    setrlimit(RLIMIT_FSIZE, &original);
    EXPECT_EQ(ran.status, 1);
    EXPECT_PRED2(mentions, ran.err, "File too large");
    EXPECT_EQ(files(), 1);
    EXPECT_EQ(fs::file_size(path), 3U);
  }
  each_step = [](sandbox::Stage& stage) {
    if (stage.time() > 0) std::raise(SIGINT);
  };
  fails("interrupted");
}

}  // namespace
}  // namespace gimbal::test

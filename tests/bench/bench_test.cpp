#include "bench.hpp"
#include "harness.hpp"
#include "support.hpp"

#include <sys/stat.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>

namespace gimbal::bench {
namespace {

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

Outcome bench(std::vector<std::string> words) {
  words.insert(words.begin(), "bench");
  std::vector<char*> argv(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int status = run(static_cast<int>(argv.size()), argv.data());
  return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
}

testing::AssertionResult holds(const std::string& text, const std::string& words) {
  return testing::AssertionResult(text.find(words) != std::string::npos) << text;
}

void scripted(Trial& trial) {
  const std::string outcome = trial.setting("outcome", "right");
  if (outcome == "skip") throw Error(ErrorCode::unsupported, "it lacks a feature");
  if (outcome == "fail") throw Error(ErrorCode::out_of_memory, "it is full");
  trial.report({.variant = trial.portable ? "portable" : "tuned",
                .value = trial.device.info().backend == "cpu" ? 6.0 : 2.0,
                .verified = outcome == "right",
                .timing = {.device = 0.002, .wall = 0.003},
                .flops = outcome == "right" ? 0 : 1e6,
                .peer = Peer{"rival", 8}});
}
const Registration scripted_entry{
    {.name = "scripted", .summary = "For tests", .unit = "ms", .settings = {"outcome"}, .run = scripted}};

class BenchOnDevice : public test::OnDevice {};

TEST_P(BenchOnDevice, TheHalsWorkloadsAreVerified) {
  if (!device.info().automatic) GTEST_SKIP() << "the back end is not meant to be fast";
  const Outcome outcome =
      bench({"bandwidth", "dispatch", "transfer", "--compute", GetParam(), "--size", "small", "--no-cpu", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  std::istringstream lines(outcome.output);
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line);) {
    const auto row = nlohmann::json::parse(line);
    names.push_back(row.at("workload"));
    EXPECT_EQ(row.at("backend"), GetParam());
    EXPECT_EQ(row.at("device"), device.info().name);
    EXPECT_EQ(row.at("verified"), true);
    EXPECT_GT(row.at("value"), 0);
    if (names.back() != "bandwidth") continue;
    EXPECT_EQ(row.at("unit"), "GB/s");
    EXPECT_NEAR(row.at("bandwidth_share"), row.at("value").get<double>() / row.at("peer_value").get<double>(), 1e-9);
  }
  EXPECT_EQ(names, (std::vector<std::string>{"bandwidth", "dispatch", "transfer"}));
}

GIMBAL_ON_COMPUTE_BACKENDS(BenchOnDevice);

using EveryWorkload = testing::TestWithParam<std::string>;

TEST_P(EveryWorkload, RunsSmallAndIsVerified) {
  const bool draws = GetParam() == "scene" || GetParam() == "record" || GetParam() == "lights";
  const std::string backend = draws ? "vulkan" : "cpu";
  if (const auto adapters = hal::list_adapters(); std::ranges::none_of(
          adapters, [&](const hal::Adapter& adapter) { return adapter.backend == backend && adapter.reason.empty(); }))
    GTEST_SKIP() << backend << " has no device";

  const Outcome outcome =
      bench({GetParam(), "--compute", backend, "--size", "small", "--no-peers", "--no-cpu", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_TRUE(holds(outcome.output, R"("verified":true)"));
  EXPECT_FALSE(holds(outcome.output, R"("verified":false)"));
}

std::vector<std::string> workload_names() {
  std::vector<std::string> names;
  for (const Workload& workload : workloads()) names.push_back(workload.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(, EveryWorkload, testing::ValuesIn(workload_names()), [](const auto& tested) {
  std::string name = tested.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

/// A laptop's GPU, with Intel's view limit under OpenGL.
class LaptopTrial final : public Trial {
public:
  explicit LaptopTrial(const std::string& backend) {
    device = hal::Device::open({.backend = backend, .buffer_limit = 1U << 27});
  }
  double copy_rate() override { return 20e9; }
  double peak_flops() override { return 0.4e12; }
  std::optional<Peer> peer(const std::string&, const std::vector<std::string>&, const std::string&) override {
    return {};
  }
  std::string setting(const std::string&, const std::string& fallback) const override { return fallback; }
  void report(Result) override {}
};

TEST_P(BenchOnDevice, SizesFollowTheViewLimitAndTheWatchdog) {
  LaptopTrial trial(GetParam());
  const auto words = [](double count) { return Cost{.view_bytes = 4 * count}; };
  EXPECT_EQ(trial.fit(1U << 25, words), 1U << 25);
  EXPECT_FALSE(trial.reduced);
  EXPECT_EQ(trial.fit(1U << 26, words), 1U << 25);
  EXPECT_TRUE(trial.reduced);

  // No watchdog stops a processor.
  const bool watched = device.info().kind != hal::DeviceKind::cpu;
  EXPECT_EQ(trial.fit(4096, [](double side) { return Cost{.flops = 2 * side * side * side}; }), watched ? 2048 : 4096);
  EXPECT_EQ(trial.fit(1U << 26, [](double pairs) { return Cost{.bytes = 64 * pairs}; }), 1U << (watched ? 24 : 26));
}

TEST(Bench, TheListComesAsTextOrJson) {
  EXPECT_TRUE(holds(bench({"--list"}).output, "scripted     For tests (ms) [--set outcome=]\n"));
  EXPECT_TRUE(holds(bench({"--list", "--json"}).output,
                    R"({"name":"scripted","summary":"For tests","unit":"ms","settings":["outcome"]})"));
}

TEST(Bench, TheTableComparesWithTheCpuAndThePeer) {
  const Outcome outcome = bench({"--compute", "check", "scripted", "--portable", "--size", "small"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(
      holds(outcome.output, "scripted portable  check     small  2 ms    ok     2 ms    3 ms  6 (3x)  rival 8 (4x)\n"));
}

TEST(Bench, AWrongResultOrAnErrorFailsAndASkipDoesNot) {
  const auto with = [](const std::string& outcome) {
    return bench({"scripted", "--compute", "cpu", "--set", "outcome=" + outcome});
  };
  const Outcome wrong = with("wrong");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_TRUE(holds(wrong.output, "WRONG"));
  EXPECT_TRUE(holds(wrong.output, "% of peak"));
  const Outcome failed = with("fail");
  EXPECT_EQ(failed.status, 1);
  EXPECT_TRUE(holds(failed.errors, "scripted on cpu failed: it is full"));
  const Outcome skipped = with("skip");
  EXPECT_EQ(skipped.status, 0);
  EXPECT_TRUE(holds(skipped.errors, "scripted on cpu skipped: it lacks a feature"));
}

TEST(Bench, WrongUsageNamesTheMistake) {
  const std::vector<std::vector<std::string>> commands{
      {"nonsense"},           {"--nonsense"},        {"--compute", "nonsense"},
      {"--size", "nonsense"}, {"--set", "nonsense"}, {"--set", "nonsense=1"}};
  for (const auto& command : commands) {
    const Outcome outcome = bench(command);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(holds(outcome.errors, "nonsense"));
  }
}

class BenchPeers : public testing::Test {
protected:
  void add(const std::string& name, const std::string& script) const {
    std::ofstream(folder / name) << "#!/bin/sh\n" << script;
    chmod((folder / name).c_str(), 0700);
  }
  test::TemporaryFolder folder;
  Peers peers{folder.path()};
};

TEST_F(BenchPeers, RunsOnceAndGivesTheBestForEachKey) {
  add("peer", R"(echo a banner; rm "$0"
                 echo '{"key": "a", "peer": "low", "value": 1}'
                 echo '{"key": "a", "peer": "high", "value": 2.5}'
                 echo '{"key": "b", "peer": "'"$1"'", "value": 9}')");
  const std::vector<std::string> arguments{"two words; $HOME"};
  EXPECT_EQ(peers.best("peer", arguments, "a", false).value().name, "low");
  EXPECT_EQ(peers.best("peer", arguments, "a", true).value().value, 2.5);
  EXPECT_EQ(peers.best("peer", arguments, "b", true).value().name, arguments[0]);
}

TEST_F(BenchPeers, OneThatCannotRunLeavesANote) {
  add("failing", "echo Traceback >&2; echo No module named torch >&2; exit 1");
  add("silent", "");
  testing::internal::CaptureStderr();
  for (const char* program : {"failing", "silent", "absent"}) EXPECT_FALSE(peers.best(program, {}, "a", true));
  const std::string notes = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(holds(notes, "peer failing cannot run: No module named torch"));
  EXPECT_TRUE(holds(notes, "peer silent cannot run: it printed no figure"));
  EXPECT_TRUE(holds(notes, "absent was not built"));
}

}  // namespace
}  // namespace gimbal::bench

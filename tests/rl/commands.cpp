// rl::run, as a user's program calls it.
#include <csignal>
#include <filesystem>
#include <fstream>

#include "toys.hpp"

namespace gimbal::rl {
namespace {

using ml::file_bytes;

class Run : public testing::Test {
protected:
  /// Words that start with @ are files in the folder.
  int run(const std::string& line) {
    std::istringstream stream("rl --compute cpu " + line);
    std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    std::vector<char*> pointers;
    for (std::string& word : words) {
      if (word.front() == '@') word = folder / word.substr(1);
      pointers.push_back(word.data());
    }
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = rl::run(static_cast<int>(pointers.size()), pointers.data());
    errors = testing::internal::GetCapturedStderr();
    output = testing::internal::GetCapturedStdout();
    return status;
  }
  double last(const std::string& key) const {
    return std::stod(output.substr(output.rfind('"' + key + "\":") + key.size() + 3));
  }
  testing::AssertionResult says(const std::string& words) const {
    return errors.find(words) != std::string::npos ? testing::AssertionSuccess()
                                                   : testing::AssertionFailure() << errors;
  }

  const Task line{line_task()};
  test::TemporaryFolder folder;
  std::string output;
  std::string errors;
};

/// A line on which something happens at one step of each environment.
class Eventful final : public Line {
public:
  Eventful(int step, void (*event)(Outcome&)) : left_(step), event_(event) {}
  Outcome step(std::span<const float> action, std::span<float> observation) override {
    Outcome outcome = Line::step(action, observation);
    if (--left_ == 0) event_(outcome);
    return outcome;
  }

private:
  int left_;
  void (*event_)(Outcome&);
};

TaskDesc eventful_task(void (*event)(Outcome&)) {
  TaskDesc task = line_task();
  task.name = "eventful";
  task.ppo.environments = 1;
  task.make = [=] { return std::make_unique<Eventful>(50, event); };
  return task;
}

TEST_F(Run, TrainsReportsLogsAndScoresThePolicy) {
  ASSERT_EQ(run("line --json --eval-every 60 --episodes 7 --log @log --save-policy @policy"), 0) << errors;
  EXPECT_EQ(std::ranges::count(output, '\n'), 2);
  EXPECT_EQ(last("steps"), 120);
  EXPECT_EQ(last("episodes"), 7);
  EXPECT_GT(last("seconds"), 0);
  EXPECT_GE(last("miss"), 0);
  const double score = last("eval_return");
  const std::string log = file_bytes(folder / "log");
  EXPECT_TRUE(log.starts_with("steps,seconds,train_return,eval_return,"));
  EXPECT_EQ(std::ranges::count(log, '\n'), 3);
  EXPECT_NE(log.find("\n120,"), std::string::npos);

  ASSERT_EQ(run("line --json --episodes 7 --policy @policy"), 0) << errors;
  EXPECT_EQ(last("eval_return"), score);
  ASSERT_EQ(run("--list --json"), 0);
  EXPECT_NE(output.find(R"({"name":"line")"), std::string::npos);
}

TEST_F(Run, AResumedRunWritesTheFileOfOneThatNeverStopped) {
  const std::string start = "line --algo SAC --seed 7 --set hidden=9,5 --set discount=0.7 --save-replay --episodes 1 ";
  ASSERT_EQ(run(start + "--steps 90 --save @straight"), 0) << errors;
  ASSERT_EQ(run(start + "--steps 45 --save @cut --log @log --eval-every 45"), 0) << errors;
  // As a spreadsheet saves it.
  const std::string clean = file_bytes(folder / "log");
  std::string log = "\xEF\xBB\xBF" + clean;
  log.insert(log.find('\n'), "\r").pop_back();
  std::ofstream(folder / "log", std::ios::binary) << log << "\r\n,,,,,,,\r\n";
  ASSERT_EQ(run("--resume @cut --save @cut --steps 90 --log @log --eval-every 45"), 0) << errors;
  EXPECT_TRUE(file_bytes(folder / "cut") == file_bytes(folder / "straight"));
  EXPECT_TRUE(file_bytes(folder / "log").starts_with(clean + "90,"));

  const std::string whole_log = file_bytes(folder / "log");
  EXPECT_EQ(run("--resume @cut --log @log"), 0);
  EXPECT_TRUE(says("that far already"));
  EXPECT_EQ(file_bytes(folder / "log"), whole_log);
  EXPECT_EQ(run("--resume @cut --steps 1e2 --set learning_rate=0.001 --save @slower"), 0) << errors;
  EXPECT_EQ(ml::TensorFile::read(folder / "slower").text("gimbal.rl.learning_rate"), "0.001");
  EXPECT_EQ(run("--policy @slower"), 0) << errors;
  EXPECT_EQ(run("--resume @cut --set horizon=3"), 1);
  EXPECT_TRUE(says("its horizon is 2"));
  EXPECT_EQ(run("--resume @cut --log @straight"), 1);
  EXPECT_TRUE(says("rows cannot be added"));
}

TEST_F(Run, ALogOfTheFirstFormatGainsColumnsAndKeepsItsRows) {
  std::filesystem::copy_file(RL_FIXTURES "/log_v1.csv", folder / "log");
  ASSERT_EQ(run("line --steps 120 --episodes 1 --save @run"), 0) << errors;
  ASSERT_EQ(run("--resume @run --steps 144 --eval-every 144 --episodes 1 --log @log --json"), 0) << errors;
  for (const char* key : {"kl", "clipped_share", "steps_per_second"}) EXPECT_GE(last(key), 0) << key;
  EXPECT_NE(output.find(R"("temperature":null)"), std::string::npos);

  std::istringstream old(file_bytes(RL_FIXTURES "/log_v1.csv"));
  std::istringstream log(file_bytes(folder / "log"));
  std::string row;
  for (std::string kept; std::getline(old, kept) && std::getline(log, row);) {
    EXPECT_TRUE(row.starts_with(kept + ",")) << row;
    EXPECT_EQ(std::ranges::count(row, ','), 13) << row;
  }
  EXPECT_TRUE(std::getline(log, row) && row.starts_with("144,")) << row;
}

TEST_F(Run, DrawsACurveOfEachMeasure) {
  TaskDesc desc = line_task();
  desc.name = "<a&b>";
  const Task task(desc);
  ASSERT_EQ(run("<a&b> --eval-every 40 --episodes 1 --plot @plot"), 0) << errors;

  const std::string svg = file_bytes(folder / "plot");
  for (const char* words : {">&#60;a&#38;b&#62; with ppo", ">evaluation<", ">kl<", ">explained_variance<"})
    EXPECT_NE(svg.find(words), std::string::npos) << words;
  for (const char* words : {"temperature", "nan", "inf"}) EXPECT_EQ(svg.find(words), std::string::npos) << words;
  const std::size_t first = svg.rfind("points='");
  EXPECT_EQ(std::ranges::count(svg.substr(first, svg.find("/>", first) - first), ','), 3);
}

TEST_F(Run, KeepsTheBestPolicyAcrossAResume) {
  // So high a rate soon ruins the policy.
  const std::string flags = " --eval-every 24 --episodes 5 --json --save-best @best --save @run";
  double best = -1e9;
  for (const std::string start : {"line --steps 240", "--resume @run --steps 480 --set learning_rate=3"}) {
    ASSERT_EQ(run(start + flags), 0) << errors;
    for (; !output.empty(); output.erase(output.rfind('\n', output.size() - 2) + 1))
      best = std::max(best, last("eval_return"));
    ASSERT_EQ(run("--policy @best --episodes 5 --json"), 0) << errors;
    EXPECT_EQ(last("eval_return"), best);
  }

  ASSERT_EQ(run("line --steps 24 --save-policy @plain"), 0) << errors;
  EXPECT_EQ(run("--resume @run --steps 600 --save-best @plain"), 1);
  EXPECT_TRUE(says("--save-best did not write it"));
}

TEST_F(Run, ATaskTakesItsModelFromTheFlagOrTheCheckpoint) {
  const Task task({.name = "modelled",
                   .for_model = [](const std::string& path) { return line_task(file_bytes(path) == "discrete"); }});
  std::ofstream(folder / "model") << "discrete";
  std::ofstream(folder / "other") << "continuous";
  ASSERT_EQ(run("modelled --model @model --episodes 1 --save @run"), 0) << errors;
  EXPECT_EQ(run("--resume @run --steps 150 --episodes 1"), 0) << errors;
  EXPECT_EQ(run("--policy @run --episodes 1"), 0) << errors;

  EXPECT_EQ(run("--resume @run --model @other"), 1);
  EXPECT_TRUE(says("is for 2 observations and 3 choices"));
  for (const char* wrong :
       {"modelled", "line --model @model", "modelled --model @model --log @model", "--resume @run --plot @model"})
    EXPECT_EQ(run(wrong), 2) << wrong;

  std::filesystem::remove(folder / "model");
  EXPECT_EQ(run("--resume @run"), 1);
  EXPECT_TRUE(says("give it with --model"));
}

TEST_F(Run, CtrlCSavesACheckpointThatGoesOnToTheSameGoal) {
  {
    const Task task(eventful_task([](Outcome&) { std::raise(SIGINT); }));
    EXPECT_EQ(run("eventful --steps 0200 --eval-every 1000 --save @cut"), 1);
  }
  EXPECT_TRUE(says("after step 56. Go on with --resume " + folder / "cut" + " --save"));
  const Task task(eventful_task([](Outcome&) {}));
  ASSERT_EQ(run("--resume @cut --json"), 0) << errors;
  EXPECT_EQ(last("steps"), 200);
}

TEST_F(Run, AWriteThatFailsOnTheWayIsTriedAgain) {
  static std::string shelf;
  shelf = folder / "shelf";
  std::filesystem::create_directory(shelf);
  TaskDesc desc = eventful_task([](Outcome&) { std::filesystem::create_directory(shelf); });
  desc.make = [make = desc.make, first = std::make_shared<bool>(true)] {
    if (std::exchange(*first, false)) std::filesystem::remove(shelf);
    return make();
  };
  const Task task(desc);
  ASSERT_EQ(run("eventful --steps 80 --eval-every 40 --episodes 1 --save @shelf/run --log @shelf/log"), 0) << errors;
  EXPECT_TRUE(says("warning: cannot write"));
  EXPECT_EQ(std::ranges::count(file_bytes(shelf + "/log"), '\n'), 3);
  EXPECT_EQ(ml::TensorFile::read(shelf + "/run").integer("gimbal.rl.steps_taken"), 80);
}

TEST_F(Run, AFileThatCannotBeWrittenCostsNoOther) {
  static std::string shelf;
  shelf = folder / "shelf";
  const Task task(eventful_task([](Outcome&) { std::filesystem::remove_all(shelf); }));
  for (const std::string lost : {"save", "save-policy", "log"}) {
    std::filesystem::create_directory(shelf);
    std::string flags;
    for (const std::string flag : {"save", "save-policy", "log"})
      flags.append(" --").append(flag).append(" @").append(flag == lost ? "shelf/" : lost + "-").append(flag);
    EXPECT_EQ(run("eventful --steps 80 --eval-every 80 --episodes 1" + flags), 1);
    EXPECT_TRUE(says("shelf/" + lost));
    for (const std::string flag : {"save", "save-policy", "log"})
      EXPECT_EQ(std::filesystem::exists(folder / (lost + "-").append(flag)), flag != lost) << lost << ' ' << flag;
  }
}

TEST_F(Run, ARunThatWasKilledAfterARowLogsEachRowOnce) {
  const std::string start = "line --eval-every 30 --episodes 1 ";
  ASSERT_EQ(run(start + "--steps 30 --save @early"), 0) << errors;
  // The log has the row of step 60, and the checkpoint of that step was never written.
  ASSERT_EQ(run(start + "--steps 60 --log @log"), 0) << errors;
  ASSERT_EQ(run("--resume @early --eval-every 30 --episodes 1 --steps 90 --log @log"), 0) << errors;

  std::istringstream log(file_bytes(folder / "log"));
  std::vector<std::string> steps;
  for (std::string row; std::getline(log, row);) steps.push_back(row.substr(0, row.find(',')));
  EXPECT_EQ(steps, (std::vector<std::string>{"steps", "30", "60", "90"}));
}

TEST_F(Run, AClosedTerminalSavesToo) {
  const Task task(eventful_task([](Outcome&) { std::raise(SIGHUP); }));
  EXPECT_EQ(run("eventful --steps 200 --eval-every 1000 --save @cut"), 1);
  EXPECT_EQ(ml::TensorFile::read(folder / "cut").integer("gimbal.rl.steps_taken"), 56);
}

TEST_F(Run, AFaultyEnvironmentEndsItAndTheLastCheckpointStays) {
  const std::map<std::string, void (*)(Outcome&)> faults{
      {"the reward is NaN", [](Outcome& outcome) { outcome.reward = NAN; }},
      {"the {gears} jammed", [](Outcome&) { throw std::runtime_error("the {gears} jammed"); }}};
  for (const auto& [words, fault] : faults) {
    const Task task(eventful_task(fault));
    EXPECT_EQ(run("eventful --eval-every 20 --save @run"), 1);
    EXPECT_TRUE(says(words));
    EXPECT_EQ(ml::TensorFile::read(folder / "run").integer("gimbal.rl.steps_taken"), 40);
  }
}

TEST_F(Run, WrongUsageIsTwoAndAFailureOne) {
  for (const auto& [flags, words] :
       std::map<std::string, std::string>{{"nothing", "there is no task 'nothing'"},
                                          {"line --algo dqn", "dqn"},
                                          {"line --steps -5", "--steps"},
                                          {"line --seed -1", "--seed"},
                                          {"line --set batch", "KEY=VALUE"},
                                          {"line --set batch=1.5", "a whole number"},
                                          {"line --set batch=0", "from 1 to"},
                                          {"line --set warmup=1", "ppo has no setting"},
                                          {"line --save @a --log @./a", "of its own"},
                                          {"line --policy @a --trace @a", "of its own"},
                                          {"line --seed 19000000000000000000", "whole number"},
                                          {"line --set environments=1 --set horizon=1", "at least 2"},
                                          {"line --policy @a --save @b", "excludes"}}) {
    EXPECT_EQ(run(flags), 2) << flags;
    EXPECT_TRUE(says(words));
  }
  for (const std::string flags :
       {"--save @no/a", "--save-policy @no/a", "--log @no/a", "--resume @no/a", "--policy @no/a"}) {
    EXPECT_EQ(run("line " + flags), 1) << flags;
    EXPECT_TRUE(says("no/a"));
  }
  EXPECT_EQ(run("line --save-policy /dev/null"), 1);
  EXPECT_TRUE(says("not a plain file") && output.empty());
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace gimbal::rl

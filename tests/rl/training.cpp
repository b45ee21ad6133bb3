#include <atomic>
#include <filesystem>
#include <thread>

#include "toys.hpp"

namespace gimbal::rl {
namespace {

using ml::file_bytes;

enum class Kind : std::uint8_t { sac, ppo, discrete_ppo };
constexpr std::array kinds{Kind::sac, Kind::ppo, Kind::discrete_ppo};

Trainer trainer_for(const hal::Device& device, Kind kind, const TrainerOptions& options = {}) {
  const TaskDesc task = line_task(kind == Kind::discrete_ppo);
  return kind == Kind::sac ? Trainer(device, task, task.sac, options) : Trainer(device, task, task.ppo, options);
}

class Repeats : public test::OnDevice {
protected:
  std::string bytes_of(const Trainer& trainer) const {
    trainer.save(folder / "bytes", true);
    return file_bytes(folder / "bytes");
  }
  test::TemporaryFolder folder;
};

TEST_P(Repeats, WhateverTheThreadsTheCutsAndTheCheckpoints) {
  for (const Kind kind : kinds) {
    Trainer straight = trainer_for(device, kind, {.threads = 1});
    const std::vector<float> returns = straight.train(84);
    EXPECT_GE(returns.size(), 3);
    EXPECT_GT(straight.progress().updates, 0);

    // In the middle of a round, at its end, and once SAC's ring has wrapped.
    std::vector<float> pieced;
    Trainer cut = trainer_for(device, kind, {.threads = 3});
    for (const std::uint64_t steps : {27, 21, 15, 21}) {
      for (const float total : cut.train(steps)) pieced.push_back(total);
      cut.save(folder / "cut", true);
      cut = trainer_for(device, kind, {.threads = 2});
      const Restored restored = cut.restore(folder / "cut");
      ASSERT_FALSE(restored.episodes_differ || restored.replay_missing);
    }
    EXPECT_EQ(pieced, returns);
    EXPECT_TRUE(bytes_of(cut) == bytes_of(straight)) << static_cast<int>(kind);

    Trainer other = trainer_for(device, kind, {.seed = 2});
    EXPECT_NE(other.train(30), std::vector(returns.begin(), returns.begin() + 3));
  }
}

GIMBAL_ON_COMPUTE_BACKENDS(Repeats);

// Going straight to 0 earns 14.4 on average, and standing still 11.25.
TEST(Learning, FindsTheBestPolicyOnALine) {
  TaskDesc task = line_task();
  task.sac.capacity = 2000;
  Trainer sac(host_device(), task, task.sac);
  sac.train(1500);
  EXPECT_GT(mean_return(evaluate(task, sac.policy())), 14);

  for (const bool discrete : {false, true}) {
    // Only a policy that normalises its observations sees past this offset.
    task = line_task(discrete, 1000);
    Trainer ppo(host_device(), task,
                PpoDesc{.environments = 8,
                        .horizon = 30,
                        .hidden = {16},
                        .batch = 60,
                        .learning_rate = 3e-3F,
                        .discount = 0.8F,
                        .epochs = 4});
    ppo.train(8000);
    const test::TemporaryFolder folder;
    ppo.policy().save(folder / "policy");
    const std::vector<Episode> episodes = evaluate(task, Policy::load(folder / "policy", task.spaces));
    EXPECT_GT(mean_return(episodes), 13.8) << discrete;
    EXPECT_EQ(mean_return(episodes), mean_return(evaluate(task, ppo.policy(), {.threads = 1})));
    EXPECT_EQ(episodes.back().steps, 15);
    EXPECT_LT(episodes.back().figures.at("miss"), 0.25);
  }
}

TEST(Learning, GoesOnFromACheckpointWithoutItsReplayBuffer) {
  const test::TemporaryFolder folder;
  Trainer first = trainer_for(host_device(), Kind::sac);
  first.train(60);
  first.save(folder / "run");
  Trainer second = trainer_for(host_device(), Kind::sac);
  EXPECT_TRUE(second.restore(folder / "run").replay_missing);
  EXPECT_TRUE(std::isnan(second.progress().critic_loss));
  second.train(18);
  EXPECT_EQ(second.progress().updates, first.progress().updates);
  second.train(6);
  EXPECT_EQ(second.progress().updates, first.progress().updates + 6);
}

/// Calls `hook` after each step.
class Hooked final : public Line {
public:
  using Hook = std::function<void(int step, std::span<float> observation, Outcome&)>;
  explicit Hooked(Hook hook) : hook_(std::move(hook)) {}
  ~Hooked() override { EXPECT_EQ(std::this_thread::get_id(), home_); }

  Outcome step(std::span<const float> action, std::span<float> observation) override {
    EXPECT_EQ(std::this_thread::get_id(), home_);
    Outcome outcome = Line::step(action, observation);
    hook_(++steps_, observation, outcome);
    return outcome;
  }

private:
  Hook hook_;
  int steps_ = 0;
  std::thread::id home_ = std::this_thread::get_id();
};

TaskDesc hooked_task(const Hooked::Hook& hook) {
  TaskDesc task = line_task();
  task.make = [hook] { return std::make_unique<Hooked>(hook); };
  return task;
}

TEST(Environments, StepAtOnceOnThreadsOfTheirOwn) {
  std::atomic<int> arrived = 0;
  // Each waits in its first step until all three are there.
  const TaskDesc task = hooked_task([&](int step, std::span<float>, Outcome&) {
    if (step != 1) return;
    ++arrived;
    for (int turn = 0; arrived < 3 && turn < 60'000; ++turn) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_EQ(arrived, 3);
  });
  Trainer trainer(host_device(), task, task.ppo, {.threads = 3});
  trainer.train(4);
  EXPECT_EQ(trainer.steps(), 6);
}

TEST(Environments, StepWhileTheDeviceLearnsFromTheRoundBefore) {
  std::atomic<int> steps = 0;
  const TaskDesc task = hooked_task([&](int, std::span<float>, Outcome&) { ++steps; });
  Trainer trainer(host_device(), task, task.ppo);
  std::vector<std::pair<int, std::uint64_t>> seen;
  trainer.train(1000, [&] {
    seen.emplace_back(steps, trainer.progress().updates);
    return seen.size() < 4;
  });
  // A round is 24 steps and 4 updates. The first is learned from during the second.
  EXPECT_EQ(seen, (decltype(seen){{0, 0}, {24, 0}, {48, 4}, {72, 8}}));
  EXPECT_EQ(trainer.progress().updates, 12);
}

TEST(Environments, ThatGiveWhatIsNotFiniteStopTheRunByName) {
  const test::TemporaryFolder folder;
  for (const bool in_reward : {false, true}) {
    const TaskDesc task = hooked_task([=](int step, std::span<float> observation, Outcome& outcome) {
      outcome.terminated = false;
      if (step == 20) (in_reward ? outcome.reward : observation[1]) = in_reward ? INFINITY : NAN;
    });
    Trainer trainer(host_device(), task, task.sac);
    trainer.train(30);
    trainer.save(folder / "run");
    const std::string good = file_bytes(folder / "run");
    try {
      trainer.train(100);
      ADD_FAILURE();
    } catch (const Error& error) {
      const std::string text = error.what();
      EXPECT_EQ(error.code(), ErrorCode::not_finite);
      EXPECT_TRUE(text.starts_with("task 'line', environment 0, step 5 of the episode")) << text;
      EXPECT_NE(text.find("at step 58 of training"), std::string::npos) << text;
      EXPECT_NE(text.find(in_reward ? "the reward is infinite" : "observation 1 is NaN"), std::string::npos) << text;
    }
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "stopped at an error", [&] { trainer.save(folder / "run"); }));
    EXPECT_TRUE(file_bytes(folder / "run") == good);
  }
}

TEST(Environments, ThrowToTheCaller) {
  struct Jammed {};
  TaskDesc task = hooked_task([](int step, std::span<float>, Outcome&) {
    if (step == 12) throw Jammed();
  });
  Trainer trainer(host_device(), task, task.ppo);
  EXPECT_THROW(trainer.train(100), Jammed);
  EXPECT_THROW(evaluate(task, trainer.policy()), Jammed);
  task.make = [made = std::make_shared<int>()]() -> std::unique_ptr<Environment> {
    if (++*made == 2) throw Jammed();
    return std::make_unique<Line>();
  };
  EXPECT_THROW(Trainer(host_device(), task, task.ppo), Jammed);
}

TEST(Environments, ThatDoNotRepeatStillResume) {
  const test::TemporaryFolder folder;
  Trainer first = trainer_for(host_device(), Kind::ppo);
  first.train(30);
  first.save(folder / "run");
  const TaskDesc task =
      hooked_task([](int step, std::span<float>, Outcome& outcome) { outcome.terminated = step == 1; });
  Trainer second(host_device(), task, task.ppo);
  EXPECT_TRUE(second.restore(folder / "run").episodes_differ);
  second.train(30);
  EXPECT_EQ(second.steps(), 60);
}

TEST(Refusals, NameWhatIsWrongWithATaskOrItsSettings) {
  const auto refused = [](const std::string& words, const std::function<void(TaskDesc&)>& spoil) {
    TaskDesc task = line_task();
    spoil(task);
    return fails_with(ErrorCode::invalid_argument, words, [&] { Trainer(host_device(), task, task.sac); });
  };
  EXPECT_TRUE(refused("makes its environment", [](TaskDesc& task) { task.make = nullptr; }));
  EXPECT_TRUE(refused("null environment", [](TaskDesc& task) { task.make = [] { return nullptr; }; }));
  EXPECT_TRUE(refused("observations, not 0", [](TaskDesc& task) { task.spaces.observations = 0; }));
  EXPECT_TRUE(refused("either continuous", [](TaskDesc& task) { task.spaces.choices = 2; }));
  EXPECT_TRUE(refused("not 1 to inf", [](TaskDesc& task) { task.spaces.actions[0].high = INFINITY; }));
  EXPECT_TRUE(refused("use PPO", [](TaskDesc& task) { task.spaces = {.observations = 2, .choices = 3}; }));
  EXPECT_TRUE(refused("'discount' must be", [](TaskDesc& task) { task.sac.discount = NAN; }));
  EXPECT_TRUE(refused("'hidden' needs", [](TaskDesc& task) { task.sac.hidden = {}; }));
  EXPECT_TRUE(refused("'environments' must be", [](TaskDesc& task) { task.sac.environments = 0; }));

  TaskDesc task = line_task();
  task.sac.learning_rate = 1e30F;
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "lower the learning rate",
                         [&] { Trainer(host_device(), task, task.sac).train(300); }));
}

TEST(Refusals, CoverPoliciesAndCheckpointsOfAnotherShape) {
  const test::TemporaryFolder folder;
  const Trainer trainer = trainer_for(host_device(), Kind::sac);
  trainer.save(folder / "run");
  trainer.policy().save(folder / "policy");
  ml::Model::random(ml::mlp(2, {4}, 2), 1).save(folder / "model");
  const auto refused = [&](const std::string& words, const std::string& file, const Spaces& spaces) {
    return fails_with(ErrorCode::bad_file, words, [&] { Policy::load(folder / file, spaces); });
  };
  EXPECT_TRUE(refused("is for 2 observations and 1 continuous actions, but the task has 3", "run", {3, {{1, 3}}}));
  EXPECT_TRUE(refused("and 2 continuous actions", "policy", {2, {{1, 3}, {1, 3}}}));
  EXPECT_TRUE(refused("and 1 choices", "policy", {2, {}, 1}));
  EXPECT_TRUE(refused("has it from -1 to 1", "policy", {2, {{}}}));
  EXPECT_TRUE(refused("holds no policy", "model", {2, {{1, 3}}}));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, "3 choices", [&] { evaluate(line_task(true), trainer.policy()); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "takes 2", [&] { trainer.policy()(std::vector<float>(3)); }));
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "observation 1", [&] { trainer.policy()(std::array{0.F, NAN}); }));

  Trainer ppo = trainer_for(host_device(), Kind::ppo);
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, "its algo is sac", [&] { ppo.restore(folder / "run"); }));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, "no checkpoint", [&] { ppo.restore(folder / "policy"); }));
}

TEST(Refusals, CoverEveryDamagedTensorAndKeyOfACheckpoint) {
  const test::TemporaryFolder folder;
  for (const Kind kind : kinds) {
    Trainer trainer = trainer_for(host_device(), kind);
    trainer.train(57);
    trainer.save(folder / "run", true);
    const ml::TensorFile whole = ml::TensorFile::read(folder / "run");
    const auto refused = [&](const ml::TensorFile& file) {
      file.write(folder / "damaged");
      return fails_with(ErrorCode::bad_file, "damaged",
                        [&] { trainer_for(host_device(), kind).restore(folder / "damaged"); });
    };
    for (const auto& [name, tensor] : whole.tensors) {
      // The acting policy has copies of these, and the latest takes them from the task and the variance.
      if (name == "action.ranges" || name == "observation.scale") continue;
      ml::TensorFile file = whole;
      file.tensors[name].shape.push_back(1);
      EXPECT_TRUE(refused(file)) << name;
    }
    for (const std::string key :
         {"task", "algo", "seed", "environments", "horizon", "hidden", "steps_taken", "updates"}) {
      ml::TensorFile file = whole;
      file.metadata.at("gimbal.rl." + key) = "x";
      EXPECT_TRUE(refused(file)) << key;
    }
  }
}

// Written for these tasks after 57 steps with seed 1, SAC with its replay buffer. Never regenerate them.
TEST(Files, OfFormatVersion1StillOpen) {
  const test::TemporaryFolder folder;
  const std::array<std::string, 3> names{"sac", "ppo", "discrete"};
  for (const Kind kind : kinds) {
    const std::string stem = RL_FIXTURES "/" + names.at(static_cast<std::size_t>(kind));
    Trainer trainer = trainer_for(host_device(), kind);
    EXPECT_FALSE(trainer.restore(stem + "_checkpoint_v1.safetensors").replay_missing);
    trainer.save(folder / "again", true);

    // Saved again, it differs only by the settings that SAC has and the file lacks, which are off.
    ml::TensorFile expected = ml::TensorFile::read(stem + "_checkpoint_v1.safetensors");
    if (kind == Kind::sac) {
      expected.metadata.insert(
          {{"gimbal.rl.decay_steps", "0"}, {"gimbal.rl.recency", "0"}, {"gimbal.rl.fixed_temperature", "false"}});
    }
    const ml::TensorFile again = ml::TensorFile::read(folder / "again");
    EXPECT_EQ(again.metadata, expected.metadata);
    EXPECT_EQ(again.tensors.size(), expected.tensors.size());
    for (const auto& [name, tensor] : expected.tensors)
      EXPECT_EQ(again.tensor(name, tensor.shape).values, tensor.values) << name;

    const TaskDesc task = line_task(kind == Kind::discrete_ppo);
    EXPECT_EQ(mean_return(evaluate(task, Policy::load(stem + "_policy_v1.safetensors", task.spaces))),
              mean_return(evaluate(task, trainer.policy())));
    trainer.train(63);
    EXPECT_EQ(trainer.steps(), 120);
  }
}

TEST(SacTemperature, StaysIfItIsFixed) {
  TaskDesc task = line_task();
  for (const bool fixed : {false, true}) {
    task.sac.fixed_temperature = fixed;
    Trainer trainer(host_device(), task, task.sac);
    trainer.train(60);
    EXPECT_EQ(std::abs(trainer.progress().temperature - 0.1) < 1e-6, fixed);
  }
}

}  // namespace
}  // namespace gimbal::rl

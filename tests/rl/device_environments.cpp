// Environments that are kernels.
#include "lines.kernel.hpp"
#include "toys.hpp"

namespace gimbal::rl {
namespace {

struct LineOptions {
  bool discrete = false;
  float spread = 1;  ///< 0 starts every episode at 0.75.
  float2 fault{};
};

class Lines final : public DeviceEnvironment {
public:
  Lines(const hal::Device& device, std::uint32_t copies, const LineOptions& options)
      : state_(device, copies), options_(options) {}

  void reset(hal::Commands& commands, const DeviceViews& views) const override {
    commands.dispatch(kernels::reset_lines, state_.size(), state_, views.observations, views.starts, options_.spread);
  }
  void step(hal::Commands& commands, const DeviceViews& views) const override {
    commands.dispatch(kernels::step_lines, state_.size(), state_, views.observations, views.outcomes, views.figures,
                      views.actions, options_.discrete ? 1.F : 2.F, options_.fault, NAN);
  }
  hal::ByteView state() const override { return state_.view(); }
  std::vector<std::string> figure_names() const override { return {"miss"}; }

private:
  compute::Array<float2> state_;
  LineOptions options_;
};

TaskDesc device_line(const LineOptions& options = {}) {
  TaskDesc task = line_task(options.discrete);
  task.make = nullptr;
  task.make_on_device = [=](const hal::Device& device, std::uint32_t copies) {
    return std::make_unique<Lines>(device, copies, options);
  };
  return task;
}

using DeviceTask = test::OnDevice;

// The host's Line is the judge. Standing still scores 11.25, and the best policy 14.5.
TEST_P(DeviceTask, IsLearnedByBothAlgorithms) {
  const auto score = [&](bool discrete, const auto& desc, std::uint64_t steps) {
    Trainer trainer(device, device_line({.discrete = discrete}), desc);
    trainer.train(steps);
    return mean_return(evaluate(line_task(discrete), trainer.policy()));
  };
  const PpoDesc ppo{.environments = 64,
                    .horizon = 4,
                    .hidden = {16},
                    .batch = 128,
                    .learning_rate = 0.02F,
                    .discount = 0.8F,
                    .epochs = 2};
  EXPECT_GT(score(false, ppo, 3072), 13.8);
  EXPECT_GT(score(true, ppo, 3072), 13.5);

  const SacDesc sac{.environments = 16,
                    .horizon = 2,
                    .hidden = {16},
                    .batch = 32,
                    .learning_rate = 0.02F,
                    .discount = 0.5F,
                    .target_rate = 0.1F,
                    .updates_per_step = 0.25F,
                    .warmup = 128,
                    .capacity = 500,
                    .temperature = 0.05F};
  EXPECT_GT(score(false, sac, 704), 13.5);
}

TEST_P(DeviceTask, IsEvaluatedAsTheHostWouldPlayIt) {
  for (const bool discrete : {false, true}) {
    const TaskDesc task = device_line({.discrete = discrete, .spread = 0});
    Trainer trainer(device, task, task.ppo);
    trainer.train(24);
    Policy policy = trainer.policy();

    Episode wanted;
    float place = 0.75F;
    for (; wanted.steps < task.episode_steps && std::abs(place) <= 1.2F; ++wanted.steps) {
      place += 0.2F * (policy(std::array{place, 0.5F})[0] - (discrete ? 1.F : 2.F));
      wanted.total_reward += 1 - std::abs(place) / 2;
    }

    const std::vector<Episode> episodes = evaluate(device, task, policy, {.episodes = 3});
    ASSERT_EQ(episodes.size(), 3);
    EXPECT_EQ(episodes.back().steps, wanted.steps);
    EXPECT_NEAR(episodes.back().total_reward, wanted.total_reward, 1e-3);
    EXPECT_NEAR(episodes.back().figures.at("miss"), std::abs(place), 1e-3);
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "runs on a device", [&] { evaluate(task, policy); }));
  }
}

TEST_P(DeviceTask, GivesTheSameBitsHoweverItIsCutAndResumed) {
  const test::TemporaryFolder folder;
  const TaskDesc task = device_line();
  const auto check = [&](const auto& desc) {
    Trainer straight(device, task, desc);
    const std::vector<float> returns = straight.train(60);
    straight.save(folder / "straight", true);

    Trainer first(device, task, desc);
    std::vector<float> joined = first.train(3);
    std::ranges::copy(first.train(30), std::back_inserter(joined));
    first.save(folder / "cut", true);
    Trainer second(device, task, desc);
    second.restore(folder / "cut");
    std::ranges::copy(second.train(27), std::back_inserter(joined));
    second.save(folder / "resumed", true);

    EXPECT_GE(returns.size(), 3);
    EXPECT_EQ(joined, returns);
    EXPECT_TRUE(ml::file_bytes(folder / "resumed") == ml::file_bytes(folder / "straight"));
  };
  check(task.ppo);
  SacDesc sac = task.sac;
  sac.updates_per_step = 0.2F;
  check(sac);
}

TEST_P(DeviceTask, SaysWhereAValueWasNotFinite) {
  for (const auto& [kind, words] : {std::pair{0.F, "the reward is NaN"}, {1.F, "observation 1 is NaN"}}) {
    const TaskDesc task = device_line({.fault = {2, kind}});
    Trainer trainer(device, task, task.ppo);
    EXPECT_TRUE(fails_with(ErrorCode::not_finite,
                           std::string("environment 2, step 2 of its episode, at step 6 of training: ") + words,
                           [&] { trainer.train(100); }));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "stopped at an error", [&] { trainer.save("nowhere"); }));
  }
}

GIMBAL_ON_COMPUTE_BACKENDS(DeviceTask);

TEST(DeviceCheckpoint, OfTheFirstFormatGoesOn) {
  const TaskDesc task = device_line();
  Trainer trainer(host_device(), task, task.ppo);
  trainer.restore(RL_FIXTURES "/device_checkpoint_v1.safetensors");
  EXPECT_EQ(trainer.steps(), 33);
  EXPECT_GE(trainer.train(45).size(), 3);
}

}  // namespace
}  // namespace gimbal::rl

// The tasks of demos/tasks/, and the demos that play them.
#include <fstream>

#include "pilot.hpp"
#include "program.hpp"
#include "tasks/cartpole.hpp"
#include "tasks/pendulum.hpp"
#include "tasks/walker.hpp"
#include "toys.hpp"

namespace gimbal::demos {
namespace {

using rl::host_device;

rl::Policy shipped(const rl::Task& task, std::span<const unsigned char> bytes) {
  return rl::Policy::from(ml::TensorFile::decode(std::as_bytes(bytes), task.name), task.spaces);
}

auto count_with(const std::vector<rl::Episode>& episodes, const std::string& figure) {
  return std::ranges::count_if(episodes, [&](const rl::Episode& episode) { return episode.figures.at(figure) == 1; });
}

TEST(PendulumTask, FollowsGymnasium) {
  std::ifstream file(RL_FIXTURES "/pendulum.txt");
  int trajectories = 0;
  for (Pendulum pendulum; file >> pendulum.angle >> pendulum.speed; ++trajectories) {
    for (int step = 0; step < 50; ++step) {
      std::array<float, 5> line{};
      for (float& value : line) ASSERT_TRUE(file >> value);
      std::array<float, 3> observation{};
      const rl::Outcome outcome = pendulum.step(std::span(line).first(1), observation);
      for (std::size_t i = 0; i < 3; ++i) ASSERT_NEAR(observation[i], line[1 + i], 1e-4) << step;
      ASSERT_NEAR(outcome.reward, line[4], 1e-4) << step;
    }
  }
  EXPECT_EQ(trajectories, 3);
}

using PendulumKernels = test::OnDevice;

TEST_P(PendulumKernels, FollowGymnasium) {
  const auto pendulum = device_pendulum_task.make_on_device(device, 1);
  const compute::Array<float> action(device, 1), observation(device, 3);
  const compute::Array<float2> outcome(device, 1);
  hal::Commands step = device.record();
  pendulum->step(step, {.actions = action, .observations = observation, .outcomes = outcome});

  std::ifstream file(RL_FIXTURES "/pendulum.txt");
  std::array<float, 2> start{};
  ASSERT_TRUE(file >> start[0] >> start[1]);
  device.write(hal::View<float>{pendulum->state()}, start);
  for (int count = 0; count < 20; ++count) {
    std::array<float, 5> line{};
    for (float& value : line) ASSERT_TRUE(file >> value);
    action.write(std::array{std::clamp(line[0], -2.F, 2.F)});
    device.submit(step);
    for (std::size_t i = 0; i < 3; ++i) ASSERT_NEAR(observation.read()[i], line[1 + i], 2e-3) << count;
    ASSERT_NEAR(outcome.read()[0].x, line[4], 5e-3) << count;
  }
}

GIMBAL_ON_COMPUTE_BACKENDS(PendulumKernels);

// With its rotors at the speed that carries it, a level quadrotor hangs still. With them off it falls as under a linear
// drag, by g (t - (1 - exp(-k t)) / k) / k.
TEST(QuadrotorTask, HoversAndFallsAsItsConstantsSay) {
  const hal::Device device = host_device();
  const std::vector<const rl::Task*> all = rl::tasks();
  const rl::TaskDesc& task = **std::ranges::find(all, "quadrotor", &rl::Task::name);
  const auto drones = task.make_on_device(device, 2);
  const float hover = std::sqrt(0.75F * 9.81F / 24);
  const compute::Array<float> actions(device, std::vector{hover, hover, hover, hover, 0.F, 0.F, 0.F, 0.F});
  const compute::Array<float> observations(device, 44), figures(device, 4);
  const compute::Array<float2> outcomes(device, 2);

  // Each is a position, a rotation, a velocity, a spin, the rotors and the counts.
  const hal::View<float4> state{drones->state()};
  std::vector<float4> start(12);
  start[0] = start[6] = {-5, 12, 0, 0};
  start[1] = start[7] = {0, 0, 0, 1};
  start[4] = {hover, hover, hover, hover};
  device.write(state, start);

  hal::Commands step = device.record();
  drones->step(step, {.actions = actions, .observations = observations, .outcomes = outcomes, .figures = figures});
  for (int count = 0; count < 50; ++count) device.submit(step);
  EXPECT_NEAR(device.read(state)[0].y, 12, 1e-3);
  EXPECT_NEAR(device.read(state)[6].y, 12 - 9.81 * (1 - (1 - std::exp(-0.3)) / 0.3) / 0.3, 0.06);
}

// SAC is there after a third of its steps.
TEST(PendulumTask, IsLearnedBySac) {
  rl::Trainer trainer(host_device(), pendulum_task, pendulum_task.sac);
  trainer.train(7000);
  EXPECT_GT(rl::mean_return(rl::evaluate(pendulum_task, trainer.policy())), -200);
}

TEST(PendulumTask, IsLearnedByPpo) {
  rl::Trainer trainer(host_device(), pendulum_task, pendulum_task.ppo);
  trainer.train(200'000);
  EXPECT_GT(rl::mean_return(rl::evaluate(pendulum_task, trainer.policy())), -200);
}

TEST(ShippedPolicies, BalanceThePoleAndWalk) {
  EXPECT_GE(
      count_with(rl::evaluate(cartpole_task, shipped(cartpole_task, cartpole_policy()), {.episodes = 10}), "balanced"),
      9);
  EXPECT_GE(count_with(rl::evaluate(walker_task, shipped(walker_task, walker_policy()), {.episodes = 10}), "success"),
            9);
}

TEST(WalkerGait, LiftsEachFootInTurnAndKeepsTwoOnTheGround) {
  rl::Policy policy = shipped(walker_task, walker_policy());
  Walker robot;
  rl::Noise noise(1);
  robot.place(noise);
  std::vector<float> observation(walker_task.spaces.observations);
  std::array<int, Walker::legs> lifts{};
  std::array<bool, Walker::legs> lifted{};
  for (int step = 0; step < 360; ++step) {
    robot.observe(observation);
    robot.act(policy(observation));
    robot.advance();
    for (int leg = 0; leg < Walker::legs; ++leg) {
      const bool was = std::exchange(lifted[leg], robot.sole(leg).y > 0.03F);
      lifts[leg] += step >= 100 && lifted[leg] && !was ? 1 : 0;
    }
    if (step < 100) continue;
    ASSERT_LE(std::ranges::count(lifted, true), 2) << step;
    ASSERT_NEAR(robot.torso().position.y, 0.31, 0.04) << step;
  }
  for (const int count : lifts) EXPECT_NEAR(count, 10, 1);
}

TEST(BulletTasks, RepeatAcrossThreadsAndCheckpoints) {
  const test::TemporaryFolder folder;
  const rl::PpoDesc desc{.environments = 4, .horizon = 40, .hidden = {8}, .batch = 80, .epochs = 1};
  for (const rl::Task* task : {&cartpole_task, &walker_task}) {
    rl::Trainer straight(host_device(), *task, desc, {.threads = 1});
    straight.train(500);
    straight.save(folder / "half");
    straight.train(500);
    straight.save(folder / "straight");
    rl::Trainer resumed(host_device(), *task, desc, {.threads = 4});
    EXPECT_FALSE(resumed.restore(folder / "half").episodes_differ);
    resumed.train(500);
    resumed.save(folder / "resumed");
    EXPECT_TRUE(ml::file_bytes(folder / "resumed") == ml::file_bytes(folder / "straight")) << task->name;
  }
}

TEST(RobotDemos, TrainLiveAndRefuseAnotherTasksPolicy) {
  if (const std::string why = test::why_unavailable("opengl"); !why.empty()) GTEST_SKIP() << why;
  const auto demo = [](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--headless", "--json", "--size", "64x36", "--compute", "cpu"});
    return test::run_sandbox(arguments);
  };
  const test::Outcome trained = demo({"cartpole", "--set", "train=on", "--set", "pace=100", "--frames", "15"});
  ASSERT_EQ(trained.status, 0) << trained.err;
  EXPECT_GT(std::stod(trained.json().at("training_steps")), 16'000);
  EXPECT_GT(std::stod(trained.json().at("return")), 0);

  const test::TemporaryFolder folder;
  shipped(cartpole_task, cartpole_policy()).save(folder / "policy");
  EXPECT_EQ(demo({"cartpole", "--model", folder / "policy", "--frames", "2"}).status, 0);
  const test::Outcome refused = demo({"walker", "--model", folder / "policy", "--frames", "2"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_NE(refused.err.find("is for 5 observations"), std::string::npos) << refused.err;
}

}  // namespace
}  // namespace gimbal::demos

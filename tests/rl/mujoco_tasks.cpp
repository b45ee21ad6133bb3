// The tasks on MuJoCo models, and the demo that shows them.
#include <fstream>

#include "program.hpp"
#include "tasks/locomotion.hpp"
#include "toys.hpp"

namespace gimbal::demos {
namespace {

const std::map<std::string, std::string> model_files{{"hopper", "hopper.xml"},
                                                     {"half-cheetah", "half_cheetah.xml"},
                                                     {"walker2d", "walker2d_v5.xml"},
                                                     {"ant", "ant.xml"}};

rl::TaskDesc task_for(const std::string& name, const std::string& path) {
  const std::vector<const rl::Task*> all = rl::tasks();
  return (*std::ranges::find(all, name, &rl::Task::name))->for_model(path);
}

/// A box that a motor pushes along a rail.
std::string write_cart(const test::TemporaryFolder& folder, const std::string& joint, const std::string& motor) {
  std::ofstream(folder / "cart.xml") << "<mujoco><worldbody><body pos='0 0 1'><joint name='rail' damping='1' " << joint
                                     << "/><geom type='box' size='.1 .1 .1' mass='1'/></body></worldbody><actuator>"
                                     << motor << "</actuator></mujoco>";
  return folder / "cart.xml";
}

TEST(MujocoRobotTasks, FollowGymnasium) {
  GIMBAL_NEED_DATA(robots, "robots");
  std::ifstream file(RL_FIXTURES "/locomotion.txt");
  int episodes = 0, endings = 0;
  std::string task;
  for (int steps = 0; file >> task >> steps; ++episodes) {
    const link::MujocoRobot robot = link::load_mujoco(robots + "/" + model_files.at(task));
    const auto world = make_locomotion(task, robot, "");
    std::vector<float> observation(world->spaces().observations), action(world->spaces().actions.size());
    world->reset(0, observation);
    for (int i = 0; i < robot.model->nq; ++i) file >> world->data().qpos[i];
    for (int i = 0; i < robot.model->nv; ++i) file >> world->data().qvel[i];
    world->start_here(observation);

    for (int step = 0; step < steps; ++step) {
      SCOPED_TRACE(task + ", step " + std::to_string(step));
      const auto next = [&] { return *std::istream_iterator<double>(file); };
      for (float& control : action) control = static_cast<float>(next());
      const rl::Outcome outcome = world->step(action, observation);
      ASSERT_NEAR(outcome.reward, next(), 1e-5);
      ASSERT_EQ(outcome.terminated, next() != 0);
      for (const float value : observation) ASSERT_NEAR(value, next(), 1e-5);
      endings += outcome.terminated ? 1 : 0;
    }
  }
  EXPECT_EQ(episodes, 8);
  EXPECT_GE(endings, 4);
}

TEST(MujocoRobotTasks, RefuseAModelThatDoesNotFit) {
  GIMBAL_NEED_DATA(robots, "robots");
  for (const auto& [task, file, words] :
       {std::array{"hopper", "walker2d_v5.xml", "3 joints and 3 actuators, but has 6 and 6"},
        {"hopper", "ant.xml", "must start with slides"},
        {"walker2d", "half_cheetah.xml", "its height, starts at 0"},
        {"ant", "humanoid.xml", "humanoid.xml' does not fit the task 'ant'"}}) {
    const std::string name = task, path = robots + "/" + file;
    EXPECT_TRUE(test::fails_with(ErrorCode::bad_file, words, [&] { task_for(name, path); }));
  }
  for (const char* file : {"hopper.xml", "half_cheetah.xml", "walker2d_v5.xml", "ant.xml", "humanoid.xml"})
    EXPECT_GT(task_for("run", robots + "/" + file).spaces.observations, 10) << file;
}

TEST(RunTask, NeedsARobotThatCanTravelAndIsDriven) {
  const test::TemporaryFolder folder;
  EXPECT_TRUE(test::fails_with(ErrorCode::bad_file, "no actuators",
                               [&] { task_for("run", write_cart(folder, "type='slide' axis='1 0 0'", "")); }));
  EXPECT_TRUE(test::fails_with(ErrorCode::bad_file, "cannot move along x",
                               [&] { task_for("run", write_cart(folder, "", "<motor joint='rail'/>")); }));
}

// At full force the cart nears 2 m/s with a time constant of 1 s, and so covers 2 (5 - 1) m in 5 s.
TEST(RunTask, TeachesACartToDriveAndTheDemoPlaysIt) {
  const test::TemporaryFolder folder;
  const std::string model =
      write_cart(folder, "type='slide' axis='1 0 0'", "<motor joint='rail' gear='2' ctrlrange='-1 1'/>");
  rl::TaskDesc task = task_for("run", model);
  task.episode_steps = 192;
  rl::Trainer trainer(
      rl::host_device(), task,
      rl::PpoDesc{.environments = 4, .horizon = 128, .hidden = {8}, .batch = 128, .learning_rate = 0.01F});
  trainer.train(12'000);
  EXPECT_NEAR(rl::evaluate(task, trainer.policy(), {.episodes = 1})[0].figures.at("distance"), 8, 0.8);

  GIMBAL_NEED_BACKEND("opengl");
  trainer.policy().save(folder / "policy");
  const test::Outcome played = test::run_sandbox({"robot", "--model", model, "--policy", folder / "policy",
                                                  "--headless", "--json", "--size", "64x36", "--frames", "60"});
  ASSERT_EQ(played.status, 0) << played.err;
  EXPECT_GT(std::stod(played.json().at("distance")), 0.5);
  EXPECT_EQ(played.json().at("joints"), "1");
  EXPECT_EQ(played.json().at("actuators"), "1");
}

TEST(RunTask, ASimulationThatBlowsUpNamesTheStepAndTheJoint) {
  const test::TemporaryFolder folder;
  const rl::TaskDesc task =
      task_for("run", write_cart(folder, "type='slide' axis='1 0 0'", "<motor joint='rail' gear='1e15'/>"));
  rl::Trainer trainer(rl::host_device(), task, task.ppo);
  EXPECT_TRUE(test::fails_with(
      ErrorCode::not_finite,
      "at step 1 of training: MuJoCo's simulation blew up at 0.000 s: the acceleration of joint 'rail'",
      [&] { trainer.train(100); }));
}

TEST(RobotDemo, HasASliderForEachActuator) {
  GIMBAL_NEED_BACKEND("opengl");
  const auto hash_with = [](const std::string& setting) {
    const test::Outcome ran =
        test::run_sandbox({"robot", "--set", setting, "--headless", "--json", "--size", "64x36", "--frames", "3"});
    return ran.status == 0 ? ran.json().at("state_hash") : ran.err;
  };
  EXPECT_NE(hash_with("waist=1"), hash_with("waist=0"));
  EXPECT_NE(hash_with("knee=1").find("elbow (from -2.4 to 2.4)"), std::string::npos);
}

}  // namespace
}  // namespace gimbal::demos

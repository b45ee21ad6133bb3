#include "pilot.hpp"

#include <gimbal/ml/rl.hpp>
#include <gimbal/support/files.hpp>

#include <numeric>
#include <thread>

namespace gimbal::demos {
namespace {

struct Cockpit {
  rl::Policy policy;
  std::vector<float> observation;
  rl::Noise noise{1};
  std::uint32_t steps = 0;  ///< Since the robot was last placed.
  std::uint32_t steps_down = 0;
  float pace = 1;  ///< Steps of each training environment for each of the robot's on the stage.
};

rl::Policy chosen_policy(const sandbox::Stage& stage, const rl::Task& task, std::span<const unsigned char> shipped) {
  const std::string& path = stage.policy_path().empty() ? stage.model_path() : stage.policy_path();
  if (!path.empty()) return rl::Policy::load(path, task.spaces);
  return rl::Policy::from(ml::TensorFile::decode(std::as_bytes(shipped), "the shipped policy"), task.spaces);
}

void train_live(sandbox::Stage& stage, Cockpit& cockpit, const rl::Task& task) {
  auto& trainer = stage.keep<rl::Trainer>(stage.compute_device(), task, task.ppo);
  stage.on_step([&stage, &cockpit, &trainer, &task, recent = std::vector<float>()](float) mutable {
    const auto steps = static_cast<std::uint64_t>(std::lround(cockpit.pace)) * task.ppo.environments;
    for (const float total : trainer.train(steps)) recent.push_back(total);
    cockpit.policy = trainer.policy();
    stage.report("training_steps", static_cast<double>(trainer.steps()));
    if (recent.size() < 16) return;
    stage.plot("return", std::accumulate(recent.begin(), recent.end(), 0.0) / static_cast<double>(recent.size()));
    recent.clear();
  });

  stage.button("Save the policy", [&stage, &cockpit, &task] {
    const std::string path = detail::unused_file_name(task.name, "safetensors");
    cockpit.policy.save(path);
    stage.warn("Saved " + path);
  });
}

}  // namespace

link::Mirror& pilot(sandbox::Stage& stage, Robot& robot, const rl::Task& task, std::span<const unsigned char> shipped) {
  auto& cockpit =
      stage.keep<Cockpit>(Cockpit{chosen_policy(stage, task, shipped), std::vector<float>(task.spaces.observations)});
  robot.place(cockpit.noise);
  auto& mirror = stage.link(link::bullet(robot, {.substeps = robot.substeps}));
  stage.step_seconds = Robot::control_seconds;

  const bool training = stage.toggle("train");
  if (training) {
    const unsigned in_real_time = 64 * std::thread::hardware_concurrency() / task.ppo.environments;
    cockpit.pace = static_cast<float>(std::clamp(in_real_time, 1U, 200U));
    stage.tune("pace", cockpit.pace, 1, 200);
    if (!(stage.model_path() + stage.policy_path()).empty())
      stage.warn("Live training starts from nothing, and not from the given policy.");
    stage.on_devices([&] { train_live(stage, cockpit, task); });
  }

  stage.on_step([=, &robot, &cockpit, &mirror, &task](float) {
    constexpr std::uint32_t steps_to_lie = 60;
    constexpr float farthest = 500;  // Past this, floats blur its steps.
    cockpit.steps_down = robot.fallen() ? cockpit.steps_down + 1 : 0;
    const bool over = cockpit.steps_down > steps_to_lie || (training && ++cockpit.steps > task.episode_steps) ||
                      !(robot.body.getBasePos().length() < farthest);
    if (over && !mirror.link().grabbed_point()) {
      robot.place(cockpit.noise);
      cockpit.steps = 0;
    }
    robot.observe(cockpit.observation);
    robot.act(cockpit.policy(cockpit.observation));
  });

  stage.hint(training ? "It plays the newest policy, while other copies practise."
                      : "Drag it with the mouse to shove it.");
  return mirror;
}

}  // namespace gimbal::demos

#include "locomotion.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::demos {

Locomotion::Locomotion(const link::MujocoRobot& robot, const Rules& rules)
    : model_(*robot.model), shared_model_(robot.model), data_(robot.make_data()), rules_(rules) {}

rl::Range Locomotion::range_of(int control) const {
  if (!model_.actuator_ctrllimited[control]) return {};
  const mjtNum* ends = model_.actuator_ctrlrange + std::ptrdiff_t{2} * control;
  return {static_cast<float>(ends[0]), static_cast<float>(ends[1])};
}

rl::Spaces Locomotion::spaces() const {
  std::vector<mjtNum> seen;
  observe(seen);
  rl::Spaces spaces{.observations = static_cast<std::uint32_t>(seen.size())};
  for (int control = 0; control < model_.nu; ++control) spaces.actions.push_back(range_of(control));
  return spaces;
}

void Locomotion::reset(std::uint64_t seed, std::span<float> observation) {
  mj_resetDataKeyframe(&model_, data_.get(), rules_.from_keyframe ? 0 : -1);

  rl::Noise noise(seed);
  for (int i = 0; i < model_.nq; ++i) data_->qpos[i] += rules_.start_noise * noise.uniform(-1, 1);
  for (int i = 0; i < model_.nv; ++i)
    data_->qvel[i] += rules_.start_noise * (rules_.normal_speeds ? noise.normal() : noise.uniform(-1, 1));
  start_here(observation);
}

void Locomotion::start_here(std::span<float> observation) {
  mj_forward(&model_, data_.get());
  start_ = place();
  show(observation);
}

double Locomotion::cost(std::span<const float> action) const {
  float squares = 0;
  for (const float control : action) squares += control * control;
  return rules_.action_cost * squares;
}

rl::Outcome Locomotion::step(std::span<const float> action, std::span<float> observation) {
  const double before = place();
  std::ranges::copy(action, data_->ctrl);
  link::step_mujoco(&model_, data_.get(), rules_.substeps);
  mj_rnePostConstraint(&model_, data_.get());
  show(observation);

  const bool healthy = is_healthy();
  const double reward = (place() - before) / step_seconds() + (healthy ? rules_.alive_reward : 0) - cost(action);
  return {.reward = static_cast<float>(reward), .terminated = !healthy};
}

void Locomotion::show(std::span<float> observation) {
  seen_.clear();
  observe(seen_);
  std::ranges::transform(seen_, observation.begin(), [](mjtNum value) { return static_cast<float>(value); });
}

std::unique_ptr<Locomotion> make_locomotion(const std::string& task, const link::MujocoRobot& robot,
                                            const std::string& path) {
  try {
    if (robot.model->nu == 0) throw Error(ErrorCode::bad_file, "it has no actuators");
    if (auto made = task == "run" ? make_runner(robot) : make_gymnasium_task(task, robot)) return made;
    throw Error(ErrorCode::invalid_argument, "that is no task for a MuJoCo model");
  } catch (const Error& error) {
    fail(error.code(), "the robot '{}' does not fit the task '{:.100}': {}", path, task, error.what());
  }
}

namespace {

rl::TaskDesc on_any_model(const rl::TaskDesc& base) {
  rl::TaskDesc listed = base;
  listed.for_model = [base](const std::string& path) {
    const link::MujocoRobot robot = link::load_mujoco(path, {.base = link::UrdfOptions::Base::free, .visuals = false});
    rl::TaskDesc task = base;
    task.make = [=, name = base.name] { return make_locomotion(name, robot, path); };
    task.spaces = make_locomotion(base.name, robot, path)->spaces();
    return task;
  };
  return listed;
}

rl::TaskDesc of_gymnasium(std::string name, std::string summary) {
  return on_any_model({.name = std::move(name),
                       .summary = std::move(summary),
                       .algorithm = rl::Algorithm::sac,
                       .sac = {.steps = 1'000'000,
                               .horizon = 8,
                               .learning_rate = 1e-3F,
                               .warmup = 10'000,
                               .temperature = 0.2F,
                               .decay_steps = 1'000'000,
                               .recency = 4,
                               .fixed_temperature = true},
                       .ppo = {.horizon = 128, .batch = 128, .discount = 0.995F, .decay_steps = 1'000'000}});
}

const rl::Task hopper_task{of_gymnasium("hopper", "Gymnasium's Hopper-v5, on your --model")};
const rl::Task half_cheetah_task{of_gymnasium("half-cheetah", "Gymnasium's HalfCheetah-v5, on your --model")};
const rl::Task walker2d_task{of_gymnasium("walker2d", "Gymnasium's Walker2d-v5, on your --model")};
const rl::Task ant_task{of_gymnasium("ant", "Gymnasium's Ant-v5, on your --model")};

const rl::Task run_task{on_any_model(
    {.name = "run",
     .summary = "Teach the MJCF or URDF robot of your --model to move along x",
     .sac =
         {.steps = 500'000, .horizon = 8, .learning_rate = 1e-3F, .warmup = 10'000, .temperature = 0.2F, .recency = 4},
     .ppo = {.steps = 3'000'000,
             .environments = 32,
             .horizon = 64,
             .hidden = {128, 128},
             .batch = 512,
             .learning_rate = 5e-4F,
             .epochs = 5,
             .deviation = 0.4F}})};

}  // namespace
}  // namespace gimbal::demos

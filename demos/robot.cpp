#include <gimbal/ml/policy.hpp>
#include <gimbal/support/fail.hpp>

#include <deque>
#include <set>

#include "props.hpp"
#include "tasks/locomotion.hpp"

namespace gimbal::demos {

/// demos/robots/arm.xml, built in.
std::span<const unsigned char> arm_model();

namespace {

link::MujocoRobot built_in_arm() {
  const std::string text(arm_model().begin(), arm_model().end());
  const std::unique_ptr<mjSpec, void (*)(mjSpec*)> spec(mj_parseXMLString(text.c_str(), nullptr, nullptr, 0),
                                                        mj_deleteSpec);
  const std::shared_ptr<mjModel> model(spec ? mj_compile(spec.get(), nullptr) : nullptr, mj_deleteModel);
  if (!model) throw Error(ErrorCode::unsupported, "this MuJoCo does not take the built-in arm; give --model a robot");
  return {.model = model, .joints = static_cast<int>(model->njnt), .actuators = static_cast<int>(model->nactuator)};
}

/// Sliders that write into MuJoCo's arrays when they are moved.
class Sliders {
public:
  explicit Sliders(sandbox::Stage& stage) : stage_(stage) {}

  void add(std::string name, mjtNum& target, const mjtNum* range) {
    std::ranges::replace(name, '=', '_');
    while (!names_.insert(name).second) name += '_';

    const auto low = static_cast<float>(range[0]);
    const auto high = static_cast<float>(range[1]);
    const float value = std::clamp(static_cast<float>(target), low, high);
    stage_.tune(name, sliders_.emplace_back(Slider{&target, value, value}).value, low, high);
  }

  void apply() {
    for (Slider& slider : sliders_)
      if (std::exchange(slider.applied, slider.value) != slider.value) *slider.target = slider.value;
  }

private:
  struct Slider {
    mjtNum* target;
    float value;
    float applied;
  };

  sandbox::Stage& stage_;
  std::deque<Slider> sliders_;
  std::set<std::string> names_{"base", "self_collision"};
};

/// One for each control or, in a model with none, for each hinge and slide.
void add_sliders(sandbox::Stage& stage, const mjModel& model, mjData& data) {
  const auto name = [&](mjtObj type, int id) -> std::string {
    const char* own = mj_id2name(&model, type, id);
    return own ? own : "";
  };
  const auto joint_name = [&](int joint) {
    return name(mjOBJ_JOINT, joint).empty() ? fmt::format("joint{}", joint) : name(mjOBJ_JOINT, joint);
  };
  constexpr std::array<mjtNum, 2> unit{-1, 1};
  constexpr std::array<mjtNum, 2> whole_turn{-pi, pi};
  auto& sliders = stage.keep<Sliders>(stage);

  for (std::ptrdiff_t actuator = 0; actuator < model.nactuator; ++actuator) {
    std::string key = name(mjOBJ_ACTUATOR, static_cast<int>(actuator));
    if (key.empty() && model.actuator_trntype[actuator] == mjTRN_JOINT)
      key = joint_name(model.actuator_trnid[2 * actuator]);
    for (int i = 0; i < model.actuator_ctrlnum[actuator]; ++i) {
      const std::ptrdiff_t control = model.actuator_ctrladr[actuator] + i;
      sliders.add(key.empty() ? fmt::format("actuator{}", actuator) : key, data.ctrl[control],
                  model.actuator_ctrllimited[control] ? model.actuator_ctrlrange + 2 * control : unit.data());
    }
  }

  for (std::ptrdiff_t joint = 0; joint < model.njnt && model.nu == 0; ++joint) {
    const int type = model.jnt_type[joint];
    if ((type != mjJNT_HINGE && type != mjJNT_SLIDE) || model.nflex > 0) continue;
    sliders.add(joint_name(static_cast<int>(joint)), data.qpos[model.jnt_qposadr[joint]],
                model.jnt_limited[joint] ? model.jnt_range + 2 * joint
                : type == mjJNT_HINGE    ? whole_turn.data()
                                         : unit.data());
  }
  stage.on_step([&sliders](float) { sliders.apply(); });
}

link::Mirror& drive_by_hand(sandbox::Stage& stage, const link::MujocoRobot& robot) {
  mjData& data = *stage.keep<link::MujocoData>(robot.make_data());
  add_sliders(stage, *robot.model, data);
  return stage.link(link::mujoco(robot.model.get(), &data));
}

/// A robot in its task, with the policy that plays it.
struct Performance {
  void act(bool held) {
    constexpr double seconds_to_lie = 1;
    if (seconds_down > seconds_to_lie && !held) {
      task->reset(++episode, observation);
      seconds_down = 0;
    }
    const bool fell = task->step(policy(observation), observation).terminated;
    seconds_down = fell ? seconds_down + task->step_seconds() : 0;
  }

  std::unique_ptr<Locomotion> task;
  rl::Policy policy;
  std::vector<float> observation;
  std::uint64_t episode = 0;
  double seconds_down = 0;
  const link::Link* link = nullptr;
};

link::Mirror& drive_by_policy(sandbox::Stage& stage, const link::MujocoRobot& robot) {
  const std::string& path = stage.policy_path();
  const std::string name = rl::Policy::task_in(path);
  if (name.empty()) fail(ErrorCode::bad_file, "{} does not say which task it was trained on", path);
  std::unique_ptr<Locomotion> task = make_locomotion(name, robot, stage.model_path());
  const rl::Spaces spaces = task->spaces();

  auto& show = stage.keep<Performance>(
      Performance{std::move(task), rl::Policy::load(path, spaces), std::vector<float>(spaces.observations)});
  show.task->reset(0, show.observation);
  stage.step_seconds = static_cast<float>(show.task->step_seconds());
  auto& mirror =
      stage.link(link::mujoco(robot.model.get(), &show.task->data(),
                              {.step = [&show](float) { show.act(show.link->grabbed_point().has_value()); }}));
  show.link = &mirror.link();

  stage.report("distance", [&show] { return show.task->figures().at("distance"); });
  stage.report("falls", [&show] { return static_cast<double>(show.episode); });
  stage.hint("Playing a policy for " + name + ". Drag the robot to shove it.");
  return mirror;
}

/// Frames the bodies, and follows the first if that can travel.
void aim_camera(sandbox::Stage& stage, link::Mirror& mirror, const link::MujocoRobot& robot) {
  const mjModel& model = *robot.model;
  const link::MujocoData data = robot.make_data();
  const auto in_scene = [&](const mjtNum* at) {
    return mirror.upright() * Vec3{static_cast<float>(at[0]), static_cast<float>(at[1]), static_cast<float>(at[2])};
  };

  Bounds bounds;
  for (std::ptrdiff_t body = 1; body < model.nbody; ++body) bounds.add(in_scene(data->xipos + 3 * body));
  for (std::ptrdiff_t geom = 0; geom < model.ngeom; ++geom) {
    if (model.geom_bodyid[geom] == 0 && model.nbody > 1) continue;
    const Vec3 reach = Vec3{1, 1, 1} * static_cast<float>(0.7 * model.geom_rbound[geom]);
    bounds.add(in_scene(data->geom_xpos + 3 * geom) - reach);
    bounds.add(in_scene(data->geom_xpos + 3 * geom) + reach);
  }
  stage.camera().look_at({0.5F, 0.38F, 1}, {});

  const bool travels =
      model.njnt > 0 && model.nu > 0 && (model.jnt_type[0] == mjJNT_FREE || model.jnt_type[0] == mjJNT_SLIDE);
  if (travels) bounds.add(bounds.center() * Vec3{1, 2.8F, 1});  // Room to jump.
  stage.camera().frame(bounds);
  if (!travels) return;
  const link::Native root(static_cast<std::uint64_t>(model.jnt_bodyid[0]));
  stage.camera().follow([&mirror, root, height = bounds.center().y] {
    return mirror.pose(root).position * Vec3{1, 0, 1} + Vec3{0, height, 0};
  });
}

link::MujocoRobot chosen_robot(sandbox::Stage& stage) {
  using Base = link::UrdfOptions::Base;
  if (stage.model_path().empty()) {
    if (!stage.policy_path().empty())
      throw Error(ErrorCode::invalid_argument, "give --model the robot that the policy was trained on");
    stage.hint("Give --model an MJCF or URDF file to see your own robot.");
    return built_in_arm();
  }

  // A policy needs the world that it was trained in.
  if (!stage.policy_path().empty()) return link::load_mujoco(stage.model_path(), {.base = Base::free});
  return link::load_mujoco(stage.model_path(),
                           {.base = static_cast<Base>(stage.choice("base", {"auto", "fixed", "free"})),
                            .self_collision = stage.toggle("self_collision")});
}

void robot_demo(sandbox::Stage& stage) {
  const auto& robot = stage.keep<link::MujocoRobot>(chosen_robot(stage));
  for (const std::string& warning : robot.warnings) stage.warn(warning);

  link::Mirror& mirror = stage.policy_path().empty() ? drive_by_hand(stage, robot) : drive_by_policy(stage, robot);
  link::set_mujoco_looks(mirror, robot);
  aim_camera(stage, mirror, robot);

  stage.report("joints", robot.joints);
  stage.report("actuators", robot.actuators);
}

const sandbox::Demo robot_entry{"robot", "Your MJCF or URDF --model in MuJoCo, driven by sliders or a --policy",
                                robot_demo, "Learning"};

}  // namespace
}  // namespace gimbal::demos

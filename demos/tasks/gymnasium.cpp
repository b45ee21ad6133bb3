// The observations, rewards and endings of Gymnasium's Hopper-v5, Walker2d-v5, HalfCheetah-v5 and Ant-v5.
#include <gimbal/support/fail.hpp>

#include "locomotion.hpp"

namespace gimbal::demos {
namespace {

/// The open interval that a value must stay in.
struct Between {
  double low = -INFINITY;
  double high = INFINITY;
  bool holds(double value) const { return low < value && value < high; }
};

/// What ends an episode of a robot in a plane, and what it sees.
struct PlanarLimits {
  Between height;
  Between lean;
  Between state;  ///< Of every later position, and every speed.
  double fastest_seen = 10;
};

/// A robot whose first three joints move it along x, along z and about y.
class Planar final : public Locomotion {
public:
  using Locomotion::Rules;
  Planar(const link::MujocoRobot& robot, const Rules& rules, const PlanarLimits& limits)
      : Locomotion(robot, rules), limits_(limits) {}

private:
  double place() const override { return positions()[0]; }

  bool is_healthy() const override {
    const auto in_bounds = [&](double value) { return limits_.state.holds(value); };
    return limits_.height.holds(positions()[1]) && limits_.lean.holds(positions()[2]) &&
           std::ranges::all_of(positions().subspan(2), in_bounds) && std::ranges::all_of(speeds(), in_bounds);
  }

  void observe(std::vector<mjtNum>& seen) const override {
    seen.assign(positions().begin() + 1, positions().end());
    for (const double speed : speeds()) seen.push_back(std::clamp(speed, -limits_.fastest_seen, limits_.fastest_seen));
  }

  PlanarLimits limits_;
};

/// A robot whose first body is free.
class Ant final : public Locomotion {
public:
  explicit Ant(const link::MujocoRobot& robot)
      : Locomotion(robot, {.substeps = 5, .action_cost = 0.5, .start_noise = 0.1, .normal_speeds = true}) {}

private:
  /// Six numbers for each body, the world first.
  std::span<const mjtNum> contact_forces() const {
    return {data().cfrc_ext, static_cast<std::size_t>(6 * model_.nbody)};
  }
  static double clipped(double force) { return std::clamp(force, -1.0, 1.0); }

  double place() const override { return data().xpos[3]; }
  bool is_healthy() const override { return positions()[2] >= 0.2 && positions()[2] <= 1; }

  void observe(std::vector<mjtNum>& seen) const override {
    seen.assign(positions().begin() + 2, positions().end());
    seen.insert(seen.end(), speeds().begin(), speeds().end());
    for (const double force : contact_forces().subspan(6)) seen.push_back(clipped(force));
  }

  double cost(std::span<const float> action) const override {
    double squares = 0;
    for (const double force : contact_forces()) squares += clipped(force) * clipped(force);
    return Locomotion::cost(action) + 5e-4 * squares;
  }
};

/// Lengths and masses may differ from those of Gymnasium's file, but not the joints and motors.
void require_layout(const mjModel& model, std::initializer_list<mjtJoint> root, int hinges, std::string_view wanted) {
  const bool rooted = model.njnt >= std::ssize(root) && std::equal(root.begin(), root.end(), model.jnt_type);
  if (!rooted) fail(ErrorCode::bad_file, "it must start with {}; the task 'run' takes any robot", wanted);
  if (model.njnt - std::ssize(root) != hinges || model.nu != hinges) {
    fail(
        ErrorCode::bad_file,
        "after its root it must have {0} joints and {0} actuators, but has {1} and {2}; the task 'run' takes any robot",
        hinges, model.njnt - std::ssize(root), model.nu);
  }
}

std::unique_ptr<Locomotion> make_planar(const link::MujocoRobot& robot, int hinges, const Planar::Rules& rules,
                                        const PlanarLimits& limits) {
  const mjModel& model = *robot.model;
  require_layout(model, {mjJNT_SLIDE, mjJNT_SLIDE, mjJNT_HINGE}, hinges, "slides along x and z and a hinge about y");
  if (!limits.height.holds(model.qpos0[1])) {
    fail(ErrorCode::bad_file,
         "its second joint, its height, starts at {}, but an episode ends unless that is from {} to {}", model.qpos0[1],
         limits.height.low, limits.height.high);
  }
  return std::make_unique<Planar>(robot, rules, limits);
}

}  // namespace

std::unique_ptr<Locomotion> make_gymnasium_task(const std::string& task, const link::MujocoRobot& robot) {
  const Planar::Rules upright{.substeps = 4, .action_cost = 1e-3, .start_noise = 5e-3};
  if (task == "hopper")
    return make_planar(robot, 3, upright, {.height = {.low = 0.7}, .lean = {-0.2, 0.2}, .state = {-100, 100}});
  if (task == "walker2d") return make_planar(robot, 6, upright, {.height = {0.8, 2}, .lean = {-1, 1}});
  if (task == "half-cheetah") {
    return make_planar(
        robot, 6, {.substeps = 5, .action_cost = 0.1, .alive_reward = 0, .start_noise = 0.1, .normal_speeds = true},
        {.fastest_seen = INFINITY});
  }

  if (task != "ant") return nullptr;
  require_layout(*robot.model, {mjJNT_FREE}, 8, "a free joint");
  return std::make_unique<Ant>(robot);
}

}  // namespace gimbal::demos

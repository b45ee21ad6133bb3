// The task "run": any robot with actuators is rewarded for its speed along x, until it falls.
#include <gimbal/support/fail.hpp>

#include "locomotion.hpp"

namespace gimbal::demos {
namespace {

constexpr double seconds_between_actions = 0.025;
constexpr double steepest_lean = 1;   // In radians from how it starts.
constexpr double lowest_share = 0.4;  // Of the height that its root starts at.
constexpr double servo_reach = 0.6;   // In radians either way from the first pose.

/// The child of the world that carries the most joints.
int root_of_robot(const mjModel& model) {
  std::vector<int> joints(model.nbody);
  for (int joint = 0; joint < model.njnt; ++joint) ++joints[model.body_rootid[model.jnt_bodyid[joint]]];
  return static_cast<int>(std::ranges::max_element(joints) - joints.begin());
}

class AnyRunner final : public Locomotion {
public:
  explicit AnyRunner(const link::MujocoRobot& robot)
      : Locomotion(robot, {.substeps = std::max(
                               1, static_cast<int>(std::lround(seconds_between_actions / robot.model->opt.timestep))),
                           .alive_reward = 0.5,
                           .start_noise = 0.01,
                           .from_keyframe = true}),
        root_(root_of_robot(model_)),
        torso_(root_),
        is_seen_(model_.nq, true) {
    while (model_.body_jntnum[torso_] == 0 && torso_ + 1 < model_.nbody) ++torso_;
    if (!hide_level_positions())
      throw Error(ErrorCode::bad_file, "it cannot move along x; give its root a free joint, or a slide along x");

    first_height_ = height();
    mju_copy3(first_up_.data(), rotation() + 6);
    first_controls_.assign(data().ctrl, data().ctrl + model_.nu);
  }

private:
  double height() const { return data().xpos[3 * torso_ + 2]; }
  const mjtNum* rotation() const { return data().xmat + std::ptrdiff_t{9} * torso_; }

  /// Where it stands on the floor must not matter. Returns whether there was a position along x to hide.
  bool hide_level_positions() {
    bool travels = false;
    for (int joint = 0; joint < model_.njnt; ++joint) {
      const int first = model_.jnt_qposadr[joint];
      const mjtNum* axis = data().xaxis + std::ptrdiff_t{3} * joint;
      const bool free = model_.jnt_type[joint] == mjJNT_FREE;
      const bool slides = model_.jnt_type[joint] == mjJNT_SLIDE && std::abs(axis[2]) < 0.1;
      if (model_.jnt_bodyid[joint] != torso_ || (!free && !slides)) continue;

      std::fill_n(is_seen_.begin() + first, free ? 2 : 1, false);
      travels = travels || free || std::abs(axis[0]) > 0.1;
    }
    return travels;
  }

  double place() const override { return data().subtree_com[std::ptrdiff_t{3} * root_]; }

  bool is_healthy() const override {
    const bool upright = mju_dot3(first_up_.data(), rotation() + 6) > std::cos(steepest_lean);
    return upright && (first_height_ <= 0 || height() > lowest_share * first_height_);
  }

  void observe(std::vector<mjtNum>& seen) const override {
    for (std::size_t i = 0; i < is_seen_.size(); ++i)
      if (is_seen_[i]) seen.push_back(positions()[i]);
    for (const double speed : speeds()) seen.push_back(std::clamp(speed, -20.0, 20.0));
    seen.insert(seen.end(), data().act, data().act + model_.na);
  }

  /// A servo that is let loose over its whole range only thrashes.
  rl::Range range_of(int control) const override {
    const rl::Range whole = Locomotion::range_of(control);
    const bool servo = model_.nu == model_.nactuator && model_.actuator_biastype[control] == mjBIAS_AFFINE &&
                       model_.actuator_biasprm[control * mjNBIAS + 1] < 0;
    if (!servo) return whole;

    const double middle = std::clamp<double>(first_controls_[control], whole.low, whole.high);
    return {std::max(whole.low, static_cast<float>(middle - servo_reach)),
            std::min(whole.high, static_cast<float>(middle + servo_reach))};
  }

  /// For straining, and for rocking and rolling.
  double cost(std::span<const float> action) const override {
    double squares = 0;
    for (int control = 0; control < model_.nu; ++control) {
      const auto [low, high] = range_of(control);
      squares += std::pow((2 * action[control] - low - high) / (high - low), 2);
    }
    const double lean = 1 - mju_dot3(first_up_.data(), rotation() + 6);
    return 0.2 * squares / static_cast<double>(model_.nu) + 2 * lean;
  }

  int root_;
  int torso_;  // The first body from the root on that has joints.
  std::vector<bool> is_seen_;
  double first_height_ = 0;
  std::array<mjtNum, 3> first_up_{};  // The world's z, in the torso's axes.
  std::vector<mjtNum> first_controls_;
};

}  // namespace

std::unique_ptr<Locomotion> make_runner(const link::MujocoRobot& robot) { return std::make_unique<AnyRunner>(robot); }

}  // namespace gimbal::demos

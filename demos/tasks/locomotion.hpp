#pragma once

#include <gimbal/ml/task.hpp>
#include <gimbal/physics_link/mujoco.hpp>

namespace gimbal::demos {

/// A MuJoCo robot that is rewarded for moving along x.
class Locomotion : public rl::Environment {
public:
  void reset(std::uint64_t seed, std::span<float> observation) override;
  rl::Outcome step(std::span<const float> action, std::span<float> observation) override;
  rl::Figures figures() const override { return {{"distance", place() - start_}}; }

  /// Starts an episode from the joints' positions and speeds that the data holds.
  void start_here(std::span<float> observation);
  mjData& data() const { return *data_; }
  /// The time from one action to the next.
  double step_seconds() const { return rules_.substeps * model_.opt.timestep; }
  rl::Spaces spaces() const;

protected:
  /// What differs between tasks by numbers alone.
  struct Rules {
    int substeps = 1;
    double action_cost = 0;  ///< Times the sum of the squares of the actions.
    double alive_reward = 1;
    double start_noise = 0;      ///< On each position and speed.
    bool normal_speeds = false;  ///< The speeds' noise is normal, and not uniform.
    bool from_keyframe = false;
  };

  Locomotion(const link::MujocoRobot& robot, const Rules& rules);

  /// How far along x the robot is.
  virtual double place() const = 0;
  virtual bool is_healthy() const = 0;
  virtual void observe(std::vector<mjtNum>& seen) const = 0;
  virtual double cost(std::span<const float> action) const;
  virtual rl::Range range_of(int control) const;

  std::span<const mjtNum> positions() const { return {data_->qpos, static_cast<std::size_t>(model_.nq)}; }
  std::span<const mjtNum> speeds() const { return {data_->qvel, static_cast<std::size_t>(model_.nv)}; }

  const mjModel& model_;

private:
  void show(std::span<float> observation);

  std::shared_ptr<const mjModel> shared_model_;
  link::MujocoData data_;
  Rules rules_;
  double start_ = 0;
  std::vector<mjtNum> seen_;
};

/// A robot in one of the tasks "hopper", "half-cheetah", "walker2d", "ant" and "run". Throws if it does not fit the
/// task, naming `path` as its file.
std::unique_ptr<Locomotion> make_locomotion(const std::string& task, const link::MujocoRobot& robot,
                                            const std::string& path);

/// For that function. These throw the cause alone, and the first returns null for a name that is not Gymnasium's.
std::unique_ptr<Locomotion> make_gymnasium_task(const std::string& task, const link::MujocoRobot& robot);
std::unique_ptr<Locomotion> make_runner(const link::MujocoRobot& robot);

}  // namespace gimbal::demos

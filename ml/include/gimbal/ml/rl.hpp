#pragma once

#include <gimbal/ml/policy.hpp>
#include <gimbal/ml/replay.hpp>
#include <gimbal/ml/task.hpp>

namespace gimbal::rl {

/// What every algorithm takes.
struct TrainerOptions {
  std::uint64_t seed = 1;
  std::uint32_t threads = 0;  ///< That step environments; 0 for one a core. No result depends on it.
};

/// How training stands. A measure is NaN until this trainer has made an update, or if its algorithm has no such thing.
struct Progress {
  std::uint64_t updates = 0;
  double critic_loss = 0;         ///< In the last update's batch, as are the next four.
  double entropy = 0;             ///< Of the policy's actions, in nats.
  double policy_loss = 0;         ///< PPO's clipped objective, negated; for SAC, temperature * log chance - value.
  double kl = 0;                  ///< PPO: how far the policy has moved in this round, in nats.
  double clipped_share = 0;       ///< PPO: the share of steps whose chance has moved by more than `clip_range`.
  double explained_variance = 0;  ///< 1 if the critic foresees its targets, and 0 if it does no better than their mean.
  double temperature = 0;         ///< SAC: the weight of entropy.
};

/// If either is set, the run is sound but will differ from one that never stopped.
struct Restored {
  bool episodes_differ = false;  ///< An environment did not repeat its episode.
  bool replay_missing = false;   ///< SAC was saved without its replay buffer.
};

/// Steps a task's environments on the processor's cores, while the device learns from the round before. A task with
/// `make_on_device` is stepped on the device instead.
class Trainer {
public:
  /// Trains by SAC.
  Trainer(const hal::Device& device, const TaskDesc& task, const SacDesc& desc, const TrainerOptions& options = {});
  Trainer(const hal::Device& device, const TaskDesc& task, const PpoDesc& desc, const TrainerOptions& options = {});
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  /// Takes that many steps, rounded up to the same number for each environment, and gives the returns of the episodes
  /// that ended. How a run is cut into calls changes no result, but the last round of each is learned with no overlap.
  /// `go_on` is asked before each round, and may call `steps`. What an environment throws comes out here; after any
  /// exception the trainer can neither go on nor save.
  std::vector<float> train(std::uint64_t steps, const std::function<bool()>& go_on = {});
  /// The environment steps so far.
  std::uint64_t steps() const;
  /// Waits for the device.
  Progress progress() const;
  /// A copy of the actor as it now is.
  Policy policy() const;

  /// Writes a checkpoint, which loads as a Policy too. SAC needs its replay buffer to go on exactly.
  void save(const std::string& path, bool with_replay = false) const;
  /// Goes on from a checkpoint of the same task, algorithm, seed, `environments`, `horizon` and `hidden`. The
  /// unfinished episodes are played again from their actions, or on a device go on from their state.
  Restored restore(const std::string& path);

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// How one episode of an evaluation went.
struct Episode {
  double total_reward = 0;
  std::uint32_t steps = 0;
  Figures figures;
};

/// How many episodes to run, and which.
struct EvaluationOptions {
  std::uint32_t episodes = 100;
  std::uint64_t seed = 0;     ///< Its episodes are not those that training meets.
  std::uint32_t threads = 0;  ///< 0 for one a core.
};

/// Plays whole episodes with the likeliest actions, in new environments.
std::vector<Episode> evaluate(const TaskDesc& task, const Policy& policy, const EvaluationOptions& options = {});
/// The same for any task: one with `make_on_device` plays on this device.
std::vector<Episode> evaluate(const hal::Device& device, const TaskDesc& task, const Policy& policy,
                              const EvaluationOptions& options = {});

/// A whole program for the registered tasks: reads the flags, trains, logs and saves, and returns the exit status.
int run(int argc, char** argv);

}  // namespace gimbal::rl

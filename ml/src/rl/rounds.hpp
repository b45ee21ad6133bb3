#pragma once

#include <gimbal/ml/detail/learner.hpp>

namespace gimbal::rl::detail {

/// How a trainer's environments are stepped.
struct Plan {
  std::uint32_t environments;
  std::uint32_t horizon;
  std::uint64_t warmup;  ///< Steps, of all environments together, whose actions are uniformly random.
  TrainerOptions options;
};

/// Collects rounds of steps and hands them to a learner. The task and the learner must outlive it.
class Rounds {
public:
  Rounds() = default;
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;
  virtual ~Rounds() = default;

  /// Steps every environment `count` times, within the round. The returns of episodes that end are added in order, at
  /// the latest by `finish`.
  virtual void collect(std::uint32_t count, std::vector<float>& returns) = 0;
  /// Waits until every whole round has been learned.
  virtual void finish(std::vector<float>& returns) = 0;
  /// The steps of each environment so far.
  virtual std::uint64_t ticks() const = 0;
  /// The learner's actor, as of the last `finish`.
  virtual const Policy& policy() const = 0;

  /// The unfinished round and the unfinished episodes.
  virtual void add_to(ml::TensorFile& file) const = 0;
  /// After the learner has been restored. Returns whether each environment is where it was.
  virtual bool restore(const ml::TensorFile& file) = 0;
};

std::unique_ptr<Rounds> host_rounds(const TaskDesc& task, const Plan& plan, Learner& learner);
std::unique_ptr<Rounds> device_rounds(const TaskDesc& task, const Plan& plan, Learner& learner);

/// The learner's actor, which this waits for. Throws if it has diverged.
Policy sound_policy(const Learner& learner, const TaskDesc& task, std::uint64_t steps);

}  // namespace gimbal::rl::detail

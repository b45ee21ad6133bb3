// Collecting and learning take turns on one device, so each round is played by the newest policy. The host only
// submits.
#include "checkpoint.hpp"
#include "device_players.hpp"
#include "streams.hpp"

namespace gimbal::rl::detail {
namespace {

class DeviceRounds final : public Rounds {
public:
  DeviceRounds(const TaskDesc& task, const Plan& plan, Learner& learner)
      : task_(task),
        plan_(plan),
        learner_(learner),
        rows_(learner.round()),
        latest_(sound_policy(learner, task, 0)),
        players_(task, learner.device_actor(), rows_,
                 {plan.environments, seed_for(plan.options.seed, Use::actions), plan.warmup}) {}

  void collect(std::uint32_t count, std::vector<float>& returns) override {
    players_.play(count, returns);
    ticks_ += count;
    if (ticks_ % plan_.horizon != 0) return;
    learner_.learn_round();
    has_learned_ = true;
  }

  void finish(std::vector<float>& returns) override {
    players_.finish(returns);
    if (std::exchange(has_learned_, false)) latest_ = sound_policy(learner_, task_, ticks_ * plan_.environments);
  }

  std::uint64_t ticks() const override { return ticks_; }
  const Policy& policy() const override { return latest_; }

  void add_to(ml::TensorFile& file) const override {
    file.metadata[key_prefix + "steps_taken"] = std::to_string(ticks_ * plan_.environments);
    file.tensors["round.rows"] = {{filled().rows(), rows_.columns()}, filled().read()};
    players_.add_to(file);
  }

  bool restore(const ml::TensorFile& file) override {
    ticks_ = file.integer(key_prefix + "steps_taken") / plan_.environments;
    filled().write(file.tensor("round.rows", {filled().rows(), rows_.columns()}).values);
    players_.restore(file, ticks_);
    latest_ = sound_policy(learner_, task_, 0);
    return true;
  }

private:
  ml::Floats filled() const { return rows_.slice_rows(0, ticks_ % plan_.horizon * plan_.environments); }

  const TaskDesc& task_;
  Plan plan_;
  Learner& learner_;
  ml::Floats rows_;
  Policy latest_;
  DevicePlayers players_;
  std::uint64_t ticks_ = 0;
  bool has_learned_ = false;  // Since `latest_` was read.
};

}  // namespace

std::unique_ptr<Rounds> device_rounds(const TaskDesc& task, const Plan& plan, Learner& learner) {
  return std::make_unique<DeviceRounds>(task, plan, learner);
}

}  // namespace gimbal::rl::detail

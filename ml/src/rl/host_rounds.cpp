// Round n is collected with the policy from round n - 2, while the device learns from round n - 1. That lag is fixed,
// so no result depends on which of the two finishes first.
#include <gimbal/hal/trace.hpp>

#include "collector.hpp"

namespace gimbal::rl::detail {
namespace {

const std::string acting_prefix = "acting.";

class HostRounds final : public Rounds {
public:
  HostRounds(const TaskDesc& task, const Plan& plan, Learner& learner)
      : task_(task),
        horizon_(plan.horizon),
        learner_(learner),
        latest_(sound_policy(learner, task, 0)),
        acting_(latest_),
        collector_(task, plan) {}

  void collect(std::uint32_t count, std::vector<float>& returns) override {
    collector_.collect(acting_, count, returns, [this] { catch_up(); });
    if (ticks() % horizon_ != 0) return;
    acting_ = latest_;
    collector_.take_round(unlearned_);
    behind_ = true;
  }

  void finish(std::vector<float>& /*returns*/) override { catch_up(); }
  std::uint64_t ticks() const override { return collector_.ticks(); }
  const Policy& policy() const override { return latest_; }

  void add_to(ml::TensorFile& file) const override {
    Actor::of(acting_).add_to(file, acting_prefix);
    collector_.add_to(file);
  }

  bool restore(const ml::TensorFile& file) override {
    acting_ = Actor::policy_of(Actor::from(file, task_.spaces, acting_prefix));
    latest_ = sound_policy(learner_, task_, 0);
    return collector_.restore(file);
  }

private:
  void catch_up() {
    if (!std::exchange(behind_, false)) return;
    const hal::Trace::Span span("learn");
    learner_.learn(unlearned_);
    latest_ = sound_policy(learner_, task_, collector_.steps());
  }

  const TaskDesc& task_;
  std::uint32_t horizon_;
  Learner& learner_;
  Policy latest_;
  Policy acting_;
  Collector collector_;
  std::vector<float> unlearned_;
  bool behind_ = false;  // Never after `finish`, so a checkpoint need not hold `unlearned_`.
};

}  // namespace

std::unique_ptr<Rounds> host_rounds(const TaskDesc& task, const Plan& plan, Learner& learner) {
  return std::make_unique<HostRounds>(task, plan, learner);
}

}  // namespace gimbal::rl::detail

#include "job.hpp"

#include <fmt/format.h>
#include <gimbal/ml/detail/training_loop.hpp>
#include <gimbal/support/console.hpp>
#include <gimbal/support/files.hpp>

#include <cmath>
#include <numeric>

#include "report.hpp"

namespace gimbal::rl::detail {
namespace {

using gimbal::detail::tell;

constexpr std::uint32_t episodes_on_the_way = 10;

std::vector<Episode> play(const Job& job, const Policy& policy, std::uint32_t episodes) {
  return evaluate(*job.task, policy, {.episodes = episodes, .seed = job.options.seed, .threads = job.options.threads});
}

class Training final : public ml::detail::TrainingLoop {
public:
  explicit Training(const Job& job)
      : TrainingLoop({job.save, job.resume, job.save_policy}),
        job_(job),
        log_(job.log, !job.resume.empty()),
        device_(hal::Device::open({.backend = job.backend, .overrides = !job.portable})),
        trainer_(
            std::visit([&](const auto& desc) { return Trainer(device_, *job.task, desc, job.options); }, job.method)) {
    const Restored restored = job.resume.empty() ? Restored() : trainer_.restore(job.resume);
    if (restored.episodes_differ)
      tell("The environments did not repeat their episodes, so this run will differ from one that never stopped");
    if (restored.replay_missing) tell("The checkpoint has no replay buffer (--save-replay), so that starts empty");
    first_step_ = trainer_.steps();
  }

  bool has_learned() const { return trainer_.progress().updates != 0; }

private:
  void announce() override {
    tell(fmt::format("Training {} with {} on {} ({}), from step {} to {}", job_.task->name, algorithm_name(job_.method),
                     device_.info().backend, device_.info().name, first_step_, job_.steps));
    if (first_step_ >= job_.steps) tell("The checkpoint is that far already; raise --steps to go on");
    if (job_.save.empty() && job_.save_policy.empty()) tell("To keep the result, give --save or --save-policy");
    if (job_.resume.empty()) warn_of_replacing(job_.log);
  }

  std::uint64_t steps() const override { return trainer_.steps(); }

  void train(std::uint64_t goal, const std::function<bool()>& go_on) override {
    for (const float total : trainer_.train(goal - steps(), go_on)) returns_.push_back(total);
  }

  std::string progress() const override {
    return fmt::format("step {}, {:.0f} a second", steps(),
                       static_cast<double>(steps() - first_step_) / (seconds() - start_));
  }

  void evaluate(bool last) override {
    const Report& made = report_.emplace(evaluate_now(last));
    const auto add_row = [&] { log_.add(made); };
    if (steps() > first_step_) last ? add_row() : gimbal::detail::write_or_warn(add_row);
  }

  void report() override {
    if (const std::optional<Report> made = std::exchange(report_, {})) print_report(*made, job_.json);
  }

  void write_checkpoint(const std::string& path) override { trainer_.save(path, job_.save_replay); }
  void write_result(const std::string& path) override { trainer_.policy().save(path); }

  std::string flags_to_repeat() const override {
    return (job_.save_policy.empty() ? "" : " --save-policy " + job_.save_policy) +
           (job_.log.empty() ? "" : " --log " + job_.log);
  }

  Report evaluate_now(bool last) {
    const std::uint32_t episodes = last ? job_.episodes : std::min(job_.episodes, episodes_on_the_way);
    const double train_return = returns_.empty() ? NAN
                                                 : std::accumulate(returns_.begin(), returns_.end(), 0.0) /
                                                       static_cast<double>(returns_.size());
    returns_.clear();

    Report report{.task = job_.task->name,
                  .episodes = play(job_, trainer_.policy(), episodes),
                  .training = TrainingReport{algorithm_name(job_.method), device_.info().backend, trainer_.steps(),
                                             train_return, trainer_.progress()}};
    report.seconds = seconds() - start_;
    return report;
  }

  const Job& job_;
  double start_ = seconds();
  Log log_;
  hal::Device device_;
  Trainer trainer_;
  std::optional<Report> report_;
  std::uint64_t first_step_ = 0;
  std::vector<float> returns_;  // Since the last report.
};

}  // namespace

bool train(const Job& job) {
  gimbal::detail::check_destination(job.save);
  gimbal::detail::check_destination(job.save_policy);

  Training training(job);
  const bool finished = training.run(job.steps, job.eval_every);
  if (finished && !training.has_learned()) tell("warning: the run ended before its first update; raise --steps");
  return finished;
}

void score(const Job& job, const std::string& policy_path) {
  const double start = Training::seconds();
  Report report{.task = job.task->name,
                .episodes = play(job, Policy::load(policy_path, job.task->spaces), job.episodes)};
  report.seconds = Training::seconds() - start;
  print_report(report, job.json);
}

}  // namespace gimbal::rl::detail

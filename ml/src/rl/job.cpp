#include "job.hpp"

#include <fmt/format.h>
#include <gimbal/hal/detail/console.hpp>
#include <gimbal/hal/detail/files.hpp>
#include <gimbal/hal/detail/interrupt.hpp>
#include <gimbal/ml/detail/checkpoint_path.hpp>

#include <chrono>
#include <cmath>
#include <numeric>

#include "report.hpp"

namespace gimbal::rl::detail {
namespace {

using gimbal::detail::tell;

constexpr std::uint32_t episodes_on_the_way = 10;

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<Episode> play(const Job& job, const Policy& policy, std::uint32_t episodes) {
  return evaluate(*job.task, policy, {.episodes = episodes, .seed = job.options.seed, .threads = job.options.threads});
}

class Training {
public:
  explicit Training(const Job& job)
      : job_(job),
        log_(job.log, !job.resume.empty()),
        device_(hal::Device::open({.backend = job.backend, .overrides = !job.portable})),
        trainer_(
            std::visit([&](const auto& desc) { return Trainer(device_, *job.task, desc, job.options); }, job.method)),
        checkpoint_(job.save, job.resume) {
    const Restored restored = job.resume.empty() ? Restored() : trainer_.restore(job.resume);
    if (restored.episodes_differ)
      tell("The environments did not repeat their episodes, so this run will differ from one that never stopped");
    if (restored.replay_missing) tell("The checkpoint has no replay buffer (--save-replay), so that starts empty");
    first_step_ = trainer_.steps();
  }

  bool run() {
    const gimbal::detail::InterruptScope interrupt_scope;
    announce();
    do {
      const std::uint64_t goal = std::min((trainer_.steps() / job_.eval_every + 1) * job_.eval_every, job_.steps);
      if (!train_until(goal)) {
        save_interrupted();
        return false;
      }
      evaluate_and_save(trainer_.steps() >= job_.steps);
    } while (trainer_.steps() < job_.steps);
    if (trainer_.progress().updates == 0) tell("warning: the run ended before its first update; raise --steps");
    return true;
  }

private:
  void announce() const {
    tell(fmt::format("Training {} with {} on {} ({}), from step {} to {}", job_.task->name, algorithm_name(job_.method),
                     device_.info().backend, device_.info().name, first_step_, job_.steps));
    if (first_step_ >= job_.steps) tell("The checkpoint is that far already; raise --steps to go on");
    if (job_.save.empty() && job_.save_policy.empty()) tell("To keep the result, give --save or --save-policy");
    checkpoint_.announce();
    ml::detail::warn_of_replacing(job_.save_policy);
    if (job_.resume.empty()) ml::detail::warn_of_replacing(job_.log);
  }

  bool train_until(std::uint64_t goal) {
    const gimbal::detail::ProgressLine line;
    double next_shown = 0;
    const auto go_on = [&] {
      const double now = steady_seconds();
      if (now > next_shown) {
        const auto steps = static_cast<double>(trainer_.steps());
        line.show(steps / static_cast<double>(job_.steps),
                  fmt::format("step {}, {:.0f} a second", trainer_.steps(),
                              (steps - static_cast<double>(first_step_)) / (now - start_)));
        next_shown = now + 0.2;
      }
      return !gimbal::detail::interrupted() && (job_.save.empty() || now < next_save_);
    };
    while (trainer_.steps() < goal) {
      if (gimbal::detail::interrupted()) return false;
      if (steady_seconds() >= next_save_) save_checkpoint(false);
      for (const float total : trainer_.train(goal - trainer_.steps(), go_on)) returns_.push_back(total);
    }
    return true;
  }

  void save_checkpoint(bool last) {
    const double start = steady_seconds();
    checkpoint_.save(last, [&](const std::string& path) { trainer_.save(path, job_.save_replay); });
    // A large replay buffer takes long to write, and must not take over the run.
    next_save_ = steady_seconds() + std::max(60.0, 10 * (steady_seconds() - start));
  }

  void save_interrupted() const {
    const std::string path =
        checkpoint_.save_interrupted([&](const std::string& to) { trainer_.save(to, job_.save_replay); });
    std::string flags = fmt::format("--resume {0} --save {0}", path);
    if (!job_.save_policy.empty()) flags += " --save-policy " + job_.save_policy;
    if (!job_.log.empty()) flags += " --log " + job_.log;
    tell(fmt::format("Interrupted after step {}. Go on with {}", trainer_.steps(), flags));
  }

  // The row goes first. A run that is killed in between then comes to this step again, and no row is missing.
  void evaluate_and_save(bool last) {
    std::optional<Report> report;
    const auto add_row = [&] {
      if (report && trainer_.steps() > first_step_) log_.add(*report);
    };
    gimbal::detail::attempt_all({
        [&] { report = evaluate_now(last); },
        [&] { last ? add_row() : gimbal::detail::write_or_warn(add_row); },
        [&] { save_checkpoint(last); },
        [&] {
          if (last && !job_.save_policy.empty()) trainer_.policy().save(job_.save_policy);
        },
        [&] {
          if (report) print_report(*report, job_.json);
        },
    });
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
    report.seconds = steady_seconds() - start_;
    return report;
  }

  const Job& job_;
  double start_ = steady_seconds();
  double next_save_ = start_ + 60;
  Log log_;
  hal::Device device_;
  Trainer trainer_;
  ml::detail::CheckpointPath checkpoint_;
  std::uint64_t first_step_ = 0;
  std::vector<float> returns_;  // Since the last report.
};

}  // namespace

bool train(const Job& job) {
  gimbal::detail::check_destination(job.save);
  gimbal::detail::check_destination(job.save_policy);
  return Training(job).run();
}

void score(const Job& job, const std::string& policy_path) {
  const double start = steady_seconds();
  Report report{.task = job.task->name,
                .episodes = play(job, Policy::load(policy_path, job.task->spaces), job.episodes)};
  report.seconds = steady_seconds() - start;
  print_report(report, job.json);
}

}  // namespace gimbal::rl::detail

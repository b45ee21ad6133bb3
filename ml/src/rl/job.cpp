#include "job.hpp"

#include <fmt/core.h>
#include <gimbal/hal/detail/files.hpp>
#include <gimbal/hal/detail/interrupt.hpp>
#include <gimbal/hal/detail/progress.hpp>

#include <chrono>
#include <cmath>
#include <numeric>

#include "report.hpp"

namespace gimbal::rl::detail {
namespace {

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
            std::visit([&](const auto& desc) { return Trainer(device_, *job.task, desc, job.options); }, job.method)) {
    if (!job.resume.empty() && !trainer_.restore(job.resume)) {
      fmt::print(
          stderr,
          "The environments did not repeat their episodes, so this run will differ from one that never stopped\n");
    }
  }

  bool run() {
    const gimbal::detail::InterruptScope interrupt_scope;
    fmt::print(stderr, "Training {} with {} on {} ({}), from step {} to {}\n", job_.task->name,
               algorithm_name(job_.method), device_.info().backend, device_.info().name, trainer_.steps(), job_.steps);
    if (trainer_.steps() >= job_.steps)
      fmt::print(stderr, "The checkpoint is that far already; raise --steps to go on\n");
    do {
      const std::uint64_t goal = std::min((trainer_.steps() / job_.eval_every + 1) * job_.eval_every, job_.steps);
      if (!train_until(goal)) {
        const std::string path =
            job_.save.empty() ? gimbal::detail::unused_file_name("interrupted", "safetensors") : job_.save;
        save(path);
        fmt::print(stderr, "Interrupted after step {}. Go on with --resume {}\n", trainer_.steps(), path);
        return false;
      }
      save(job_.save);
      const bool last = trainer_.steps() >= job_.steps;
      if (last && !job_.save_policy.empty()) trainer_.policy().save(job_.save_policy);
      report(last ? job_.episodes : std::min(job_.episodes, episodes_on_the_way));
    } while (trainer_.steps() < job_.steps);
    return true;
  }

private:
  /// In spells that grow to about half a second, between which Ctrl-C is seen.
  bool train_until(std::uint64_t goal) {
    const gimbal::detail::ProgressLine line;
    while (trainer_.steps() < goal) {
      if (gimbal::detail::interrupted()) return false;
      const double start = steady_seconds();
      const std::uint64_t before = trainer_.steps();
      for (const float total : trainer_.train(std::min(spell_, goal - before))) returns_.push_back(total);
      const double seconds = steady_seconds() - start;
      const std::uint64_t taken = trainer_.steps() - before;
      if (seconds < 0.25 && taken >= spell_) spell_ = 2 * taken;
      if (seconds > 1) spell_ = spell_ / 2 + 1;
      line.show(static_cast<double>(trainer_.steps()) / static_cast<double>(job_.steps),
                fmt::format("step {}, {:.0f} a second", trainer_.steps(), static_cast<double>(taken) / seconds));
      if (steady_seconds() > next_save_) save(job_.save);
    }
    return true;
  }

  void save(const std::string& path) {
    const double start = steady_seconds();
    if (!path.empty()) trainer_.save(path, job_.save_replay);
    // A large replay buffer takes long to write, and must not take over the run.
    next_save_ = steady_seconds() + std::max(60.0, 10 * (steady_seconds() - start));
  }

  void report(std::uint32_t episodes) {
    const double train_return = returns_.empty() ? NAN
                                                 : std::accumulate(returns_.begin(), returns_.end(), 0.0) /
                                                       static_cast<double>(returns_.size());
    returns_.clear();
    Report report{.task = job_.task->name,
                  .episodes = play(job_, trainer_.policy(), episodes),
                  .training = TrainingReport{algorithm_name(job_.method), device_.info().backend, trainer_.steps(),
                                             train_return, trainer_.progress()}};
    report.seconds = steady_seconds() - start_;
    print_report(report, job_.json);
    log_.add(report);
  }

  const Job& job_;
  double start_ = steady_seconds();
  double next_save_ = start_ + 60;
  Log log_;
  hal::Device device_;
  Trainer trainer_;
  std::uint64_t spell_ = 1;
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

#include "job.hpp"

#include <fmt/format.h>
#include <gimbal/ml/detail/learner.hpp>
#include <gimbal/ml/detail/training_loop.hpp>
#include <gimbal/support/console.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/numbers.hpp>

#include <cmath>

#include "checkpoint.hpp"
#include "log.hpp"

namespace gimbal::rl::detail {
namespace {

using gimbal::detail::tell;

constexpr std::uint32_t episodes_on_the_way = 10;

const std::string best_return_key = key_prefix + "eval_return";

hal::Device open_device(const Job& job) {
  return hal::Device::open({.backend = job.backend, .overrides = !job.portable});
}

std::vector<Episode> play(const hal::Device& device, const Job& job, const Policy& policy, std::uint32_t episodes) {
  return evaluate(device, job.task, policy,
                  {.episodes = episodes, .seed = job.options.seed, .threads = job.options.threads});
}

/// What a resumed run must beat to replace the file of --save-best.
double best_return_so_far(const Job& job) {
  if (job.resume.empty() || !gimbal::detail::file_exists(job.save_best)) return -INFINITY;
  ml::TensorFile file = ml::TensorReader(job.save_best).header();
  const std::optional<double> stored = parse_number<double>(file.metadata[best_return_key]);
  if (!stored || file.metadata[key_prefix + "task"] != job.task.name)
    fail(ErrorCode::bad_file, "{}: --save-best did not write it for this task; give another file", job.save_best);
  return *stored;
}

class Training final : public ml::detail::TrainingLoop {
public:
  explicit Training(const Job& job)
      : TrainingLoop({job.save, job.resume, job.save_policy}),
        job_(job),
        log_(job.log, !job.resume.empty()),
        best_return_(best_return_so_far(job)),
        device_(open_device(job)),
        trainer_(
            std::visit([&](const auto& desc) { return Trainer(device_, job.task, desc, job.options); }, job.method)) {
    const Restored restored = job.resume.empty() ? Restored() : trainer_.restore(job.resume);
    if (restored.episodes_differ)
      tell("The environments did not repeat their episodes, so this run will differ from one that never stopped");
    if (restored.replay_missing) tell("The checkpoint has no replay buffer (--save-replay), so that starts empty");
    first_step_ = reported_step_ = trainer_.steps();
  }

  bool has_learned() const { return trainer_.progress().updates != 0; }

private:
  void announce() override {
    tell(fmt::format("Training {} with {} on {} ({}), from step {} to {}", job_.task.name, algorithm_name(job_.method),
                     device_.info().backend, device_.info().name, first_step_, job_.steps));
    if (first_step_ >= job_.steps) tell("The checkpoint is that far already; raise --steps to go on");
    if (job_.save.empty() && job_.save_policy.empty() && job_.save_best.empty())
      tell("To keep the result, give --save or --save-policy");
    if (!job_.resume.empty()) return;
    for (const std::string& path : {job_.log, job_.plot, job_.save_best}) warn_of_replacing(path);
  }

  std::uint64_t steps() const override { return trainer_.steps(); }

  void train(std::uint64_t goal, const std::function<bool()>& go_on) override {
    const double began = seconds();
    for (const float total : trainer_.train(goal - steps(), go_on)) {
      return_sum_ += total;
      ++episodes_ended_;
    }
    seconds_trained_ += seconds() - began;
  }

  std::string progress() const override {
    return fmt::format("step {}, {:.0f} a second", steps(),
                       static_cast<double>(steps() - first_step_) / (seconds() - start_));
  }

  void evaluate(bool last) override {
    const Report& made = report_.emplace(evaluate_now(last));
    if (steps() == first_step_) return;

    const auto write_files = [&] {
      gimbal::detail::attempt_all({[&] { log_.add(made); }, [&] { write_plot(); }, [&] { keep_if_best(made); }});
    };
    last ? write_files() : gimbal::detail::write_or_warn(write_files);
  }

  void write_plot() const {
    if (job_.plot.empty()) return;
    const std::string svg = curves_as_svg(
        fmt::format("{} with {}, seed {}, by steps", job_.task.name, algorithm_name(job_.method), job_.options.seed),
        log_.charts());
    gimbal::detail::write_file(job_.plot, std::as_bytes(std::span(svg)));
  }

  void keep_if_best(const Report& made) {
    const double mean = means_of(made.episodes).total_reward;
    if (job_.save_best.empty() || !(mean > best_return_)) return;

    ml::TensorFile file;
    Actor::of(trainer_.policy()).add_to(file);
    file.metadata[best_return_key] = fmt::to_string(mean);
    file.metadata[key_prefix + "steps_taken"] = std::to_string(steps());
    file.write(job_.save_best);
    best_return_ = mean;
  }

  void report() override {
    if (const std::optional<Report> made = std::exchange(report_, {})) print_report(*made, job_.json);
  }

  void write_checkpoint(const std::string& path) override { trainer_.save(path, job_.save_replay); }
  void write_result(const std::string& path) override { trainer_.policy().save(path); }

  std::string flags_to_repeat() const override {
    std::string flags;
    for (const auto& [flag, path] : {std::pair{"--save-policy", job_.save_policy},
                                     {"--save-best", job_.save_best},
                                     {"--log", job_.log},
                                     {"--plot", job_.plot}})
      if (!path.empty()) flags += fmt::format(" {} {}", flag, path);
    return flags;
  }

  Report evaluate_now(bool last) {
    const std::uint32_t episodes = last ? job_.episodes : std::min(job_.episodes, episodes_on_the_way);
    const double train_return = std::exchange(return_sum_, 0) / std::exchange(episodes_ended_, 0);
    const auto steps_taken = static_cast<double>(steps() - std::exchange(reported_step_, steps()));
    const double speed = steps_taken / std::exchange(seconds_trained_, 0);

    Report report{.task = job_.task.name,
                  .episodes = play(device_, job_, trainer_.policy(), episodes),
                  .training = TrainingReport{algorithm_name(job_.method), device_.info().backend, trainer_.steps(),
                                             train_return, trainer_.progress(), speed}};
    report.seconds = seconds() - start_;
    return report;
  }

  const Job& job_;
  double start_ = seconds();
  Log log_;
  double best_return_;
  hal::Device device_;
  Trainer trainer_;
  std::optional<Report> report_;
  std::uint64_t first_step_ = 0;

  // Since the last report.
  std::uint64_t reported_step_ = 0;
  double seconds_trained_ = 0;
  double return_sum_ = 0;
  double episodes_ended_ = 0;
};

}  // namespace

bool train(const Job& job) {
  for (const std::string& path : {job.save, job.save_policy, job.save_best, job.plot})
    gimbal::detail::check_destination(path);

  Training training(job);
  const bool finished = training.run(job.steps, job.eval_every);
  if (finished && !training.has_learned()) tell("warning: the run ended before its first update; raise --steps");
  return finished;
}

void score(const Job& job, const std::string& policy_path) {
  const double start = Training::seconds();
  const Policy policy = Policy::load(policy_path, job.task.spaces);
  Report report{
      .task = job.task.name,
      .episodes = play(job.task.make_on_device ? open_device(job) : hal::Device(), job, policy, job.episodes)};
  report.seconds = Training::seconds() - start;
  print_report(report, job.json);
}

}  // namespace gimbal::rl::detail

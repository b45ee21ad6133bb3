#include <fmt/format.h>
#include <gimbal/ml/detail/training_loop.hpp>
#include <gimbal/support/console.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/interrupt.hpp>

#include <algorithm>
#include <chrono>

namespace gimbal::ml::detail {

using gimbal::detail::file_exists;
using gimbal::detail::interrupted;
using gimbal::detail::tell;

constexpr double seconds_between_saves = 60;

TrainingLoop::TrainingLoop(Files files)
    : files_(std::move(files)),
      holds_another_run_(file_exists(files_.checkpoint) &&
                         !gimbal::detail::same_file(files_.checkpoint, files_.resumed)) {}

double TrainingLoop::seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void TrainingLoop::warn_of_replacing(const std::string& path) {
  if (file_exists(path)) tell("warning: " + path + " will be replaced; to keep it, press Ctrl-C now");
}

bool TrainingLoop::run(std::uint64_t last_step, std::uint64_t interval) {
  const gimbal::detail::InterruptScope interrupt_scope;
  announce();
  if (holds_another_run_)
    tell("warning: " + files_.checkpoint + " will be replaced; to go on from it, press Ctrl-C now and give --resume");
  warn_of_replacing(files_.result);
  next_save_ = seconds() + seconds_between_saves;

  for (bool last = false; !last;) {
    if (!train_until(std::min((steps() / interval + 1) * interval, last_step), last_step)) {
      save_interrupted();
      return false;
    }

    // A log's row goes first. A run that is killed in between then comes to this step again, and no row is missing.
    last = steps() >= last_step;
    gimbal::detail::attempt_all({[&] { evaluate(last); }, [&] { save(last); },
                                 [&] {
                                   if (last && !files_.result.empty()) write_result(files_.result);
                                 },
                                 [&] { report(); }});
  }
  return true;
}

bool TrainingLoop::train_until(std::uint64_t goal, std::uint64_t last_step) {
  constexpr double seconds_between_showings = 0.2;
  const gimbal::detail::ProgressLine line;
  double next_shown = 0;
  const auto go_on = [&] {
    const double now = seconds();
    if (now > next_shown) {
      line.show(static_cast<double>(steps()) / static_cast<double>(last_step), progress());
      next_shown = now + seconds_between_showings;
    }
    return !interrupted() && now < next_save_;
  };

  while (steps() < goal) {
    if (interrupted()) return false;
    if (seconds() >= next_save_) save(false);
    train(goal, go_on);
  }
  return true;
}

/// Unless it is the `last`, a failure to write is only a warning.
void TrainingLoop::save(bool last) {
  const double start = seconds();
  const auto replace = [&] {
    if (files_.checkpoint.empty()) return;
    write_checkpoint(files_.checkpoint);
    holds_another_run_ = false;
  };
  if (last)
    replace();
  else
    gimbal::detail::write_or_warn(replace);

  // A large checkpoint takes long to write, and must not take over the run.
  next_save_ = seconds() + std::max(seconds_between_saves, 10 * (seconds() - start));
}

/// It goes to a new name if --save has none, or one that is not yet this run's.
void TrainingLoop::save_interrupted() {
  const bool needs_name = files_.checkpoint.empty() || holds_another_run_;
  const std::string path =
      needs_name ? gimbal::detail::unused_file_name("interrupted", "safetensors") : files_.checkpoint;
  write_checkpoint(path);
  tell(fmt::format("\nInterrupted after step {0}. Go on with --resume {1} --save {1}{2}", steps(), path,
                   flags_to_repeat()));
}

}  // namespace gimbal::ml::detail

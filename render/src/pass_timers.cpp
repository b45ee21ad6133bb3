#include "pass_timers.hpp"

namespace gimbal::render::detail {

void PassTimers::begin_frame() {
  lap();
  passes_ = 0;
  stats.draw_calls = 0;
  stats.triangles = 0;
  for (std::size_t age = 0; age < rounds_.size(); ++age) {
    Round& round = rounds_[(round_ + age) % rounds_.size()];
    if (round.submitted == 0 || !device_.finished(round.ticket)) continue;
    for (std::size_t i = 0; i < std::min(round.submitted, stats.passes.size()); ++i)
      if (round.timers[i].name == stats.passes[i].name)
        stats.passes[i].gpu_seconds = device_.seconds(round.timers[i].timer);
    round.submitted = 0;
  }
}

hal::Timer PassTimers::next_timer(std::string_view name) {
  // While the device is still a whole ring behind, frames go untimed.
  if (!device_.info().capabilities.timers || rounds_[round_].submitted > 0) return {};
  for (Round& round : rounds_)
    while (round.timers.size() <= passes_)
      round.timers.push_back({std::string(name), device_.own(device_.create_timer(name))});
  NamedTimer& next = rounds_[round_].timers[passes_];
  next.name = name;
  return next.timer;
}

void PassTimers::finish_pass(std::string_view name) {
  if (passes_ == stats.passes.size()) stats.passes.emplace_back();
  PassTime& pass = stats.passes[passes_++];
  if (pass.name != name) pass = {std::string(name)};
  pass.cpu_seconds = lap();
}

void PassTimers::submit(hal::Commands& commands) {
  const hal::Ticket ticket = device_.submit(commands);
  stats.submit_seconds = lap();
  if (Round& round = rounds_[round_]; device_.info().capabilities.timers && round.submitted == 0) {
    round.ticket = ticket;
    round.submitted = passes_;
    round_ = (round_ + 1) % rounds_.size();
  }

  stats.passes.resize(passes_);
  stats.cpu_seconds = stats.gpu_seconds = 0;
  for (const PassTime& pass : stats.passes) {
    stats.cpu_seconds += pass.cpu_seconds;
    stats.gpu_seconds += pass.gpu_seconds;
  }
}

double PassTimers::lap() {
  const Clock::time_point start = std::exchange(last_, Clock::now());
  return std::chrono::duration<double>(last_ - start).count();
}

}  // namespace gimbal::render::detail

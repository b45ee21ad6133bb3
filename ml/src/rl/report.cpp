#include "report.hpp"

#include <fmt/format.h>
#include <gimbal/support/json_lines.hpp>

#include "settings.hpp"

namespace gimbal::rl::detail {

using gimbal::detail::print_json;
using gimbal::detail::print_line;

Means means_of(const std::vector<Episode>& episodes) {
  Means means;
  Figures counts;
  for (const Episode& episode : episodes) {
    means.total_reward += episode.total_reward;
    means.steps += episode.steps;
    for (const auto& [name, value] : episode.figures) {
      means.figures[name] += value;
      ++counts[name];
    }
  }

  means.total_reward /= static_cast<double>(episodes.size());
  means.steps /= static_cast<double>(episodes.size());
  for (auto& [name, value] : means.figures) value /= counts[name];
  return means;
}

std::vector<std::pair<std::string, double>> measures_of(const TrainingReport& training) {
  const Progress& progress = training.progress;
  return {{"critic_loss", progress.critic_loss},     {"entropy", progress.entropy},
          {"policy_loss", progress.policy_loss},     {"kl", progress.kl},
          {"clipped_share", progress.clipped_share}, {"explained_variance", progress.explained_variance},
          {"temperature", progress.temperature},     {"steps_per_second", training.steps_per_second}};
}

void print_report(const Report& report, bool json) {
  const Means means = means_of(report.episodes);
  const std::optional<TrainingReport>& training = report.training;
  if (json) {
    nlohmann::ordered_json object{{"task", report.task},        {"eval_return", means.total_reward},
                                  {"eval_length", means.steps}, {"episodes", report.episodes.size()},
                                  {"figures", means.figures},   {"seconds", report.seconds}};
    if (training) {
      object.update({{"algo", training->algorithm},
                     {"compute", training->backend},
                     {"steps", training->steps},
                     {"train_return", training->train_return},
                     {"updates", training->progress.updates}});
      for (const auto& [name, value] : measures_of(*training)) object[name] = value;
    }
    return print_json(object);
  }

  std::string line = training ? fmt::format("step {:>9}  ", training->steps) : "";
  line += fmt::format("return {:>9.2f} over {:>3} episodes of {:>5.0f} steps", means.total_reward,
                      report.episodes.size(), means.steps);
  for (const auto& [name, value] : means.figures) line += fmt::format("  {} {:.3g}", name, value);
  print_line(fmt::format("{}  {:.1f} s", line, report.seconds));
}

void print_tasks(bool json) {
  for (const Task* task : tasks()) {
    const std::string algorithm = algorithm_name(method_of(*task, task->algorithm));
    if (json)
      print_json({{"name", task->name}, {"summary", task->summary}, {"algo", algorithm}});
    else
      print_line(fmt::format("{:<15}  {}  {}", task->name, algorithm, task->summary));
  }
}

}  // namespace gimbal::rl::detail

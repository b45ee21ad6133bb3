#pragma once

#include <gimbal/ml/rl.hpp>

#include <optional>

// An evaluation as a line of text or of JSON.
namespace gimbal::rl::detail {

struct TrainingReport {
  std::string algorithm;
  std::string backend;
  std::uint64_t steps = 0;
  double train_return = 0;  ///< NaN if no episode has ended since the last report.
  Progress progress;
  double steps_per_second = 0;  ///< Since the last report, not counting evaluations and saves.
};

struct Report {
  std::string task;
  double seconds = 0;
  std::vector<Episode> episodes;
  std::optional<TrainingReport> training;
};

/// The means over an evaluation's episodes.
struct Means {
  double total_reward = 0;
  double steps = 0;
  Figures figures;
};
Means means_of(const std::vector<Episode>& episodes);

/// The measures of training, by their names in JSON and in the log, and in the log's order.
std::vector<std::pair<std::string, double>> measures_of(const TrainingReport& training);

void print_report(const Report& report, bool json);
void print_tasks(bool json);

}  // namespace gimbal::rl::detail

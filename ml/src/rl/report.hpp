#pragma once

#include <gimbal/ml/rl.hpp>

#include <optional>

// An evaluation as a line of text, of JSON or of CSV.
namespace gimbal::rl::detail {

struct TrainingReport {
  std::string algorithm;
  std::string backend;
  std::uint64_t steps = 0;
  double train_return = 0;  ///< NaN if no episode has ended since the last report.
  Progress progress;
};

struct Report {
  std::string task;
  double seconds = 0;
  std::vector<Episode> episodes;
  std::optional<TrainingReport> training;
};

void print_report(const Report& report, bool json);
void print_tasks(bool json);

/// A CSV file, which is replaced whole for each new row.
class Log {
public:
  /// An empty path logs nothing. With `extend`, the rows of a file that is there stay.
  Log(std::string path, bool extend);
  /// If writing throws, the row is kept for the next try.
  void add(const Report& report);

private:
  std::string path_;
  std::string text_;
};

}  // namespace gimbal::rl::detail

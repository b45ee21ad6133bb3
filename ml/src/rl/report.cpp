#include "report.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/json_lines.hpp>

#include <algorithm>
#include <cmath>

#include "settings.hpp"

namespace gimbal::rl::detail {
namespace {

using gimbal::detail::print_json;
using gimbal::detail::print_line;

constexpr std::string_view log_header =
    "steps,seconds,train_return,eval_return,eval_length,updates,critic_loss,entropy";
constexpr std::uint64_t largest_log = 256U << 20;

struct Means {
  double total_reward = 0;
  double steps = 0;
  Figures figures;
};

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

}  // namespace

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
                     {"updates", training->progress.updates},
                     {"critic_loss", training->progress.critic_loss},
                     {"entropy", training->progress.entropy}});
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
      print_line(fmt::format("{:<14}{}  {}", task->name, algorithm, task->summary));
  }
}

Log::Log(std::string path, bool extend) : path_(std::move(path)), text_(std::string(log_header) + "\n") {
  gimbal::detail::check_destination(path_);
  if (!extend || !gimbal::detail::file_exists(path_)) return;
  const std::vector<std::byte> bytes = gimbal::detail::read_file(path_, largest_log);
  std::string old(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (old.empty()) return;

  const std::size_t start = old.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  std::string first_line = old.substr(start, old.find_first_of("\r\n") - start);
  std::erase(first_line, '"');
  if (first_line != log_header) {
    fail(ErrorCode::bad_file, "{}: rows cannot be added, as its first line is not '{}'; give --log another file", path_,
         log_header);
  }

  // A spreadsheet may have left rows of empty cells at the end.
  old.erase(std::min(old.find_first_of("\r\n", old.find_last_not_of("\r\n, \"")), old.size()));
  text_ = old + "\n";
}

void Log::add(const Report& report) {
  if (path_.empty()) return;
  const Means means = means_of(report.episodes);
  const TrainingReport& training = *report.training;
  const auto cell = [](double value) { return std::isnan(value) ? "" : fmt::format("{:.6g}", value); };

  // A run that was killed between a row and its checkpoint makes that row again.
  const std::size_t last_row = text_.rfind('\n', text_.size() - 2) + 1;
  if (std::string_view(text_).substr(last_row).starts_with(fmt::format("{},", training.steps))) text_.erase(last_row);

  text_ += fmt::format("{},{:.3f},{},{},{},{},{},{}\n", training.steps, report.seconds, cell(training.train_return),
                       cell(means.total_reward), cell(means.steps), training.progress.updates,
                       cell(training.progress.critic_loss), cell(training.progress.entropy));
  gimbal::detail::write_file(path_, std::as_bytes(std::span(text_)));
}

}  // namespace gimbal::rl::detail

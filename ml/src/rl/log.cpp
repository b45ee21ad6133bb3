#include "log.hpp"

#include <fmt/ranges.h>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/numbers.hpp>

#include <algorithm>
#include <cmath>

namespace gimbal::rl::detail {
namespace {

constexpr std::uint64_t largest_log = 256U << 20;
/// The header is the log's version. Later ones only add columns, and the first had this many.
constexpr std::size_t fewest_columns = 8;

std::vector<std::string> log_columns() {
  std::vector<std::string> names{"steps", "seconds", "train_return", "eval_return", "eval_length", "updates"};
  for (const auto& [name, value] : measures_of({})) names.push_back(name);
  return names;
}

/// No cell holds a comma, but a spreadsheet may have put quotes round it.
std::vector<std::string> cells_of(std::string_view row) {
  std::vector<std::string> cells(1);
  for (const char letter : row) {
    if (letter == ',')
      cells.emplace_back();
    else if (letter != '"' && letter != ' ')
      cells.back() += letter;
  }
  return cells;
}

}  // namespace

Log::Log(std::string path, bool extend) : path_(std::move(path)) {
  gimbal::detail::check_destination(path_);
  if (!extend || !gimbal::detail::file_exists(path_)) return;

  const std::vector<std::byte> bytes = gimbal::detail::read_file(path_, largest_log);
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (!text.empty()) adopt(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

void Log::adopt(std::string_view text) {
  const auto next_line = [&] {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
  };

  const std::vector<std::string> columns = log_columns();
  const std::vector<std::string> header = cells_of(next_line());
  if (header.size() < fewest_columns || std::ranges::mismatch(header, columns).in1 != header.end()) {
    fail(ErrorCode::bad_file, "{}: rows cannot be added, as its first line is not '{}'; give --log another file", path_,
         fmt::join(columns, ","));
  }

  // A spreadsheet may have left rows of empty cells.
  while (!text.empty())
    if (const std::string_view line = next_line(); line.find_first_not_of(", \"") != std::string_view::npos)
      rows_.push_back(std::string(line).append(columns.size() - header.size(), ','));
}

void Log::add(const Report& report) {
  const Means means = means_of(report.episodes);
  const TrainingReport& training = *report.training;
  const auto cell = [](double value) { return std::isnan(value) ? "" : fmt::format("{:.6g}", value); };

  // A run that was killed between a row and its checkpoint makes that row again.
  if (!rows_.empty() && cells_of(rows_.back()).front() == std::to_string(training.steps)) rows_.pop_back();

  std::string& row = rows_.emplace_back(fmt::format("{},{:.3f},{},{},{},{}", training.steps, report.seconds,
                                                    cell(training.train_return), cell(means.total_reward),
                                                    cell(means.steps), training.progress.updates));
  for (const auto& [name, value] : measures_of(training)) row += "," + cell(value);

  if (path_.empty()) return;
  const std::string text = fmt::format("{}\n{}\n", fmt::join(log_columns(), ","), fmt::join(rows_, "\n"));
  gimbal::detail::write_file(path_, std::as_bytes(std::span(text)));
}

std::vector<Chart> Log::charts() const {
  const std::vector<std::string> columns = log_columns();
  std::map<std::string, Curve> curves;
  for (const std::string& row : rows_) {
    const std::vector<std::string> cells = cells_of(row);
    const double steps = parse_number<double>(cells.front()).value_or(NAN);
    for (std::size_t i = 0; i < std::min(cells.size(), columns.size()); ++i)
      if (const double value = parse_number<double>(cells[i]).value_or(NAN); std::isfinite(steps + value))
        curves[columns[i]].points.push_back({steps, value});
  }

  std::vector<Chart> charts{
      {"return", {{"training", curves["train_return"].points}, {"evaluation", curves["eval_return"].points}}},
      {"eval_length", {curves["eval_length"]}}};
  for (const auto& [name, value] : measures_of({}))
    if (curves.contains(name)) charts.push_back({name, {curves[name]}});
  return charts;
}

}  // namespace gimbal::rl::detail

#include "harness.hpp"

#include <fmt/format.h>
#include <gimbal/support/json_lines.hpp>

#include <algorithm>
#include <cmath>

namespace gimbal::bench {
namespace {

const char* size_name(Size size) { return size == Size::small ? "small" : size == Size::reduced ? "reduced" : "full"; }

/// Three significant digits, but never an exponent for a large number.
std::string figure(double value) {
  return std::abs(value) >= 999.5 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string duration(double seconds) {
  if (seconds <= 0) return {};
  if (seconds < 1e-3) return figure(seconds * 1e6) + " us";
  return seconds < 1 ? figure(seconds * 1e3) + " ms" : figure(seconds) + " s";
}

std::string share(const Row& row) {
  if (row.peak_share.value_or(0) > row.bandwidth_share.value_or(0))
    return fmt::format("{:.0f}% of peak", *row.peak_share * 100);
  return row.bandwidth_share ? fmt::format("{:.0f}% of copy", *row.bandwidth_share * 100) : "";
}

/// Another's figure, and how many times as fast the row is.
std::string beside(const Row& row, double other) {
  const double speed = row.workload->higher_is_better ? row.result.value / other : other / row.result.value;
  return fmt::format("{} ({}x)", figure(other), figure(speed));
}

std::vector<std::string> cells(const Row& row) {
  const Result& result = row.result;
  std::string figures;
  for (const auto& [key, value] : result.figures)
    figures += fmt::format("{}{} {}", figures.empty() ? "" : ", ", key, figure(value));
  return {row.workload->name + (result.variant.empty() ? "" : " " + result.variant),
          row.backend,
          size_name(row.size),
          figure(result.value) + " " + row.workload->unit,
          result.verified ? "ok" : "WRONG",
          duration(result.timing.device),
          duration(result.timing.wall),
          share(row),
          row.cpu_value ? beside(row, *row.cpu_value) : "",
          result.peer ? result.peer->name + " " + beside(row, result.peer->value) : "",
          figures};
}

/// Pads the columns, and leaves out those that hold nothing below their heading.
std::string align(const std::vector<std::vector<std::string>>& grid) {
  std::vector<std::string> lines(grid.size());
  for (std::size_t column = 0; column < grid[0].size(); ++column) {
    std::size_t width = 0;
    for (std::size_t line = 1; line < grid.size(); ++line) width = std::max(width, grid[line][column].size());
    if (width == 0) continue;
    width = std::max(width, grid[0][column].size());
    for (std::size_t line = 0; line < grid.size(); ++line)
      lines[line] += fmt::format("{:{}}", grid[line][column], width + 2);
  }

  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  return text;
}

}  // namespace

std::string table(const std::vector<Row>& rows) {
  if (rows.empty()) return {};
  std::vector<std::vector<std::string>> results{
      {"Workload", "Back end", "Size", "Result", "Check", "Device", "Wall", "Share", "CPU", "Peer", "Also"}};
  std::vector<std::vector<std::string>> devices{{"Back end", "Hardware"}};
  for (const Row& row : rows) {
    results.push_back(cells(row));
    const std::vector<std::string> device{row.backend, row.device};
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  return align(results) + "\n" + align(devices);
}

std::string list_line(const Workload& workload) {
  std::string line = fmt::format("{:12} {} ({})", workload.name, workload.summary, workload.unit);
  for (const std::string& key : workload.settings) line += fmt::format(" [--set {}=]", key);
  return line;
}

std::string json_line(const Workload& workload) {
  const nlohmann::ordered_json object{
      {"name", workload.name}, {"summary", workload.summary}, {"unit", workload.unit}, {"settings", workload.settings}};
  return gimbal::detail::json_text(object);
}

std::string json_line(const Row& row) {
  const Result& result = row.result;
  nlohmann::ordered_json object{{"workload", row.workload->name}, {"backend", row.backend},
                                {"device", row.device},           {"value", result.value},
                                {"unit", row.workload->unit},     {"verified", result.verified},
                                {"size", size_name(row.size)}};
  if (!result.variant.empty()) object["variant"] = result.variant;
  if (result.timing.device > 0) object["device_seconds"] = result.timing.device;
  if (result.timing.wall > 0) object["wall_seconds"] = result.timing.wall;
  if (row.bandwidth_share) object["bandwidth_share"] = *row.bandwidth_share;
  if (row.peak_share) object["peak_share"] = *row.peak_share;
  if (row.cpu_value) object["cpu_value"] = *row.cpu_value;
  if (result.peer) {
    object["peer"] = result.peer->name;
    object["peer_value"] = result.peer->value;
  }
  for (const auto& [key, value] : result.figures) object[key] = value;
  return gimbal::detail::json_text(object);
}

}  // namespace gimbal::bench

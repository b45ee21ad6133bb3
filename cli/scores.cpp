#include "scores.hpp"

#include <fmt/format.h>

#include <cmath>

namespace gimbal::cli {

Scores score(const ml::Network& network, const ml::Dataset& data, const std::optional<TableColumns>& columns) {
  if (data.rows() == 0) return {};
  if (!columns || !columns->classes.empty()) {
    const double accuracy = ml::accuracy(network, data);
    return {fmt::format("test accuracy {:.2f}%", accuracy * 100), {{"test_accuracy", accuracy}}};
  }

  const std::vector<float> outputs = ml::predict(network, data);
  const std::vector<float> targets = data.targets.read();
  const std::size_t width = columns->targets.size();
  const auto rows = static_cast<double>(data.rows());

  Scores scores{"test error"};
  for (std::size_t column = 0; column < width; ++column) {
    double mean = 0;
    double spread = 0;
    double missed = 0;
    for (std::size_t at = column; at < targets.size(); at += width) mean += targets[at] / rows;
    for (std::size_t at = column; at < targets.size(); at += width) {
      spread += std::pow(targets[at] - mean, 2);
      missed += std::pow(double{outputs[at]} - targets[at], 2);
    }

    const std::string& name = columns->targets[column];
    const double error = std::sqrt(missed / rows);
    const double explained = 1 - missed / spread;
    scores.text += fmt::format("{} {:.4g} in {} (R2 {:.4f})", column == 0 ? "" : ",", error, name, explained);
    scores.keys["test_rmse"][name] = error;
    scores.keys["test_r2"][name] = explained;
  }
  return scores;
}

}  // namespace gimbal::cli

#include <gimbal/ml/data.hpp>
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>

namespace gimbal::ml {
namespace {

Floats upload_rows(const hal::Device& device, const std::vector<float>& values, std::uint32_t columns,
                   std::string_view label) {
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (bad != values.end()) {
    const auto index = static_cast<std::uint64_t>(bad - values.begin());
    fail(ErrorCode::not_finite, "the {} hold {} in row {}, column {}", label, *bad, index / columns, index % columns);
  }
  return compute::Matrix<float>(device, values.size() / columns, columns, values, label);
}

}  // namespace

Dataset Dataset::upload(const hal::Device& device, const Samples& samples) {
  const std::uint64_t rows = samples.input_columns == 0 ? 0 : samples.inputs.size() / samples.input_columns;
  if (rows == 0 || samples.target_columns == 0 || samples.inputs.size() != rows * samples.input_columns ||
      samples.targets.size() != rows * samples.target_columns) {
    fail(ErrorCode::invalid_argument,
         "{} inputs in rows of {} and {} targets in rows of {} are not one or more whole samples",
         samples.inputs.size(), samples.input_columns, samples.targets.size(), samples.target_columns);
  }
  return {upload_rows(device, samples.inputs, samples.input_columns, "inputs"),
          upload_rows(device, samples.targets, samples.target_columns, "targets")};
}

double accuracy(const Network& network, const Dataset& data) {
  if (data.targets.columns() != 1 || data.targets.rows() != data.inputs.rows() || data.inputs.rows() == 0)
    fail(ErrorCode::invalid_argument, "accuracy needs samples, each with one target that is its class");
  const std::vector<float> outputs = network.predict(data.inputs);
  const std::vector<float> labels = data.targets.read();
  const std::size_t classes = network.architecture().outputs();
  std::size_t right = 0;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const auto scores = std::span(outputs).subspan(row * classes, classes);
    if (static_cast<float>(std::ranges::max_element(scores) - scores.begin()) == labels[row]) ++right;
  }
  return static_cast<double>(right) / static_cast<double>(labels.size());
}

}  // namespace gimbal::ml

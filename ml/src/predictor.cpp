#include <gimbal/hal/detail/host_math.hpp>
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>

#include "shapes.hpp"

namespace gimbal::ml {
namespace {

namespace host = hal::detail::host;

/// Each input adds its row of weights to the outputs: that vectorises in a fixed order, and skips what ReLU zeroed.
void add_weighted_rows(std::span<float> outputs, std::span<const float> inputs, const float* weights) {
  for (const float input : inputs) {
    if (input != 0)
      for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] += input * weights[i];
    weights += outputs.size();
  }
}

void normalize(std::span<float> values, float epsilon, const std::vector<float>& gains,
               const std::vector<float>& biases) {
  const auto count = static_cast<float>(values.size());
  float mean = 0;
  float variance = 0;
  for (const float value : values) mean += value / count;
  for (const float value : values) variance += (value - mean) * (value - mean) / count;
  const float scale = 1 / std::sqrt(variance + epsilon);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - mean) * scale * gains[i] + biases[i];
}

void apply_activation(std::span<float> values, const Layer& layer) {
  const auto each = [&](const auto& function) {
    for (float& value : values) value = function(value);
  };
  const float parameter = layer.parameter;
  switch (layer.kind) {
    case Layer::Kind::relu:
      return each([](float x) { return x < 0 ? 0 : x; });
    case Layer::Kind::leaky_relu:
      return each([=](float x) { return x < 0 ? x * parameter : x; });
    case Layer::Kind::tanh:
      return each([](float x) { return host::tanh(x); });
    case Layer::Kind::sigmoid:
      return each([](float x) { return 1 / (1 + host::exp(-x)); });
    case Layer::Kind::elu:
      return each([=](float x) { return x < 0 ? parameter * (host::exp(x) - 1) : x; });
    case Layer::Kind::custom:
      return each(layer.custom->host_value);
    case Layer::Kind::softmax: {
      const float largest = std::ranges::max(values);
      each([=](float x) { return host::exp(x - largest); });
      float sum = 0;
      for (const float value : values) sum += value;
      return each([=](float x) { return x / sum; });
    }
    default:
      return;
  }
}

}  // namespace

Predictor::Predictor(const Model& model) : inputs_(model.architecture.inputs) {
  check_model(model);
  std::size_t widest = inputs_;
  for (const Layer& layer : model.architecture.layers) {
    if (layer.kind == Layer::Kind::custom && !layer.custom->host_value)
      fail(ErrorCode::invalid_argument, "activation '{}' needs a host_value to run in a Predictor", layer.custom->name);
    const auto weight = model.tensors.find(weight_name(steps_.size()));
    Step& step = steps_.emplace_back(Step{layer});
    if (weight == model.tensors.end()) continue;
    step.biases = model.tensors.at(bias_name(steps_.size() - 1)).values;
    const std::vector<float>& values = weight->second.values;
    const std::size_t rows = step.biases.size();
    const std::size_t columns = values.size() / rows;
    step.weights.resize(values.size());
    for (std::size_t row = 0; row < rows; ++row)
      for (std::size_t column = 0; column < columns; ++column)
        step.weights[column * rows + row] = values[row * columns + column];
    widest = std::max(widest, rows);
  }
  values_.resize(widest);
  spare_.resize(widest);
}

std::span<const float> Predictor::operator()(std::span<const float> inputs) {
  if (inputs.size() != inputs_)
    fail(ErrorCode::invalid_argument, "the model takes {} inputs, not {}", inputs_, inputs.size());
  std::span<float> values(values_.data(), inputs_);

  // The caller may pass the last outputs straight back.
  if (inputs.data() != values.data()) std::ranges::copy(inputs, values.begin());
  for (const Step& step : steps_) {
    if (step.layer.kind == Layer::Kind::linear) {
      const std::span<float> outputs(spare_.data(), step.biases.size());
      std::ranges::copy(step.biases, outputs.begin());
      add_weighted_rows(outputs, values, step.weights.data());
      values_.swap(spare_);
      values = outputs;
    } else if (step.layer.kind == Layer::Kind::layer_norm) {
      normalize(values, step.layer.parameter, step.weights, step.biases);
    } else {
      apply_activation(values, step.layer);
    }
  }
  return values;
}

}  // namespace gimbal::ml

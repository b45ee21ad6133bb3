#pragma once

#include <gimbal/ml/ml.hpp>

#include <algorithm>
#include <cmath>
#include <random>

#include "support.hpp"

// The layers from their definitions, in double precision.
namespace gimbal::ml {

using test::fails_with;
using Reals = std::vector<double>;
using RealTensors = std::map<std::string, Reals>;

inline std::vector<float> seeded_floats(std::size_t count, unsigned seed, float size = 1) {
  std::mt19937 engine(seed);
  std::vector<float> values(count);
  for (float& value : values) value = size * (static_cast<float>(engine() >> 8) * 0x1p-23F - 1);
  return values;
}

inline Layer swish() {
  return activation({.name = "swish",
                     .value = [](const Formula& x) { return x / (1 + exp(-x)); },
                     .slope = [](const Formula& x) { return (1 + x / (1 + exp(x))) / (1 + exp(-x)); },
                     .host_value = [](float x) { return x / (1 + std::exp(-x)); }});
}

inline RealTensors in_double(const Tensors& tensors) {
  RealTensors reals;
  for (const auto& [name, tensor] : tensors) reals[name].assign(tensor.values.begin(), tensor.values.end());
  return reals;
}

inline double reference_activation(const Layer& layer, double x) {
  switch (layer.kind) {
    case Layer::Kind::relu:
      return std::max(x, 0.0);
    case Layer::Kind::leaky_relu:
      return x > 0 ? x : x * layer.parameter;
    case Layer::Kind::tanh:
      return std::tanh(x);
    case Layer::Kind::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Layer::Kind::elu:
      return x > 0 ? x : layer.parameter * std::expm1(x);
    case Layer::Kind::custom:
      return x / (1 + std::exp(-x));
    default:
      return x;
  }
}

inline Reals reference_outputs(const Architecture& architecture, const RealTensors& tensors, Reals x) {
  for (std::size_t i = 0; i < architecture.layers.size(); ++i) {
    const Layer& layer = architecture.layers[i];
    const auto tensor = [&](const char* name) -> const Reals& { return tensors.at(std::to_string(i) + name); };
    const auto sum = [&](const auto& term) {
      double total = 0;
      for (const double value : x) total += term(value);
      return total;
    };
    Reals y(x.size());
    if (layer.kind == Layer::Kind::linear) {
      y = tensor(".bias");
      const Reals& weights = tensor(".weight");
      for (std::size_t at = 0; at < weights.size(); ++at) y[at / x.size()] += weights[at] * x[at % x.size()];
    } else if (layer.kind == Layer::Kind::layer_norm) {
      const double mean = sum([](double value) { return value; }) / x.size();
      const double variance = sum([&](double value) { return (value - mean) * (value - mean); }) / x.size();
      for (std::size_t j = 0; j < x.size(); ++j)
        y[j] = (x[j] - mean) / std::sqrt(variance + layer.parameter) * tensor(".weight")[j] + tensor(".bias")[j];
    } else if (layer.kind == Layer::Kind::softmax) {
      const double total = sum([](double value) { return std::exp(value); });
      std::ranges::transform(x, y.begin(), [&](double value) { return std::exp(value) / total; });
    } else {
      std::ranges::transform(x, y.begin(), [&](double value) { return reference_activation(layer, value); });
    }
    x = y;
  }
  return x;
}

template <class A, class B> testing::AssertionResult all_near(const A& found, const B& wanted, double tolerance) {
  if (found.size() != wanted.size())
    return testing::AssertionFailure() << found.size() << " values, not " << wanted.size();
  for (std::size_t i = 0; i < found.size(); ++i)
    if (!(std::abs(found[i] - wanted[i]) <= tolerance * (1 + std::abs(wanted[i]))))
      return testing::AssertionFailure() << "value " << i << " is " << found[i] << ", not " << wanted[i];
  return testing::AssertionSuccess();
}

/// Three classes that a small network can learn: the place of the largest of the first three inputs.
inline Samples toy_samples(std::size_t count, unsigned seed) {
  Samples samples{.input_columns = 5, .inputs = seeded_floats(count * 5, seed)};
  for (auto row = samples.inputs.begin(); row != samples.inputs.end(); row += 5)
    samples.targets.push_back(static_cast<float>(std::max_element(row, row + 3) - row));
  return samples;
}

}  // namespace gimbal::ml

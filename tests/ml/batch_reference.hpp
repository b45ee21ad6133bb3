#pragma once

#include <sstream>

#include "reference.hpp"

// The layers that see images or a whole batch, from their definitions, in double precision.
namespace gimbal::ml {

struct RealBatch {
  RealBatch(int own_rows, int own_channels, int own_height, int own_width)
      : rows(own_rows),
        channels(own_channels),
        height(own_height),
        width(own_width),
        values(static_cast<std::size_t>(rows) * channels * height * width) {}

  bool holds(int y, int x) const { return y >= 0 && x >= 0 && y < height && x < width; }
  double at(int row, int y, int x, int channel) const {
    return values[((row * height + y) * width + x) * channels + channel];
  }
  template <class Value> RealBatch& fill(const Value& value) {
    for (int i = 0; i < std::ssize(values); ++i)
      values[i] =
          value(i / channels / width / height, i / channels / width % height, i / channels % width, i % channels);
    return *this;
  }

  int rows, channels, height, width;
  Reals values;
};

/// `settings` are the channels, the size, and perhaps the stride and the padding.
inline RealBatch reference_conv(const RealBatch& in, const std::vector<int>& settings, const Reals& weights,
                                const Reals& biases) {
  const int size = settings[1];
  const int stride = settings.size() > 2 ? settings[2] : 1;
  const int both_sides = settings.size() > 3 ? 2 * settings[3] : size - 1;
  RealBatch out(in.rows, settings[0], (in.height + both_sides - size) / stride + 1,
                (in.width + both_sides - size) / stride + 1);
  return out.fill([&](int row, int y, int x, int filter) {
    double sum = biases[filter];
    for (int tap = 0; tap < size * size; ++tap) {
      const int from_y = y * stride + tap / size - both_sides / 2;
      const int from_x = x * stride + tap % size - both_sides / 2;
      for (int channel = 0; channel < in.channels && in.holds(from_y, from_x); ++channel)
        sum += in.at(row, from_y, from_x, channel) * weights[(filter * in.channels + channel) * size * size + tap];
    }
    return sum;
  });
}

/// `settings` are the size, and perhaps the stride and the padding.
inline RealBatch reference_pool(const RealBatch& in, const std::vector<int>& settings, bool largest) {
  const int size = settings[0];
  const int stride = settings.size() > 1 ? settings[1] : size;
  const int padding = settings.size() > 2 ? settings[2] : 0;
  RealBatch out(in.rows, in.channels, (in.height + 2 * padding - size) / stride + 1,
                (in.width + 2 * padding - size) / stride + 1);
  return out.fill([&](int row, int y, int x, int channel) {
    double result = largest ? -1e300 : 0;
    for (int tap = 0; tap < size * size; ++tap) {
      const int from_y = y * stride + tap / size - padding;
      const int from_x = x * stride + tap % size - padding;
      if (!in.holds(from_y, from_x)) continue;
      const double value = in.at(row, from_y, from_x, channel);
      result = largest ? std::max(result, value) : result + value / (size * size);
    }
    return result;
  });
}

inline RealBatch reference_batch_norm(RealBatch batch, const Reals& gains, const Reals& biases) {
  const std::size_t channels = gains.size();
  const double count = static_cast<double>(batch.values.size()) / static_cast<double>(channels);
  Reals means(channels);
  Reals variances(channels);
  Reals& x = batch.values;
  for (std::size_t i = 0; i < x.size(); ++i) means[i % channels] += x[i] / count;
  for (std::size_t i = 0; i < x.size(); ++i) variances[i % channels] += std::pow(x[i] - means[i % channels], 2) / count;
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = (x[i] - means[i % channels]) / std::sqrt(variances[i % channels] + 1e-5) * gains[i % channels] +
           biases[i % channels];
  return batch;
}

/// A layer that is no case of Layer::Kind, by its text. `stem` starts its tensors' names.
inline RealBatch reference_defined(std::string text, const RealTensors& tensors, const std::string& stem,
                                   const RealBatch& in) {
  std::ranges::replace(text, ':', ' ');
  std::istringstream words(text);
  std::string name;
  words >> name;
  const std::vector<int> settings{std::istream_iterator<int>(words), {}};
  const auto tensor = [&](const char* key) -> const Reals& { return tensors.at(stem + key); };

  if (name == "conv") return reference_conv(in, settings, tensor("weight"), tensor("bias"));
  if (name == "max_pool" || name == "avg_pool") return reference_pool(in, settings, name == "max_pool");
  if (name == "batch_norm") return reference_batch_norm(in, tensor("weight"), tensor("bias"));
  const int pixels = in.height * in.width;
  if (name == "flatten") {
    return RealBatch(in.rows, in.channels * pixels, 1, 1).fill([&](int row, int, int, int i) {
      return in.at(row, 0, i % pixels, i / pixels);
    });
  }
  if (name == "global_avg_pool") {
    return RealBatch(in.rows, in.channels, 1, 1).fill([&](int row, int, int, int channel) {
      double sum = 0;
      for (int pixel = 0; pixel < pixels; ++pixel) sum += in.at(row, 0, pixel, channel);
      return sum / pixels;
    });
  }

  return RealBatch(in).fill([&](int row, int y, int x, int channel) {
    const double v = in.at(row, y, x, channel);
    if (name == "gelu") return v * (1 + std::erf(v / std::sqrt(2))) / 2;
    if (name == "gelu_tanh") return v * (1 + std::tanh(std::sqrt(2 / std::acos(-1)) * (v + 0.044715 * v * v * v))) / 2;
    if (name == "silu") return v / (1 + std::exp(-v));
    if (name == "prelu") return v > 0 ? v : v * tensor("weight")[settings.empty() ? 0 : channel];
    if (name == "standardize") return (v - tensor("mean")[channel]) / tensor("deviation")[channel];
    if (name == "unstandardize") return v * tensor("deviation")[channel] + tensor("mean")[channel];
    if (name != "rms_norm") throw std::logic_error("no reference for " + name);

    double squares = 0;
    for (int i = 0; i < in.channels; ++i) squares += std::pow(in.at(row, 0, 0, i), 2);
    return v / std::sqrt(squares / in.channels + 0x1p-23) * tensor("weight")[channel];
  });
}

inline RealBatch reference_plain(const Layer& layer, const RealTensors& tensors, const std::string& stem,
                                 const RealBatch& in) {
  RealTensors own;
  for (const std::string key : {"weight", "bias"})
    if (tensors.contains(stem + key)) own["0." + key] = tensors.at(stem + key);

  RealBatch out = layer.kind == Layer::Kind::linear ? RealBatch(in.rows, static_cast<int>(layer.outputs), 1, 1) : in;
  const std::ptrdiff_t size = std::ssize(in.values) / in.rows;
  auto to = out.values.begin();
  for (auto row = in.values.begin(); row != in.values.end(); row += size)
    to = std::ranges::copy(reference_outputs({0, {layer}}, own, {row, row + size}), to).out;
  return out;
}

/// As in training, but with no dropout.
inline RealBatch reference_batch(const std::vector<Layer>& layers, const RealTensors& tensors,
                                 const std::string& prefix, RealBatch batch) {
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    const std::string stem = prefix + std::to_string(i) + ".";
    if (layer.kind == Layer::Kind::residual) {
      const RealBatch shortcut = reference_batch(layer.shortcut, tensors, stem + "shortcut.", batch);
      batch = reference_batch(layer.body, tensors, stem + "body.", batch);
      std::ranges::transform(batch.values, shortcut.values, batch.values.begin(), std::plus());
    } else {
      batch = layer.definition ? reference_defined(layer.definition->text(), tensors, stem, batch)
                               : reference_plain(layer, tensors, stem, batch);
    }
  }
  return batch;
}

}  // namespace gimbal::ml

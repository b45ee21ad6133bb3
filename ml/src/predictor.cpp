#include <gimbal/support/fail.hpp>

#include <algorithm>

#include "plan.hpp"

namespace gimbal::ml {

/// Turns layers into steps, between as few buffers as will do.
class Predictor::Builder {
public:
  Builder(Predictor& predictor, const Model& model) : predictor_(predictor), model_(model) {}

  /// Returns the buffer that holds the result. It is `from` if the layers do nothing.
  std::size_t add(const PlannedLayers& layers, std::size_t from) {
    for (const PlannedLayer& layer : layers) {
      if (layer.plan.idle_in_prediction) continue;
      from = layer.definition ? add_step(layer.definition->on_host(layer.input, tensors_of(layer)), from, layer.input,
                                         layer.plan.output)
                              : add_block(layer, from);
    }
    return from;
  }

  std::size_t add_copy(std::size_t from, const SampleShape& shape) {
    return add_step([](std::span<const float> x, std::span<float> y) { std::ranges::copy(x, y.begin()); }, from, shape,
                    shape);
  }

private:
  Tensors tensors_of(const PlannedLayer& layer) const {
    Tensors own;
    for (const TensorDesc& tensor : layer.plan.tensors) own[tensor.name] = model_.tensors.at(layer.tensor_name(tensor));
    return own;
  }

  std::size_t add_step(HostFunction run, std::size_t from, const SampleShape& input, const SampleShape& output) {
    std::size_t to = 0;
    while (to == from || std::ranges::count(held_, to) != 0) ++to;

    std::vector<std::vector<float>>& buffers = predictor_.buffers_;
    buffers.resize(std::max(buffers.size(), to + 1));
    const auto outputs = static_cast<std::size_t>(output.size());
    buffers[to].resize(std::max(buffers[to].size(), outputs));
    predictor_.steps_.push_back({std::move(run), from, static_cast<std::size_t>(input.size()), to, outputs});
    return to;
  }

  std::size_t add_block(const PlannedLayer& block, std::size_t from) {
    held_.push_back(from);
    std::size_t sum = add(block.body, from);
    if (sum == from) sum = add_copy(from, block.input);

    held_.back() = sum;
    const std::size_t shortcut = add(block.shortcut, from);
    held_.pop_back();

    const auto add_on = [](std::span<const float> x, std::span<float> y) {
      for (std::size_t i = 0; i < y.size(); ++i) y[i] += x[i];
    };
    const auto size = static_cast<std::size_t>(block.plan.output.size());
    predictor_.steps_.push_back({add_on, shortcut, size, sum, size});
    return sum;
  }

  Predictor& predictor_;
  const Model& model_;
  std::vector<std::size_t> held_;  // The buffers that unfinished blocks still need.
};

Predictor::Predictor(const Model& model) : inputs_(model.architecture.inputs) {
  const PlannedLayers layers = plan_model(model);
  buffers_.emplace_back(inputs_);

  Builder builder(*this, model);
  builder.add(layers, 0);
  if (steps_.empty()) builder.add_copy(0, model.architecture.input_shape());
}

std::span<const float> Predictor::operator()(std::span<const float> inputs) {
  if (inputs.size() != inputs_)
    fail(ErrorCode::invalid_argument, "the model takes {} inputs, not {}", inputs_, inputs.size());

  // The caller may pass the last outputs straight back.
  if (inputs.data() != buffers_.front().data()) std::ranges::copy(inputs, buffers_.front().begin());
  for (const Step& step : steps_)
    step.run({buffers_[step.from].data(), step.inputs}, {buffers_[step.to].data(), step.outputs});
  return {buffers_[steps_.back().to].data(), steps_.back().outputs};
}

}  // namespace gimbal::ml

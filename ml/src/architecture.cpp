// The shapes of a network, and the first values of its tensors.
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <numeric>
#include <random>

#include "plan.hpp"

namespace gimbal::ml {

Architecture Architecture::of(const SampleShape& input, std::vector<Layer> layers) {
  if (input.pixels() > widest_layer || input.size() > widest_layer)
    fail(ErrorCode::invalid_argument, "a network has from 1 to {} inputs, not {}", widest_layer, input.text());
  return {static_cast<std::uint32_t>(input.size()), std::move(layers), input.height, input.width};
}

SampleShape Architecture::input_shape() const {
  const std::uint64_t pixels = std::max<std::uint64_t>(SampleShape{1, height, width}.pixels(), 1);
  return {static_cast<std::uint32_t>(inputs / pixels), height, width};
}

SampleShape Architecture::output_shape() const {
  return layers.empty() ? input_shape() : plan_layers(*this).back().plan.output;
}

std::uint32_t Architecture::outputs() const {
  // A stack of the plain kinds has a width before it is whole or sound.
  std::uint32_t count = inputs;
  for (const Layer& layer : layers) {
    if (layer.kind > Layer::Kind::custom) return static_cast<std::uint32_t>(output_shape().size());
    if (layer.kind == Layer::Kind::linear) count = layer.outputs;
  }
  return count;
}

Architecture mlp(std::uint32_t inputs, const std::vector<std::uint32_t>& hidden, std::uint32_t outputs,
                 const Layer& between) {
  Architecture architecture{inputs, {}};
  for (const std::uint32_t width : hidden)
    architecture.layers.insert(architecture.layers.end(), {linear(width), between});
  architecture.layers.push_back(linear(outputs));
  return architecture;
}

Model Model::random(const Architecture& architecture, std::uint64_t seed) {
  // The engine's bits are standard; the standard library's distributions are not.
  std::mt19937_64 engine(seed);
  const auto draw = [&] {
    return static_cast<float>(static_cast<std::int32_t>(engine() >> 40) - (1 << 23)) * 0x1p-23F;
  };

  Model model{architecture, {}};
  const PlannedLayers layers = plan_layers(architecture);
  for (const PlannedLayer* layer : leaves_of(layers)) {
    for (const TensorDesc& tensor : layer->plan.tensors) {
      std::vector<float> values(
          std::reduce(tensor.shape.begin(), tensor.shape.end(), std::uint64_t{1}, std::multiplies()), tensor.start);
      if (tensor.spread != 0)
        for (float& value : values) value += draw() * tensor.spread;
      model.tensors[layer->tensor_name(tensor)] = {tensor.shape, std::move(values)};
    }
  }
  return model;
}

}  // namespace gimbal::ml

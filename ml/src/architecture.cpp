// Layers as text, and the shapes and first values of their parameters.
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>
#include <random>

#include "shapes.hpp"

namespace gimbal::ml {
namespace {

struct NamedLayer {
  std::string_view name;
  Layer layer;  ///< With its default parameter, which is 0 only if it takes none.
};

const std::vector<NamedLayer>& named_layers() {
  static const std::vector<NamedLayer> all{{"relu", relu()},
                                           {"leaky_relu", leaky_relu()},
                                           {"tanh", tanh()},
                                           {"sigmoid", sigmoid()},
                                           {"elu", elu()},
                                           {"dropout", dropout()},
                                           {"layer_norm", layer_norm()},
                                           {"softmax", softmax()},
                                           {"identity", {}}};
  return all;
}

std::string layer_text(const Layer& layer) {
  if (layer.kind == Layer::Kind::linear) return fmt::format("linear:{}", layer.outputs);
  if (layer.kind == Layer::Kind::custom) return "custom:" + (layer.custom ? layer.custom->name : "");
  for (const auto& [name, usual] : named_layers())
    if (usual.kind == layer.kind)
      return usual.parameter != 0 ? fmt::format("{}:{}", name, layer.parameter) : std::string(name);
  fail(ErrorCode::invalid_argument, "{} is not a kind of layer", static_cast<int>(layer.kind));
}

std::string_view layer_fault(const Layer& layer) {
  if (!(layer.parameter >= 0) || std::isinf(layer.parameter)) return "its parameter must be finite and not negative";
  switch (layer.kind) {
    case Layer::Kind::linear:
      return layer.outputs == 0 || layer.outputs > widest_layer ? "it must have from 1 to 16,777,216 outputs" : "";
    case Layer::Kind::dropout:
      return layer.parameter >= 1 ? "its probability must be below 1" : "";
    case Layer::Kind::layer_norm:
      return layer.parameter == 0 ? "its epsilon must be positive" : "";
    case Layer::Kind::custom:
      if (!layer.custom || !layer.custom->value || !layer.custom->slope) return "it needs a value and a slope";
      return layer.custom->name.empty() || layer.custom->name.find(',') != std::string::npos
                 ? "it needs a name with no comma"
                 : "";
    default:
      return "";
  }
}

}  // namespace

Layer layer_named(std::string_view text) {
  const std::size_t colon = text.find(':');
  std::string choices;
  for (auto [name, layer] : named_layers()) {
    choices += fmt::format("{}{}{}", choices.empty() ? "" : ", ", name, layer.parameter != 0 ? "[:NUMBER]" : "");
    if (name != text.substr(0, colon)) continue;
    if (colon == std::string_view::npos) return layer;
    if (const auto parameter = parse_number<float>(text.substr(colon + 1)); parameter && layer.parameter != 0) {
      layer.parameter = *parameter;
      return layer;
    }
  }
  fail(ErrorCode::invalid_argument, "'{:.100}' is not a layer; the choices are {}", text, choices);
}

std::uint32_t Architecture::outputs() const {
  std::uint32_t width = inputs;
  for (const Layer& layer : layers)
    if (layer.kind == Layer::Kind::linear) width = layer.outputs;
  return width;
}

std::string Architecture::text() const {
  std::string result = std::to_string(inputs);
  for (const Layer& layer : layers) result += "," + layer_text(layer);
  return result;
}

Architecture mlp(std::uint32_t inputs, const std::vector<std::uint32_t>& hidden, std::uint32_t outputs,
                 const Layer& between) {
  Architecture architecture{inputs, {}};
  for (const std::uint32_t width : hidden)
    architecture.layers.insert(architecture.layers.end(), {linear(width), between});
  architecture.layers.push_back(linear(outputs));
  return architecture;
}

std::map<std::string, Shape> parameter_shapes(const Architecture& architecture) {
  if (architecture.inputs == 0 || architecture.inputs > widest_layer)
    fail(ErrorCode::invalid_argument, "a network has from 1 to {} inputs, not {}", widest_layer, architecture.inputs);
  if (architecture.layers.empty() || architecture.layers.size() > most_layers)
    fail(ErrorCode::invalid_argument, "a network has from 1 to {} layers, not {}", most_layers,
         architecture.layers.size());

  std::map<std::string, Shape> shapes;
  std::uint64_t width = architecture.inputs;
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < architecture.layers.size(); ++i) {
    const Layer& layer = architecture.layers[i];
    if (const std::string_view fault = layer_fault(layer); !fault.empty())
      fail(ErrorCode::invalid_argument, "layer {} ({}): {}", i, layer_text(layer), fault);
    if (layer.kind == Layer::Kind::linear) {
      shapes[weight_name(i)] = {layer.outputs, width};
      total += layer.outputs * width;
      width = layer.outputs;
    } else if (layer.kind == Layer::Kind::layer_norm) {
      shapes[weight_name(i)] = {width};
      total += width;
    } else {
      continue;
    }
    shapes[bias_name(i)] = {width};
    total += width;
  }

  if (total > most_parameters)
    fail(ErrorCode::limit_exceeded, "the network has {} parameters, which is over the limit of {}", total,
         most_parameters);
  return shapes;
}

void check_model(const Model& model) {
  const auto shapes = parameter_shapes(model.architecture);
  for (const auto& [name, shape] : shapes) {
    const auto found = model.tensors.find(name);
    if (found == model.tensors.end() || found->second.shape != shape ||
        found->second.values.size() != shape.front() * (shape.size() == 2 ? shape.back() : 1))
      fail(ErrorCode::invalid_argument, "the model needs a whole tensor '{}' of shape {}", name, shape_text(shape));
  }
  for (const auto& [name, tensor] : model.tensors)
    if (!shapes.contains(name)) fail(ErrorCode::invalid_argument, "no layer of the model has a tensor '{}'", name);
}

Model Model::random(const Architecture& architecture, std::uint64_t seed) {
  const auto shapes = parameter_shapes(architecture);
  Model model{architecture, {}};
  // The engine's bits are standard; the standard library's distributions are not.
  std::mt19937_64 engine(seed);
  for (std::size_t i = 0; i < architecture.layers.size(); ++i) {
    const auto found = shapes.find(weight_name(i));
    if (found == shapes.end()) continue;
    const Shape& shape = found->second;
    Tensor& weight = model.tensors[weight_name(i)] = {shape, std::vector<float>(shape.front(), 1)};
    Tensor& bias = model.tensors[bias_name(i)] = {{shape.front()}, std::vector<float>(shape.front(), 0)};
    if (architecture.layers[i].kind != Layer::Kind::linear) continue;
    const float bound = 1 / std::sqrt(static_cast<float>(shape.back()));
    const auto draw = [&] {
      return static_cast<float>(static_cast<std::int32_t>(engine() >> 40) - (1 << 23)) * 0x1p-23F * bound;
    };
    weight.values.resize(shape.front() * shape.back());
    std::ranges::generate(weight.values, draw);
    std::ranges::generate(bias.values, draw);
  }
  return model;
}

}  // namespace gimbal::ml

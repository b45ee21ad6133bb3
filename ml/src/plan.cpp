#include "plan.hpp"

#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <set>

#include "layers/built_in.hpp"

namespace gimbal::ml {
namespace {

using Gradient = TensorDesc::Gradient;

void check_sample(const SampleShape& shape, std::string_view what) {
  if (shape.pixels() > widest_layer || shape.size() == 0 || shape.size() > widest_layer)
    fail(ErrorCode::invalid_argument, "it must have from 1 to {} {}, not {}", widest_layer, what, shape.text());
}

/// Saturates above the limit.
std::uint64_t size_of(const TensorDesc& tensor) {
  std::uint64_t size = 1;
  for (const std::uint64_t extent : tensor.shape)
    size = std::min(size * std::min(extent, most_parameters + 1), most_parameters + 1);
  return size;
}

/// What the pass relies on, and a layer of the user's may get wrong.
void check_plan(const Module& definition, const LayerPlan& plan) {
  if (const std::string text = definition.text(); text.empty() || text.find_first_of(",()|") != std::string::npos) {
    // The names of activations have always been free to hold brackets.
    if (!text.starts_with("custom:"))
      fail(ErrorCode::invalid_argument, "it needs a name with no comma, bracket or bar");
  }
  check_sample(plan.output, "outputs");

  std::set<std::string_view> names;
  for (const TensorDesc& tensor : plan.tensors) {
    if (tensor.name.empty() || tensor.name.find('.') != std::string::npos || !names.insert(tensor.name).second)
      fail(ErrorCode::invalid_argument, "its tensor '{}' needs a name of its own, with no dot", tensor.name);
    const bool summed = tensor.gradient == Gradient::from_rows || tensor.gradient == Gradient::from_outputs;
    if (tensor.shape.empty() || size_of(tensor) == 0 || (summed && tensor.shape.size() != 1) ||
        (tensor.gradient == Gradient::from_outputs && tensor.shape.front() != plan.output.size()))
      fail(ErrorCode::invalid_argument, "its tensor '{}' cannot have the shape {}", tensor.name,
           shape_text(tensor.shape));
  }
}

class Planner {
public:
  /// Moves `shape` on to what the last of the layers gives.
  PlannedLayers plan(const std::vector<Layer>& layers, const std::string& stem, SampleShape& shape,
                     std::uint64_t depth) {
    if (depth > deepest_nesting)
      fail(ErrorCode::limit_exceeded, "residual blocks are nested deeper than the limit of {}", deepest_nesting);

    PlannedLayers planned;
    for (const Layer& layer : layers) {
      if (count_ == most_layers) fail(ErrorCode::invalid_argument, "a network has from 1 to {} layers", most_layers);
      PlannedLayer& next = planned.emplace_back(
          PlannedLayer{.place = stem + std::to_string(planned.size()), .number = count_++, .input = shape});
      if (layer.kind == Layer::Kind::residual)
        plan_block(next, layer, depth);
      else
        plan_leaf(next, layer);
      shape = next.plan.output;
    }
    return planned;
  }

private:
  void plan_block(PlannedLayer& block, const Layer& layer, std::uint64_t depth) {
    SampleShape by_body = block.input;
    SampleShape by_shortcut = block.input;
    block.body = plan(layer.body, block.place + ".body.", by_body, depth + 1);
    block.shortcut = plan(layer.shortcut, block.place + ".shortcut.", by_shortcut, depth + 1);

    if (layer.body.empty()) fail(ErrorCode::invalid_argument, "{}: it has no layers", block.title());
    if (by_body != by_shortcut) {
      fail(ErrorCode::invalid_argument, "{}: its layers give {}, which cannot be added to the {} of its shortcut",
           block.title(), by_body.text(), by_shortcut.text());
    }
    block.plan.output = by_body;
  }

  void plan_leaf(PlannedLayer& leaf, const Layer& layer) {
    leaf.definition = definition_of(layer);
    try {
      leaf.plan = leaf.definition->plan(leaf.input);
      check_plan(*leaf.definition, leaf.plan);
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", leaf.title(), error.what());
    }

    for (const TensorDesc& tensor : leaf.plan.tensors) parameters_ += size_of(tensor);
    if (parameters_ > most_parameters)
      fail(ErrorCode::limit_exceeded, "{}: it takes the network over the limit of {} parameters", leaf.title(),
           most_parameters);
  }

  std::uint32_t count_ = 0;
  std::uint64_t parameters_ = 0;
};

void add_leaves(std::vector<const PlannedLayer*>& leaves, const PlannedLayers& layers) {
  for (const PlannedLayer& layer : layers) {
    if (layer.definition) leaves.push_back(&layer);
    add_leaves(leaves, layer.body);
    add_leaves(leaves, layer.shortcut);
  }
}

}  // namespace

std::string PlannedLayer::title() const {
  return fmt::format("layer {} ({:.100})", place, definition ? definition->text() : "residual");
}

PlannedLayers plan_layers(const Architecture& architecture) {
  SampleShape shape = architecture.input_shape();
  if (architecture.inputs == 0 || architecture.inputs > widest_layer)
    fail(ErrorCode::invalid_argument, "a network has from 1 to {} inputs, not {}", widest_layer, architecture.inputs);
  if (shape.size() != architecture.inputs) {
    fail(ErrorCode::invalid_argument, "{} inputs are not whole channels of {} by {} pixels", architecture.inputs,
         architecture.height, architecture.width);
  }
  if (architecture.layers.empty())
    fail(ErrorCode::invalid_argument, "a network has from 1 to {} layers, not 0", most_layers);
  return Planner().plan(architecture.layers, "", shape, 0);
}

std::vector<const PlannedLayer*> leaves_of(const PlannedLayers& layers) {
  std::vector<const PlannedLayer*> leaves;
  add_leaves(leaves, layers);
  return leaves;
}

PlannedLayers plan_model(const Model& model) {
  PlannedLayers layers = plan_layers(model.architecture);
  std::set<std::string> needed;
  for (const PlannedLayer* layer : leaves_of(layers)) {
    for (const TensorDesc& tensor : layer->plan.tensors) needed.insert(layer->tensor_name(tensor));
    for (auto tensor = layer->plan.tensors.rbegin(); tensor != layer->plan.tensors.rend(); ++tensor) {
      const auto found = model.tensors.find(layer->tensor_name(*tensor));
      if (found != model.tensors.end() && found->second.shape == tensor->shape &&
          found->second.values.size() == size_of(*tensor))
        continue;
      fail(ErrorCode::invalid_argument, "the model needs a whole tensor '{}' of shape {}", layer->tensor_name(*tensor),
           shape_text(tensor->shape));
    }
  }

  for (const auto& [name, tensor] : model.tensors)
    if (!needed.contains(name)) fail(ErrorCode::invalid_argument, "no layer of the model has a tensor '{}'", name);
  return layers;
}

}  // namespace gimbal::ml

#pragma once

#include <gimbal/ml/module.hpp>

#include "shapes.hpp"

// An architecture with every shape worked out and checked. Passes, predictors and files all start from this.
namespace gimbal::ml {

struct PlannedLayer {
  std::shared_ptr<const Module> definition;  ///< Null for a residual block.
  std::string place;                         ///< Such as "3" or "3.body.0".
  std::uint32_t number = 0;                  ///< Counts all layers, nested or not.
  SampleShape input;
  LayerPlan plan;
  std::vector<PlannedLayer> body;
  std::vector<PlannedLayer> shortcut;

  std::string tensor_name(const TensorDesc& tensor) const { return place + "." + tensor.name; }
  /// Such as "layer 3 (conv:32:3)".
  std::string title() const;
};

using PlannedLayers = std::vector<PlannedLayer>;

/// Throws, naming the layer, if the architecture is not a sound one.
PlannedLayers plan_layers(const Architecture& architecture);
/// All but the residual blocks themselves, in order.
std::vector<const PlannedLayer*> leaves_of(const PlannedLayers& layers);
/// Throws unless the tensors are just those of the architecture.
PlannedLayers plan_model(const Model& model);

}  // namespace gimbal::ml

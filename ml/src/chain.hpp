#pragma once

#include <gimbal/compute/detail/dense.hpp>

#include "plan.hpp"

namespace gimbal::ml::detail {

/// What a Pass is made of: a network's layers in a row, each with its views. An activation next to a layer that can
/// take it over has no step of its own.
class Chain {
public:
  struct Step {
    std::function<void(hal::Commands&)> forward;  ///< Either may be empty.
    std::function<void(hal::Commands&, const BackwardOptions&)> backward;
    bool learns = false;
    std::optional<compute::detail::Dense> dense{};  ///< What `forward` does, if it is a linear layer.
    std::shared_ptr<const LayerViews> views{};
  };

  Chain(const Network& network, const Floats& inputs, const PassOptions& options);

  /// Several passes that do not need each other go step by step together, and share kernels and barriers.
  static void forward(hal::Commands& commands, std::initializer_list<const Chain*> chains);
  void backward(hal::Commands& commands, const BackwardOptions& options) const;

  /// The last layer, if it is a plain linear one. A loss may then do its `forward`, and the gradients of its inputs.
  const LayerViews* head() const;
  /// All that such a loss leaves, before it and after it.
  void forward_to_head(hal::Commands& commands) const;
  void backward_from_head(hal::Commands& commands) const;

  /// Values and their gradients, between two layers.
  struct Batch {
    Floats values;
    Floats gradients;
  };

  Network network;
  PassOptions options;
  compute::Random random;
  Batch first;
  Batch last;

private:
  void go_back(hal::Commands& commands, const BackwardOptions& asked, bool from_head) const;
  Batch add_narrow_pass(const PlannedLayers& layers);
  Batch add_layers(const PlannedLayers& layers, Batch batch);
  Batch add_block(const PlannedLayer& block, const Batch& input);
  Batch add_layer(const PlannedLayer& layer, const Batch& input, const PlannedLayer* before, const PlannedLayer* after);
  void add_tensors(const PlannedLayer& layer, LayerViews& views);
  Floats aligned_inputs(const Floats& values);
  Floats new_values(std::uint64_t columns) const;
  Floats new_gradients(std::uint64_t columns) const;
  Floats new_terms(std::uint64_t columns);
  void allocate_terms(const PlannedLayers& layers);
  void add_column_sums(const Floats& gradient, const Floats& terms);

  std::vector<Step> steps_;
  bool draws_ = false;
  compute::ArrayView<float> terms_;  // All whose rows add up to a tensor's gradient, so that one kernel can sum them.
  std::uint64_t terms_used_ = 0;
  std::vector<uint4> column_jobs_;
  compute::ArrayView<uint4> column_sums_;
};

}  // namespace gimbal::ml::detail

#pragma once

#include <gimbal/ml/detail/learner.hpp>
#include <gimbal/ml/optimizer.hpp>

#include "critics.kernel.hpp"

namespace gimbal::rl::detail {

/// SAC's two critics, their slowly moving targets, and its temperature.
///
/// An update is bound by its number of kernels, and two ml::Networks would take twice as many as this does. Here each
/// tensor holds both critics, one after the other: the first layers are then one product, the last layers are part of
/// the loss's kernel, and one optimiser step serves all.
class Critics {
public:
  Critics(const hal::Device& device, const Columns& columns, const SacDesc& desc, std::uint64_t seed);

  /// One step on a batch of rows. `next_inputs` are the next observations with actions drawn for them. `log_chances`
  /// are those of the actions drawn for the observations, and then of those for the next ones.
  void learn(hal::Commands& commands, const ml::Floats& batch, const ml::Floats& next_inputs,
             const compute::ArrayView<float>& log_chances) const;
  /// The gradient of minus the mean of the lower value, by the actions in `inputs`.
  void judge(hal::Commands& commands, const ml::Floats& by_actions, const ml::Floats& inputs) const;
  /// As it was before the last step. One element.
  hal::View<float> temperature() const;

  /// Without the count of updates.
  Progress progress() const;
  void add_to(ml::TensorFile& file) const;
  void restore(const ml::TensorFile& file);

private:
  using Layers = std::vector<ml::Floats>;

  Layers allocate_layers() const;
  void allocate_terms();
  ml::Floats side(const Layers& layers, std::size_t layer, std::uint32_t twin) const;
  ml::Floats weights(const ml::Floats& both, std::uint32_t twin) const;
  void forward(hal::Commands& commands, const ml::Parameters& parameters, const Layers& values,
               const ml::Floats& inputs, std::size_t layer) const;
  void backward(hal::Commands& commands, std::size_t layer) const;

  Columns columns_;
  SacDesc desc_;
  compute::Precision precision_;
  ml::Parameters parameters_;
  ml::Parameters targets_;
  ml::Optimizer optimizer_;
  Layers values_;
  Layers target_values_;
  compute::ArrayView<float> terms_;  // Holds the next three, so that one dispatch can sum the columns of them all.
  Layers gradients_;
  ml::Floats weight_terms_;
  ml::Floats row_terms_;
  compute::ArrayView<uint4> column_sums_;
  critic_kernels::Places places_{};
};

}  // namespace gimbal::rl::detail

#pragma once

#include <gimbal/ml/detail/learner.hpp>
#include <gimbal/ml/ml.hpp>

namespace gimbal::rl::detail {

/// For the actor and the critics alike.
ml::OptimizerDesc optimizer_of(const SacDesc& desc);

/// SAC's two critics, their slowly moving targets, and its temperature.
///
/// An update is bound by its number of kernels, so the two critics are one network, side by side in every layer. Their
/// last layer is part of the kernel of its loss.
class Critics {
public:
  /// What each update reads.
  struct Inputs {
    ml::Floats batch;
    ml::Floats drawn;       ///< The observations, with actions drawn for them.
    ml::Floats drawn_next;  ///< The same for the next observations.
  };

  Critics(const Inputs& inputs, const Columns& columns, const SacDesc& desc, std::uint64_t seed);
  Critics(const Critics&) = delete;
  Critics& operator=(const Critics&) = delete;

  /// For the caller to fill before `learn`: those of the actions in `drawn`, and then in `drawn_next`.
  hal::View<float> log_chances() const;
  /// One step on the batch.
  void learn(hal::Commands& commands) const;
  /// Fills `by_actions`.
  void judge(hal::Commands& commands) const;
  /// The gradient of minus the mean of the lower value, by the actions in `drawn`.
  ml::Floats by_actions() const { return judging_.input_gradients().slice_columns(columns_.observations); }
  /// As it was before the last step. One element.
  hal::View<float> temperature() const;

  /// Without the count of updates.
  Progress progress() const;
  void add_to(ml::TensorFile& file) const;
  void restore(const ml::TensorFile& file);

private:
  class Head;

  ml::Model first_model(std::uint64_t seed) const;
  std::string head() const { return std::to_string(2 * desc_.hidden.size()) + "."; }

  Inputs inputs_;
  Columns columns_;
  SacDesc desc_;
  ml::Network network_;
  ml::Network targets_;
  ml::Optimizer optimizer_;
  ml::Pass learning_;
  ml::Pass judging_;
  ml::Pass foreseeing_;
  compute::Matrix<float> ledger_;  // The log chances, the temperature, and what the log needs.
};

}  // namespace gimbal::rl::detail

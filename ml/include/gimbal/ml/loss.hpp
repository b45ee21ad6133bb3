#pragma once

#include <gimbal/ml/network.hpp>

namespace gimbal::ml {

/// One batch, with a sample in each row.
struct LossViews {
  Floats outputs;
  Floats targets;
  compute::ArrayView<float> losses;  ///< Receives the loss of each row.
  Floats gradients;                  ///< Receives the gradient of their mean by the outputs.
};

/// Records the work that fills `losses` and `gradients`. A loss of your own may use formulas or kernels.
using Loss = std::function<void(hal::Commands&, const LossViews&)>;

/// The mean over the outputs of `value(output, target)`, whose derivative by the output is `slope`.
Loss elementwise_loss(const std::function<Formula(const Formula& output, const Formula& target)>& value,
                      const std::function<Formula(const Formula& output, const Formula& target)>& slope);
/// The square of each output's error.
Loss squared_error();
/// Half the squared error up to `delta`, and a straight line beyond.
Loss huber(float delta = 1);
/// Takes logits, and one column of targets that holds the class's index. An index that is no class gives NaN.
Loss cross_entropy();

}  // namespace gimbal::ml

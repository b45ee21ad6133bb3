#pragma once

#include "narrow.kernel.hpp"
#include "plan.hpp"

namespace gimbal::ml::detail {

/// A pass of many rows through a few narrow linear layers, as one kernel each way. Layer by layer, a GPU would spend
/// its time on launches and on moving the hidden values.
class NarrowPass {
public:
  static bool suits(const hal::DeviceInfo& device, const PlannedLayers& layers, std::uint64_t rows);

  NarrowPass(const Network& network, const PlannedLayers& layers, const Floats& inputs, bool training);

  void forward(hal::Commands& commands) const;
  /// `input_gradients` is laid out as `aligned_matrix` makes it.
  void backward(hal::Commands& commands, const Floats& input_gradients, const BackwardOptions& wanted) const;

  Floats outputs;
  Floats output_gradients;  ///< Empty unless it trains.

private:
  Parameters parameters_;
  Floats inputs_;
  compute::Array<narrow_kernels::Layer> layers_;
  narrow_kernels::Batch batch_{};
  compute::Array<float> hidden_;
  compute::Matrix<float> shares_;  // A row of all the gradients for each group.
  compute::Array<uint4> share_sums_;
};

}  // namespace gimbal::ml::detail

#pragma once

#include <gimbal/ml/detail/learner.hpp>

#include "normalizer.kernel.hpp"

namespace gimbal::rl::detail {

/// The mean and variance of every observation so far, and the size of the discounted returns, on a device.
class Normalizer {
public:
  Normalizer(const hal::Device& device, const Columns& columns, const PpoDesc& desc);

  /// Records the taking in of one round.
  void record(hal::Commands& commands, const ml::Floats& rows) const;
  /// Records `to = clamp((from - mean) * scale)`, for rows of observations.
  void apply(hal::Commands& commands, const ml::Floats& to, const ml::Floats& from) const;
  /// Call it before each submit of that.
  void count_round();

  const compute::Array<float>& mean() const { return mean_; }
  const compute::Array<float>& scale() const { return scale_; }
  /// The returns' root mean square. Rewards are divided by it, so that one learning rate suits every task.
  const compute::Array<float>& return_size() const { return return_size_; }

  /// All but the mean and the scale, which the actor stores.
  void add_to(ml::TensorFile& file) const;
  void restore(const ml::TensorFile& file);

private:
  normalizer_kernels::Round round_;
  std::uint64_t count_ = 0;
  hal::Value<float> share_;
  compute::Array<float> mean_;
  compute::Array<float> variance_;
  compute::Array<float> scale_;
  compute::Array<float> returns_;  // Each environment's discounted sum of the rewards of its episode so far.
  compute::Array<float> return_size_;
};

}  // namespace gimbal::rl::detail

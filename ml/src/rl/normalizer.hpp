#pragma once

#include <gimbal/ml/detail/learner.hpp>

namespace gimbal::rl::detail {

/// The mean and variance of every observation so far, and the size of the discounted returns.
class Normalizer {
public:
  Normalizer(const Columns& columns, const PpoDesc& desc);

  /// Takes in one round.
  void add(std::span<const float> rows);

  const std::vector<float>& mean() const { return mean_; }
  std::vector<float> scale() const;
  /// Brings the returns' root mean square to 1, so that one learning rate suits every task's rewards.
  float reward_scale() const;

  void add_to(ml::TensorFile& file) const;
  void restore(const ml::TensorFile& file);

private:
  Columns columns_;
  float discount_;
  std::uint64_t count_ = 0;
  // Floats, so that a checkpoint holds them exactly.
  std::vector<float> mean_;
  std::vector<float> variance_;
  std::vector<float> returns_;  // Each environment's discounted sum of the rewards of its episode so far.
  float return_size_ = 0;
};

}  // namespace gimbal::rl::detail

#pragma once

#include <gimbal/ml/network.hpp>

namespace gimbal::ml {

/// What the learning rate is multiplied by: a ramp up over `warmup_steps`, times a fall from 1 to `final_factor` over
/// `steps`, where it stays.
struct Schedule {
  /// The curve that the rate follows.
  enum class Shape : std::uint8_t { constant, linear, cosine, exponential };
  Shape shape = Shape::constant;
  std::uint32_t steps = 0;
  float final_factor = 0;
  std::uint32_t warmup_steps = 0;
};

/// The meanings are PyTorch's.
struct OptimizerDesc {
  /// The rule of each update.
  enum class Method : std::uint8_t { sgd, adam, adamw };
  Method method = Method::adam;
  float learning_rate = 1e-3F;
  float momentum = 0.9F;  ///< SGD's, or Adam's first beta.
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float weight_decay = 0;
  float clip_norm = 0;  ///< If not 0, gradients are scaled down to at most this joint length.
  Schedule schedule;
};

namespace detail {
/// Laid out as the parameters are. Each step moves them that share of the way to the new values.
struct Followers {
  compute::ArrayView<float> values;
  float rate;
};
}  // namespace detail

/// Updates parameters from their gradients. It counts steps on the device, so one recorded step can be replayed. It
/// must outlive what it records.
class Optimizer {
public:
  /// Starts at step 0, with moments of zero.
  Optimizer(const Parameters& parameters, const OptimizerDesc& desc = {});

  /// Records one update of the values from their gradients.
  void step(hal::Commands& commands) const;
  /// For Gimbal's own sources.
  void step(hal::Commands& commands, const detail::Followers& followers) const;
  /// From the next submit on. The schedule still applies.
  void set_learning_rate(float rate);

  /// The step count and the moments. Waits for the device.
  void add_to(TensorFile& file, const std::string& prefix = "optimizer.") const;
  /// Goes on from what `add_to` stored.
  void restore(const TensorFile& file, const std::string& prefix = "optimizer.");

private:
  Parameters parameters_;
  OptimizerDesc desc_;
  hal::Value<float> learning_rate_;
  compute::Array<float> first_moments_;
  compute::Array<float> second_moments_;
  compute::Array<std::uint32_t> steps_;  // One count for each group of the kernel.
};

}  // namespace gimbal::ml

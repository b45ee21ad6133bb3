#pragma once

#include <gimbal/ml/data.hpp>
#include <gimbal/ml/detail/batches.hpp>
#include <gimbal/ml/detail/repeated.hpp>
#include <gimbal/ml/loss.hpp>
#include <gimbal/ml/optimizer.hpp>

namespace gimbal::ml {

/// Random changes to each training image, drawn anew for each batch.
struct Augmentation {
  std::uint32_t shift = 0;  ///< The most pixels that it moves along each axis. Zeros come in.
  bool flip = false;        ///< Half of the images are mirrored, left for right.
};

/// How to train on a data set.
struct TrainerDesc {
  std::uint32_t batch = 256;  ///< Cut to the size of the data.
  Loss loss = cross_entropy();
  OptimizerDesc optimizer;
  std::uint64_t seed = 0;  ///< Of the shuffles, dropout and `augmentation`.
  compute::Precision precision = compute::Precision::fp32;
  Augmentation augmentation{};
};

/// Supervised training. Shuffling, batching, the passes, the loss and the update are one replayed recording.
class Trainer {
public:
  /// Trains `network` in place.
  Trainer(const Network& network, const Dataset& data, const TrainerDesc& desc = {});

  /// Submits that many batches, and waits only when the device's queue is full.
  void train(std::uint64_t steps);
  /// The batches submitted so far.
  std::uint64_t steps() const { return steps_; }
  /// Each epoch is shuffled anew, and leaves out the samples that do not fill a batch.
  std::uint32_t steps_per_epoch() const { return batches_.in_epoch(); }
  /// The mean loss of each batch of the epoch that the last step was in. Waits for the device, and throws
  /// ErrorCode::not_finite if training has diverged.
  std::vector<float> losses() const;
  /// For reading its state or changing its rate.
  Optimizer& optimizer() { return optimizer_; }

  /// The model, with the optimiser and random state. It loads as a Model too.
  TensorFile checkpoint() const;
  /// Goes on exactly as the run that made the checkpoint would have, given the same data and description.
  void restore(const TensorFile& checkpoint);

private:
  void record_fetch(hal::Commands& commands) const;
  void record_step(hal::Commands& commands) const;
  std::uint64_t steps_in_epoch(std::uint64_t steps) const;

  Network network_;
  Dataset data_;
  TrainerDesc desc_;
  Dataset batch_;  // As the data has it.
  Floats inputs_;  // As the network gets it.
  compute::Random augmenting_;
  Pass pass_;
  Optimizer optimizer_;
  detail::Batches batches_;
  detail::Repeated step_;
  hal::Commands fetch_;
  std::uint64_t steps_ = 0;
};

}  // namespace gimbal::ml

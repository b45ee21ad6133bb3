#include <gimbal/compute/primitives.hpp>
#include <gimbal/ml/trainer.hpp>
#include <gimbal/support/fail.hpp>

#include <cmath>
#include <limits>

namespace gimbal::ml {
namespace {

Dataset empty_batch(const Dataset& data, const TrainerDesc& desc) {
  const std::uint64_t samples = data.inputs.rows();
  if (samples == 0 || samples > std::numeric_limits<std::uint32_t>::max() || data.targets.rows() != samples) {
    fail(ErrorCode::invalid_argument,
         "training needs from 1 to 2^32 - 1 rows of inputs and as many of targets, not {} and {}", samples,
         data.targets.rows());
  }

  if (desc.batch == 0 || !desc.loss)
    fail(ErrorCode::invalid_argument, "training needs a loss, and a batch of at least 1");
  const std::uint64_t rows = std::min<std::uint64_t>(desc.batch, samples);
  const hal::Device& device = data.inputs.device();
  return {aligned_matrix(device, rows, data.inputs.columns(), "batch"),
          compute::Matrix<float>(device, rows, data.targets.columns(), "batch targets")};
}

}  // namespace

Trainer::Trainer(const Network& network, const Dataset& data, const TrainerDesc& desc)
    : network_(network),
      data_(data),
      seed_(desc.seed),
      batch_(empty_batch(data, desc)),
      pass_(network, batch_.inputs, {.seed = desc.seed, .precision = desc.precision}),
      optimizer_(network.parameters(), desc.optimizer),
      batches_(network.device(), data.inputs.rows(), batch_.inputs.rows(), desc.seed),
      step_(network.device(), [&](hal::Commands& commands) { record_step(commands, desc.loss); }) {}

// The next batch is chosen and fetched beside the backward pass and the update, so it adds nothing to the longest
// chain.
void Trainer::record_step(hal::Commands& commands, const Loss& loss) const {
  compute::gather(commands, batch_.inputs, data_.inputs, batches_.indices);
  compute::gather(commands, batch_.targets, data_.targets, batches_.indices);
  pass_.forward(commands);
  loss(commands, {pass_.outputs(), batch_.targets, batches_.row_losses, pass_.output_gradients()});
  batches_.advance(commands);
  pass_.backward(commands);
  optimizer_.step(commands);
}

void Trainer::train(std::uint64_t steps) {
  step_.submit(steps);
  steps_ += steps;
}

std::uint64_t Trainer::steps_in_epoch(std::uint64_t steps) const {
  return steps == 0 ? 0 : (steps - 1) % steps_per_epoch() + 1;
}

std::vector<float> Trainer::losses() const {
  std::vector<float> losses = batches_.losses.slice(0, steps_in_epoch(steps_)).read();
  for (std::size_t i = 0; i < losses.size(); ++i) {
    if (std::isfinite(losses[i])) continue;
    fail(ErrorCode::not_finite,
         "the loss is {} at step {}; lower the learning rate or clip the gradients, and check that each label is a "
         "class",
         std::abs(losses[i]), steps_ - losses.size() + i + 1);
  }
  return losses;
}

TensorFile Trainer::checkpoint() const {
  TensorFile file;
  file.tensors["trainer.losses"] = {{steps_in_epoch(steps_)}, losses()};
  network_.model().add_to(file);
  optimizer_.add_to(file);
  file.metadata["gimbal.trainer.steps"] = std::to_string(steps_);
  file.metadata["gimbal.trainer.seed"] = std::to_string(seed_);
  file.metadata["gimbal.trainer.batch"] = std::to_string(batches_.indices.size());
  file.metadata["gimbal.trainer.samples"] = std::to_string(data_.inputs.rows());
  return file;
}

void Trainer::restore(const TensorFile& checkpoint) {
  if (!checkpoint.metadata.contains("gimbal.trainer.steps"))
    fail(ErrorCode::bad_file, "{}: it is no training checkpoint, as it has no optimiser or random state",
         checkpoint.path);
  const auto expect = [&](const std::string& key, const std::string& own) {
    if (checkpoint.text("gimbal." + key) == own) return;
    fail(ErrorCode::bad_file, "{}: its {} is {:.200}, but this run's is {}", checkpoint.path, key,
         checkpoint.text("gimbal." + key), own);
  };
  expect("architecture", network_.architecture().text());
  expect("trainer.seed", std::to_string(seed_));
  expect("trainer.batch", std::to_string(batches_.indices.size()));
  expect("trainer.samples", std::to_string(data_.inputs.rows()));
  const std::uint64_t steps = checkpoint.integer("gimbal.trainer.steps");
  const Tensor& losses = checkpoint.tensor("trainer.losses", {steps_in_epoch(steps)});

  optimizer_.restore(checkpoint);
  network_.parameters().write(network_.parameters().values(), checkpoint);
  batches_.losses.slice(0, losses.values.size()).write(losses.values);
  steps_ = steps;
  batches_.seek(steps);
  pass_.random().reset(seed_, steps);
}

}  // namespace gimbal::ml

#include <gimbal/compute/primitives.hpp>
#include <gimbal/ml/trainer.hpp>
#include <gimbal/support/fail.hpp>

#include <cmath>
#include <limits>

#include "images.hpp"
#include "loss.hpp"

namespace gimbal::ml {
namespace {

Dataset empty_batch(const Dataset& data, const TrainerDesc& desc) {
  const std::uint64_t samples = data.rows();
  if (samples == 0 || samples > std::numeric_limits<std::uint32_t>::max() || data.targets.rows() != samples) {
    fail(ErrorCode::invalid_argument,
         "training needs from 1 to 2^32 - 1 rows of inputs and as many of targets, not {} and {}", samples,
         data.targets.rows());
  }

  if (desc.batch == 0 || !desc.loss)
    fail(ErrorCode::invalid_argument, "training needs a loss, and a batch of at least 1");
  const std::uint64_t rows = std::min<std::uint64_t>(desc.batch, samples);
  const hal::Device& device = data.targets.device();
  const compute::Matrix<float> targets(device, rows, data.targets.columns(), "batch targets");
  if (data.holds_bytes())
    return {{}, targets, data.shape, compute::Matrix<std::uint32_t>(device, rows, data.bytes.columns(), "batch")};
  return {aligned_matrix(device, rows, data.input_columns(), "batch"), targets, data.shape};
}

bool changes_images(const Augmentation& augmentation) { return augmentation.shift != 0 || augmentation.flip; }

/// Floats that do not say what image they are take the network's.
Dataset with_image_shape(Dataset data, const Architecture& architecture, const Augmentation& augmentation) {
  if (!data.holds_bytes() && !data.shape.is_image()) data.shape = architecture.input_shape();
  if (architecture.height != 0 && data.shape.is_image() && data.shape != architecture.input_shape())
    fail(ErrorCode::invalid_argument, "the network takes images of {}, but the data has {}",
         architecture.input_shape().text(), data.shape.text());
  if (!changes_images(augmentation)) return data;

  if (!data.shape.is_image() || data.shape.size() != data.input_columns())
    fail(ErrorCode::invalid_argument, "shifts and flips need images, and Dataset::shape makes none of {} inputs",
         data.input_columns());
  if (augmentation.shift >= std::max(data.shape.height, data.shape.width))
    fail(ErrorCode::invalid_argument, "a shift of {} would leave nothing of an image of {}", augmentation.shift,
         data.shape.text());
  return data;
}

Floats network_inputs(const Dataset& batch, const Augmentation& augmentation) {
  if (!batch.holds_bytes() && !changes_images(augmentation)) return batch.inputs;
  return aligned_matrix(batch.targets.device(), batch.rows(), batch.input_columns(), "batch images");
}

}  // namespace

Trainer::Trainer(const Network& network, const Dataset& data, const TrainerDesc& desc)
    : network_(network),
      data_(with_image_shape(data, network.architecture(), desc.augmentation)),
      desc_(desc),
      batch_(empty_batch(data_, desc)),
      inputs_(network_inputs(batch_, desc.augmentation)),
      augmenting_(network.device(), desc.seed),
      pass_(network, inputs_, {.seed = desc.seed, .precision = desc.precision}),
      optimizer_(network.parameters(), desc.optimizer),
      batches_(network.device(), data.rows(), batch_.rows(), desc.seed),
      step_(network.device(), [&](hal::Commands& commands) { record_step(commands); }),
      fetch_(network.device().record()) {
  record_fetch(fetch_);
}

void Trainer::record_fetch(hal::Commands& commands) const {
  if (data_.holds_bytes())
    compute::gather(commands, batch_.bytes, data_.bytes, batches_.indices);
  else
    compute::gather(commands, batch_.inputs, data_.inputs, batches_.indices);
  compute::gather(commands, batch_.targets, data_.targets, batches_.indices);
  if (changes_images(desc_.augmentation) || data_.holds_bytes())
    prepare_images(commands, inputs_, batch_, desc_.augmentation, augmenting_.state());
}

// The next batch is chosen beside the backward pass and fetched beside the update, so it adds nothing to the longest
// chain.
void Trainer::record_step(hal::Commands& commands) const {
  record_passes(commands, pass_, desc_.loss, batch_.targets, batches_.row_losses, [&] {
    batches_.advance(commands);
    if (changes_images(desc_.augmentation)) augmenting_.advance(commands);
  });
  optimizer_.step(commands);
  record_fetch(commands);
}

void Trainer::train(std::uint64_t steps) {
  // The last step fetched this batch already, but the data may have changed since.
  network_.device().submit(fetch_);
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
    blame_targets(desc_.loss, data_.targets, pass_.outputs().columns());
    fail(ErrorCode::not_finite, "the loss is {} at step {}; lower the learning rate or clip the gradients",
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
  file.metadata["gimbal.trainer.seed"] = std::to_string(desc_.seed);
  file.metadata["gimbal.trainer.batch"] = std::to_string(batches_.indices.size());
  file.metadata["gimbal.trainer.samples"] = std::to_string(data_.rows());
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
  expect("trainer.seed", std::to_string(desc_.seed));
  expect("trainer.batch", std::to_string(batches_.indices.size()));
  expect("trainer.samples", std::to_string(data_.rows()));
  const std::uint64_t steps = checkpoint.integer("gimbal.trainer.steps");
  const Tensor& losses = checkpoint.tensor("trainer.losses", {steps_in_epoch(steps)});

  optimizer_.restore(checkpoint);
  network_.parameters().write(network_.parameters().values(), checkpoint);
  network_.statistics().write(network_.statistics().values(), checkpoint);
  batches_.losses.slice(0, losses.values.size()).write(losses.values);
  steps_ = steps;
  batches_.seek(steps);
  pass_.random().reset(desc_.seed, steps);
  augmenting_.reset(desc_.seed, steps);
}

}  // namespace gimbal::ml

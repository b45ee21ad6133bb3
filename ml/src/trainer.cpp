#include <gimbal/compute/primitives.hpp>
#include <gimbal/ml/trainer.hpp>

#include <cmath>
#include <limits>

#include "refuse.hpp"
#include "trainer.kernel.hpp"

namespace gimbal::ml {
namespace {

// A submit costs a GPU about as much as a small layer does, so several steps share one.
constexpr std::uint32_t steps_in_many = 8;

Dataset empty_batch(const Dataset& data, const TrainerDesc& desc) {
  const std::uint64_t samples = data.inputs.rows();
  if (samples == 0 || samples > std::numeric_limits<std::uint32_t>::max() || data.targets.rows() != samples) {
    refuse(ErrorCode::invalid_argument,
           "training needs from 1 to 2^32 - 1 rows of inputs and as many of targets, not {} and {}", samples,
           data.targets.rows());
  }
  if (desc.batch == 0 || !desc.loss)
    refuse(ErrorCode::invalid_argument, "training needs a loss, and a batch of at least 1");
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
      indices_(network.device(), batch_.inputs.rows(), "batch indices"),
      cursor_(network.device(), 1, "batch cursor"),
      row_losses_(network.device(), indices_.size(), "row losses"),
      history_(network.device(), data.inputs.rows() / indices_.size(), "batch losses"),
      one_step_(network.device().record()),
      many_steps_(network.device().record()) {
  record_step(one_step_, desc.loss);
  for (std::uint32_t i = 0; i < steps_in_many; ++i) record_step(many_steps_, desc.loss);
  seek(0);
}

void Trainer::choose_batch(hal::Commands& commands, bool after_step) const {
  const uint4 seed = compute::random_state(seed_, 0);
  const uint4 sizes{static_cast<std::uint32_t>(indices_.size()), steps_per_epoch(),
                    static_cast<std::uint32_t>(data_.inputs.rows()), 0};
  commands.dispatch(trainer_kernels::choose_batch, 1, indices_, cursor_, history_, row_losses_, uint2{seed.x, seed.y},
                    sizes, after_step ? 1U : 0U);
}

// The next batch is chosen and fetched beside the backward pass and the update, so it adds nothing to the longest
// chain.
void Trainer::record_step(hal::Commands& commands, const Loss& loss) const {
  compute::gather(commands, batch_.inputs, data_.inputs, indices_);
  compute::gather(commands, batch_.targets, data_.targets, indices_);
  pass_.forward(commands);
  loss(commands, {pass_.outputs(), batch_.targets, row_losses_, pass_.output_gradients()});
  choose_batch(commands, true);
  pass_.backward(commands);
  optimizer_.step(commands);
}

void Trainer::seek(std::uint64_t step) {
  steps_ = step;
  cursor_.write(std::array{uint2{static_cast<std::uint32_t>(step % steps_per_epoch()),
                                 static_cast<std::uint32_t>(step / steps_per_epoch())}});
  pass_.random().reset(seed_, step);
  hal::Commands commands = network_.device().record();
  choose_batch(commands, false);
  network_.device().submit(commands);
}

void Trainer::train(std::uint64_t steps) {
  for (std::uint64_t left = steps; left > 0;) {
    const std::uint32_t taken = left >= steps_in_many ? steps_in_many : 1;
    network_.device().submit(taken == 1 ? one_step_ : many_steps_);
    steps_ += taken;
    left -= taken;
  }
}

std::uint64_t Trainer::steps_in_epoch(std::uint64_t steps) const {
  return steps == 0 ? 0 : (steps - 1) % steps_per_epoch() + 1;
}

std::vector<float> Trainer::losses() const {
  std::vector<float> losses = history_.slice(0, steps_in_epoch(steps_)).read();
  for (std::size_t i = 0; i < losses.size(); ++i) {
    if (std::isfinite(losses[i])) continue;
    refuse(ErrorCode::not_finite,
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
  file.metadata["gimbal.trainer.batch"] = std::to_string(indices_.size());
  file.metadata["gimbal.trainer.samples"] = std::to_string(data_.inputs.rows());
  return file;
}

void Trainer::restore(const TensorFile& checkpoint) {
  if (!checkpoint.metadata.contains("gimbal.trainer.steps"))
    refuse(ErrorCode::bad_file, "{}: it is no training checkpoint, as it has no optimiser or random state",
           checkpoint.path);
  const auto expect = [&](const std::string& key, const std::string& own) {
    if (checkpoint.text("gimbal." + key) == own) return;
    refuse(ErrorCode::bad_file, "{}: its {} is {:.200}, but this run's is {}", checkpoint.path, key,
           checkpoint.text("gimbal." + key), own);
  };
  expect("architecture", network_.architecture().text());
  expect("trainer.seed", std::to_string(seed_));
  expect("trainer.batch", std::to_string(indices_.size()));
  expect("trainer.samples", std::to_string(data_.inputs.rows()));
  const std::uint64_t steps = checkpoint.integer("gimbal.trainer.steps");
  const Tensor& losses = checkpoint.tensor("trainer.losses", {steps_in_epoch(steps)});

  optimizer_.restore(checkpoint);
  network_.parameters().write(network_.parameters().values(), checkpoint);
  history_.slice(0, losses.values.size()).write(losses.values);
  seek(steps);
}

}  // namespace gimbal::ml

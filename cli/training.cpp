#include "training.hpp"

#include "training_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gimbal/hal/detail/console.hpp>
#include <gimbal/hal/detail/files.hpp>
#include <gimbal/hal/detail/interrupt.hpp>
#include <gimbal/ml/detail/checkpoint_path.hpp>

#include <chrono>
#include <numeric>

namespace gimbal::cli {
namespace {

using detail::interrupted;
using detail::tell;

ml::Architecture architecture_of(const Recipe& recipe, std::uint32_t inputs) {
  ml::Architecture architecture{inputs, {}};
  for (const std::uint32_t width : recipe.hidden) {
    architecture.layers.push_back(ml::linear(width));
    if (recipe.layer_norm) architecture.layers.push_back(ml::layer_norm());
    architecture.layers.push_back(ml::layer_named(recipe.activation));
    if (recipe.dropout != 0) architecture.layers.push_back(ml::dropout(recipe.dropout));
  }
  architecture.layers.push_back(ml::linear(recipe.classes));
  return architecture;
}

ml::TrainerDesc trainer_desc(const Recipe& recipe, std::uint64_t samples) {
  using Method = ml::OptimizerDesc::Method;
  using Shape = ml::Schedule::Shape;
  const std::uint64_t epoch = std::max<std::uint64_t>(samples / recipe.batch, 1);
  const auto steps = [&](std::uint64_t epochs) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(epochs * epoch, ~0U));
  };
  // The default takes no account of --epochs, so a finished run can be resumed for more as if it had never stopped.
  const std::map<std::string, ml::Schedule> schedules{{"constant", {}},
                                                      {"exponential", {Shape::exponential, steps(20), 0.02F}},
                                                      {"linear", {Shape::linear, steps(recipe.epochs)}},
                                                      {"cosine", {Shape::cosine, steps(recipe.epochs)}}};
  const std::map<std::string, Method> methods{{"sgd", Method::sgd}, {"adam", Method::adam}, {"adamw", Method::adamw}};
  return {.batch = recipe.batch,
          .optimizer = {.method = methods.at(recipe.optimizer),
                        .learning_rate = recipe.learning_rate,
                        .weight_decay = recipe.weight_decay,
                        .clip_norm = recipe.clip,
                        .schedule = schedules.at(recipe.schedule)},
          .seed = recipe.seed,
          .precision = recipe.tf32 ? compute::Precision::tf32 : compute::Precision::fp32};
}

/// Trains to the end of the epoch or to Ctrl-C, in spells that grow to about a tenth of a second. Returns the time
/// taken.
double train_epoch(ml::Trainer& trainer, std::uint32_t epochs, std::uint64_t& spell) {
  const std::uint64_t length = trainer.steps_per_epoch();
  const std::uint64_t epoch = trainer.steps() / length + 1;
  const detail::ProgressLine line;
  double seconds = 0;
  while (trainer.steps() < epoch * length && !interrupted()) {
    const auto start = std::chrono::steady_clock::now();
    trainer.train(std::min(spell, epoch * length - trainer.steps()));
    trainer.losses();  // Waits, and stops a run that has diverged.
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    seconds += taken.count();
    if (taken.count() < 0.05 && spell < length) spell *= 2;
    line.show(static_cast<double>(trainer.steps() - (epoch - 1) * length) / static_cast<double>(length),
              fmt::format("epoch {}/{}", epoch, epochs));
  }
  return seconds;
}

/// Trains up to the recipe's last epoch. Returns false if Ctrl-C cut it short.
bool train_epochs(const TrainingJob& job, ml::Trainer& trainer, const ml::Network& network, const ml::Dataset& test,
                  const ml::detail::CheckpointPath::Writer& write) {
  ml::detail::CheckpointPath checkpoint(job.save, job.resume ? job.resume->path : "");
  checkpoint.announce();
  ml::detail::warn_of_replacing(job.save_weights);

  const std::uint64_t length = trainer.steps_per_epoch();
  const std::uint64_t last_step = job.recipe.epochs * length;
  const auto save = [&] {
    const bool last = trainer.steps() >= last_step;
    detail::attempt_all({[&] { checkpoint.save(last, write); },
                         [&] {
                           if (last && !job.save_weights.empty()) network.model().save(job.save_weights);
                         }});
  };
  if (trainer.steps() >= last_step) {
    tell(fmt::format("The checkpoint has finished epoch {}; raise --epochs to go on", trainer.steps() / length));
    save();
  }

  for (std::uint64_t spell = 1; trainer.steps() < last_step;) {
    const std::uint64_t epoch = trainer.steps() / length + 1;
    const double seconds = train_epoch(trainer, job.recipe.epochs, spell);
    if (trainer.steps() < epoch * length) {
      const std::string path = checkpoint.save_interrupted(write);
      tell(fmt::format("\nInterrupted after step {0}. Go on with --resume {1} --save {1}", trainer.steps(), path));
      return false;
    }

    save();
    const std::vector<float> losses = trainer.losses();
    job.report({epoch, std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size()),
                ml::accuracy(network, test), seconds});
  }
  return true;
}

}  // namespace

std::map<std::string, std::string> Recipe::flags() const {
  using fmt::to_string;
  return {{"hidden", to_string(fmt::join(hidden, ","))},
          {"activation", activation},
          {"dropout", to_string(dropout)},
          {"layer-norm", to_string(layer_norm)},
          {"classes", to_string(classes)},
          {"batch", to_string(batch)},
          {"epochs", to_string(epochs)},
          {"seed", to_string(seed)},
          {"optimizer", optimizer},
          {"learning-rate", to_string(learning_rate)},
          {"weight-decay", to_string(weight_decay)},
          {"clip", to_string(clip)},
          {"schedule", schedule},
          {"tf32", to_string(tf32)}};
}

ml::Samples read_test_samples(const std::string& folder, const ml::Architecture& architecture,
                              const std::string& owner) {
  ml::Samples samples = ml::read_idx(folder, "t10k", architecture.outputs());
  if (samples.input_columns == architecture.inputs) return samples;
  throw Error(ErrorCode::bad_file,
              fmt::format("the t10k images in {} have {} pixels, which does not match the {} of {}", folder,
                          samples.input_columns, architecture.inputs, owner));
}

bool train(const TrainingJob& job) {
  const Recipe& recipe = job.recipe;
  detail::check_destination(job.save);
  detail::check_destination(job.save_weights);

  const hal::Device device = hal::Device::open({.backend = job.backend, .overrides = !job.portable});
  const TrainingData data(job, device);
  const ml::Floats& inputs = data.samples().inputs;
  const ml::Architecture architecture = architecture_of(recipe, static_cast<std::uint32_t>(inputs.columns()));
  const auto test = ml::Dataset::upload(device, read_test_samples(job.data, architecture, "the train images"));
  const ml::Network network(device, ml::Model::random(architecture, recipe.seed));
  ml::Trainer trainer(network, data.samples(), trainer_desc(recipe, inputs.rows()));
  if (job.resume) {
    trainer.restore(*job.resume);
    data.check_against_losses(job, network, trainer.losses());
  }

  const detail::InterruptScope interrupt_scope;
  tell(fmt::format("Training {} on {} ({}), {} steps an epoch", architecture.text(), device.info().backend,
                   device.info().name, trainer.steps_per_epoch()));
  return train_epochs(job, trainer, network, test, [&](const std::string& path) {
    ml::TensorFile checkpoint = trainer.checkpoint();
    for (const auto& [flag, value] : recipe.flags()) checkpoint.metadata[recipe_prefix + flag] = value;
    data.note_in(checkpoint);
    checkpoint.write(path);
  });
}

}  // namespace gimbal::cli

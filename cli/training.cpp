#include "training.hpp"

#include "training_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gimbal/ml/detail/training_loop.hpp>
#include <gimbal/support/console.hpp>
#include <gimbal/support/files.hpp>

#include <numeric>

namespace gimbal::cli {
namespace {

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

class ClassifierTraining final : public ml::detail::TrainingLoop {
public:
  explicit ClassifierTraining(const TrainingJob& job)
      : TrainingLoop({job.save, job.resume ? job.resume->path : "", job.save_weights}),
        job_(job),
        device_(hal::Device::open({.backend = job.backend, .overrides = !job.portable})),
        data_(job, device_),
        architecture_(architecture_of(job.recipe, static_cast<std::uint32_t>(data_.samples().inputs.columns()))),
        test_(ml::Dataset::upload(device_, read_test_samples(job.data, architecture_, "the train images"))),
        network_(device_, ml::Model::random(architecture_, job.recipe.seed)),
        trainer_(network_, data_.samples(), trainer_desc(job.recipe, data_.samples().inputs.rows())) {
    if (!job.resume) return;
    trainer_.restore(*job.resume);
    data_.check_against_losses(job, network_, trainer_.losses());
  }

  std::uint64_t epoch_steps() const { return trainer_.steps_per_epoch(); }

private:
  void announce() override {
    tell(fmt::format("Training {} on {} ({}), {} steps an epoch", architecture_.text(), device_.info().backend,
                     device_.info().name, epoch_steps()));
    if (steps() / epoch_steps() >= job_.recipe.epochs)
      tell(fmt::format("The checkpoint has finished epoch {}; raise --epochs to go on", steps() / epoch_steps()));
  }

  std::uint64_t steps() const override { return trainer_.steps(); }
  std::string progress() const override {
    return fmt::format("epoch {}/{}", steps() / epoch_steps() + 1, job_.recipe.epochs);
  }

  /// In spells that grow to about a tenth of a second.
  void train(std::uint64_t goal, const std::function<bool()>& go_on) override {
    constexpr double shortest_spell = 0.05;
    while (steps() < goal && go_on()) {
      const double start = seconds();
      trainer_.train(std::min(spell_, goal - steps()));
      trainer_.losses();  // Waits, and stops a run that has diverged.

      const double taken = seconds() - start;
      train_seconds_ = train_seconds_.value_or(0) + taken;
      if (taken < shortest_spell && spell_ < epoch_steps()) spell_ *= 2;
    }
  }

  void evaluate(bool /*last*/) override {
    const std::optional<double> taken = std::exchange(train_seconds_, {});
    if (!taken) return;
    const std::vector<float> losses = trainer_.losses();
    const double mean_loss = std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size());
    report_ = {steps() / epoch_steps(), mean_loss, ml::accuracy(network_, test_), *taken};
  }

  void report() override {
    if (const std::optional<EpochReport> made = std::exchange(report_, {})) job_.report(*made);
  }

  void write_checkpoint(const std::string& path) override {
    ml::TensorFile checkpoint = trainer_.checkpoint();
    for (const auto& [flag, value] : job_.recipe.flags()) checkpoint.metadata[recipe_prefix + flag] = value;
    data_.note_in(checkpoint);
    checkpoint.write(path);
  }

  void write_result(const std::string& path) override { network_.model().save(path); }

  const TrainingJob& job_;
  const hal::Device device_;
  const TrainingData data_;
  const ml::Architecture architecture_;
  const ml::Dataset test_;
  const ml::Network network_;
  ml::Trainer trainer_;
  std::uint64_t spell_ = 1;
  std::optional<double> train_seconds_;  ///< Since the last epoch ended, if there was any training.
  std::optional<EpochReport> report_;
};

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
  detail::check_destination(job.save);
  detail::check_destination(job.save_weights);

  ClassifierTraining training(job);
  return training.run(job.recipe.epochs * training.epoch_steps(), training.epoch_steps());
}

}  // namespace gimbal::cli

#include "training.hpp"

#include "training_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gimbal/ml/detail/training_loop.hpp>
#include <gimbal/support/console.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>

#include <numeric>

namespace gimbal::cli {
namespace {

using detail::tell;

ml::Architecture hidden_layers(const Recipe& recipe, const ml::SampleShape& inputs) {
  if (!recipe.layers.empty()) return architecture_for(inputs, recipe.layers);

  ml::Architecture architecture{static_cast<std::uint32_t>(inputs.size()), {}};
  for (const std::uint32_t width : recipe.hidden) {
    architecture.layers.push_back(ml::linear(width));
    if (recipe.layer_norm) architecture.layers.push_back(ml::layer_norm());
    architecture.layers.push_back(ml::layer_named(recipe.activation));
    if (recipe.dropout != 0) architecture.layers.push_back(ml::dropout(recipe.dropout));
  }
  return architecture;
}

/// A table's network takes and gives the table's own units, so it is all that a program needs.
ml::Model first_model(const Recipe& recipe, const TrainingData& data) {
  ml::Architecture architecture = hidden_layers(recipe, data.train.shape);
  std::vector<ml::Layer>& layers = architecture.layers;
  if (architecture.output_shape().is_image()) layers.push_back(ml::flatten());
  layers.push_back(ml::linear(data.outputs));
  if (!data.input_moments.empty()) layers.insert(layers.begin(), ml::standardize());
  if (!data.target_moments.empty()) layers.push_back(ml::unstandardize());

  ml::Model model = ml::Model::random(architecture, recipe.seed);
  for (const auto& [name, tensor] : data.input_moments) model.tensors["0." + name] = tensor;
  for (const auto& [name, tensor] : data.target_moments)
    model.tensors[fmt::format("{}.{}", layers.size() - 1, name)] = tensor;
  return model;
}

/// Errors in real values count in each column's standard deviations, so that its units do not matter.
ml::Loss loss_for(const TrainingData& data) {
  if (data.target_moments.empty()) return ml::cross_entropy();
  const ml::Formula deviation =
      compute::Array<float>(data.train.targets.device(), data.target_moments.at("deviation").values, "deviations");
  const auto error = [=](const ml::Formula& output, const ml::Formula& target) {
    return (output - target) / deviation;
  };
  return ml::elementwise_loss([=](const ml::Formula& y, const ml::Formula& t) { return error(y, t) * error(y, t); },
                              [=](const ml::Formula& y, const ml::Formula& t) { return 2 * error(y, t) / deviation; });
}

ml::TrainerDesc trainer_desc(const Recipe& recipe, const TrainingData& data) {
  using Method = ml::OptimizerDesc::Method;
  using Shape = ml::Schedule::Shape;
  const std::uint64_t epoch = std::max<std::uint64_t>(data.train.rows() / recipe.batch, 1);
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
          .loss = loss_for(data),
          .optimizer = {.method = methods.at(recipe.optimizer),
                        .learning_rate = recipe.learning_rate,
                        .weight_decay = recipe.weight_decay,
                        .clip_norm = recipe.clip,
                        .schedule = schedules.at(recipe.schedule)},
          .seed = recipe.seed,
          .precision = recipe.tf32 ? compute::Precision::tf32 : compute::Precision::fp32,
          .augmentation = {recipe.shift, recipe.flip}};
}

class SupervisedTraining final : public ml::detail::TrainingLoop {
public:
  explicit SupervisedTraining(const TrainingJob& job)
      : TrainingLoop({job.save, job.resume ? job.resume->path : "", job.save_weights}),
        job_(job),
        device_(hal::Device::open({.backend = job.backend, .overrides = !job.portable})),
        data_(job, device_),
        network_(device_, first_model(job.recipe, data_)),
        trainer_(network_, data_.train, trainer_desc(job.recipe, data_)) {
    if (!job.resume) return;
    trainer_.restore(*job.resume);
    data_.check_against_losses(job, network_, trainer_.losses());
  }

  std::uint64_t epoch_steps() const { return trainer_.steps_per_epoch(); }

private:
  void announce() override {
    tell(fmt::format("Training {} on {} ({}), {} steps an epoch", network_.architecture().text(),
                     device_.info().backend, device_.info().name, epoch_steps()));
    if (const std::optional<TableColumns>& columns = data_.columns) {
      tell(fmt::format("It predicts {} as {} from {:.500}; {} rows train it, and {} test it",
                       fmt::join(columns->targets, ", "),
                       columns->classes.empty() ? "real values" : fmt::format("{} classes", columns->classes.size()),
                       fmt::to_string(fmt::join(columns->inputs, ", ")), data_.train.rows(), data_.test.rows()));
    }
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
    report_ = {steps() / epoch_steps(), mean_loss, score(network_, data_.test, data_.columns), *taken};
  }

  void report() override {
    if (const std::optional<EpochReport> made = std::exchange(report_, {})) job_.report(*made);
  }

  void write_checkpoint(const std::string& path) override {
    ml::TensorFile checkpoint = trainer_.checkpoint();
    for (const auto& [flag, value] : job_.recipe.flags()) checkpoint.metadata[recipe_prefix + flag] = value;
    for (const auto& [flag, value] : job_.recipe.optional_flags())
      if (value != Recipe().optional_flags().at(flag)) checkpoint.metadata[recipe_prefix + flag] = value;
    data_.note_in(checkpoint);
    data_.note_columns_in(checkpoint);
    checkpoint.write(path);
  }

  void write_result(const std::string& path) override {
    ml::TensorFile file;
    network_.model().add_to(file);
    data_.note_columns_in(file);
    file.write(path);
  }

  const TrainingJob& job_;
  const hal::Device device_;
  const TrainingData data_;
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

std::map<std::string, std::string> Recipe::optional_flags() const {
  using fmt::to_string;
  return {
      {"layers", layers},   {"shift", to_string(shift)}, {"flip", to_string(flip)}, {"held-out", to_string(held_out)},
      {"targets", targets}, {"inputs", inputs},          {"decimal", decimal}};
}

ml::Architecture architecture_for(const ml::SampleShape& inputs, const std::string& layers) {
  ml::Architecture given = ml::Architecture::parse(layers);
  if (given.inputs != 0 && given.inputs != inputs.size())
    fail(ErrorCode::invalid_argument, "--layers starts with inputs of {}, but the data has {}",
         given.input_shape().text(), inputs.text());

  if (given.inputs == 0) {
    const auto is_for_images = [&](std::string_view word) { return layers.find(word) != std::string::npos; };
    const bool as_image = std::ranges::any_of(std::array{"conv:", "_pool", "flatten"}, is_for_images);
    given = ml::Architecture::of(as_image ? inputs : ml::SampleShape{static_cast<std::uint32_t>(inputs.size())},
                                 given.layers);
  }
  given.output_shape();
  return given;
}

bool train(const TrainingJob& job) {
  detail::check_destination(job.save);
  detail::check_destination(job.save_weights);

  SupervisedTraining training(job);
  return training.run(job.recipe.epochs * training.epoch_steps(), training.epoch_steps());
}

}  // namespace gimbal::cli

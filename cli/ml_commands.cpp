// The flags of gimbal train and gimbal eval.
#include <gimbal/hal/trace.hpp>
#include <gimbal/support/flags.hpp>

#include "command.hpp"
#include "output.hpp"
#include "training.hpp"
#include "training_data.hpp"

namespace gimbal::cli {
namespace {

std::string layer_complaint(const std::string& text) {
  try {
    ml::layer_named(text);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

void add_common_flags(CLI::App& app, std::string& data, std::string& backend, std::string& trace, bool& json) {
  app.option_defaults()->always_capture_default();
  data = ml::detail::fashion_mnist_folder;
  detail::add_file_flag(app, "--data", data, "A folder of IDX files named as MNIST's", "FOLDER");
  app.add_option("--compute", backend, "The back end, as NAME or NAME:INDEX");
  detail::add_trace_flag(app, trace);
  app.add_flag("--json", json, "Print one JSON object a line");
}

void add_recipe_flags(CLI::App& app, Recipe& recipe) {
  const CLI::Validator count = detail::count_between(1, 1 << 24);
  const CLI::Validator amount = detail::amount_between(0, 1e30);
  app.add_option("--hidden", recipe.hidden, "The widths of the hidden layers")->delimiter(',')->transform(count);
  app.add_option("--activation", recipe.activation, "relu, leaky_relu[:SLOPE], tanh, sigmoid or elu[:ALPHA]")
      ->check(layer_complaint);
  app.add_option("--dropout", recipe.dropout, "The chance of dropping a hidden unit")
      ->check(detail::amount_between(0, 0.99));
  app.add_flag("--layer-norm", recipe.layer_norm, "Normalise each hidden layer");
  app.add_option("--classes", recipe.classes, "Labels run from 0 to below this")
      ->transform(detail::count_between(1, 256));
  app.add_option("--batch", recipe.batch, "Samples a step")->transform(count);
  app.add_option("--epochs", recipe.epochs, "The epoch to stop after")->transform(count);
  app.add_option("--seed", recipe.seed, "Of the first weights, the shuffles and dropout")
      ->transform(detail::count_between(0, UINT64_MAX));
  app.add_option("--optimizer", recipe.optimizer, "How gradients become steps")
      ->check(CLI::IsMember({"sgd", "adam", "adamw"}));
  app.add_option("--learning-rate", recipe.learning_rate, "At the start of the schedule")->check(amount);
  app.add_option("--weight-decay", recipe.weight_decay, "By default 0.05 for adamw, and 0 for the others")
      ->check(amount);
  app.add_option("--clip", recipe.clip, "The largest norm of the gradients; 0 for no limit")->check(amount);
  app.add_option("--schedule", recipe.schedule, "How the learning rate falls")
      ->check(CLI::IsMember({"constant", "exponential", "linear", "cosine"}));
  app.add_flag("--tf32", recipe.tf32, "Let the back end multiply in TF32");
}

/// Takes the flags that were not given from the checkpoint. Of those that were, only --epochs may differ from it.
void adopt_recipe(CLI::App& app, const Recipe& recipe, const ml::TensorFile& checkpoint) {
  if (!checkpoint.metadata.contains(recipe_prefix + "epochs"))
    throw Error(ErrorCode::bad_file, checkpoint.path + " is no checkpoint of gimbal train; --save makes one");
  for (const auto& [flag, given] : recipe.flags()) {
    const std::string& stored = checkpoint.text(recipe_prefix + flag);
    CLI::Option& option = *app.get_option("--" + flag);
    if (option.count() != 0 && flag != "epochs" && given != stored)
      throw CLI::ValidationError(
          fmt::format("{} was trained with --{} {}, not {}", checkpoint.path, flag, stored, given));
    if (option.count() != 0) continue;
    try {
      option.add_result(stored)->run_callback();
    } catch (const CLI::Error& error) {
      throw Error(ErrorCode::bad_file, fmt::format("{}: {}", checkpoint.path, error.what()));
    }
  }
}

/// The files of a data folder, and one more.
std::vector<detail::FlaggedFile> files_read(const std::string& folder, detail::FlaggedFile other) {
  std::vector<detail::FlaggedFile> files{std::move(other)};
  for (const char* part : {"train", "t10k"}) {
    try {
      for (const std::string& path : ml::detail::idx_files(folder, part)) files.push_back({"--data", path});
    } catch (const Error&) {
      continue;  // A part that is missing is reported if it is read.
    }
  }
  return files;
}

int run_train(int argc, char** argv) {
  CLI::App app("Trains a classifier on images.", "gimbal train");
  TrainingJob job;
  std::string resume;
  std::string trace_path;
  bool json = false;
  add_common_flags(app, job.data, job.backend, trace_path, json);
  add_recipe_flags(app, job.recipe);
  app.add_flag("--portable", job.portable, "Use none of the back end's overrides");
  detail::add_file_flag(app, "--save", job.save, "Write a checkpoint here after each epoch, and on Ctrl-C");
  detail::add_file_flag(app, "--save-weights", job.save_weights, "Write the weights alone here at the end");
  detail::add_file_flag(app, "--resume", resume, "Go on from a checkpoint, with its settings");
  try {
    app.parse(argc, argv);
    if (!resume.empty()) adopt_recipe(app, job.recipe, job.resume.emplace(ml::TensorFile::read(resume)));
    job.data_given = app.count("--data") != 0;
    if (job.resume && !job.data_given) job.data = data_folder_of(*job.resume);
    detail::check_files_apart(files_read(job.data, {"--resume", resume}),
                              {{"--save", job.save}, {"--save-weights", job.save_weights}, {"--trace", trace_path}});
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_usage;
  }
  // Added to the gradient, as the other two do it, AdamW's amount would swamp the loss.
  if (app.count("--weight-decay") == 0 && job.recipe.optimizer != "adamw") job.recipe.weight_decay = 0;

  job.report = [json](const EpochReport& done) {
    if (json) {
      print_json({{"epoch", done.epoch},
                  {"loss", done.loss},
                  {"test_accuracy", done.test_accuracy},
                  {"train_seconds", done.train_seconds}});
      return;
    }
    print_line(fmt::format("epoch {:>2}  loss {:.4f}  test accuracy {:.2f}%  {:.3f} s", done.epoch, done.loss,
                           done.test_accuracy * 100, done.train_seconds));
  };
  hal::Trace trace(trace_path);

  const bool finished = train(job);
  trace.finish();
  return finished ? 0 : exit_failure;
}

int run_eval(int argc, char** argv) {
  CLI::App app("Scores a classifier on the test images.", "gimbal eval");
  std::string data;
  std::string backend;
  std::string weights;
  std::string trace_path;
  std::vector<std::string> activations;
  bool json = false;
  add_common_flags(app, data, backend, trace_path, json);
  detail::add_file_flag(app, "--weights", weights, "A safetensors file or a checkpoint")->required();
  app.add_option("--activations,--activation", activations,
                 "For a file from PyTorch: the activation after each hidden layer, or all modules without weights")
      ->delimiter(',')
      ->check(layer_complaint);
  try {
    app.parse(argc, argv);
    detail::check_files_apart(files_read(data, {"--weights", weights}), {{"--trace", trace_path}});
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_usage;
  }

  hal::Trace trace(trace_path);
  ml::LoadOptions options;
  for (const std::string& name : activations) options.activations.push_back(ml::layer_named(name));
  const ml::Model model = ml::Model::load(weights, options);
  const ml::Samples samples = read_test_samples(data, model.architecture, "the inputs in " + weights);
  const hal::Device device = hal::Device::open({.backend = backend});
  const double accuracy = ml::accuracy(ml::Network(device, model), ml::Dataset::upload(device, samples));
  trace.finish();
  if (json)
    print_json({{"test_accuracy", accuracy}, {"samples", samples.targets.size()}, {"compute", device.info().backend}});
  else
    print_line(fmt::format("test accuracy {:.2f}% on {} images", accuracy * 100, samples.targets.size()));
  return 0;
}

const Command train_command{"train", "Train a classifier", run_train};
const Command eval_command{"eval", "Score a classifier's weights", run_eval};

}  // namespace
}  // namespace gimbal::cli

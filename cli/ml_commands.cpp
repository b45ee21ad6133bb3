// The flags of gimbal train and gimbal eval.
#include <gimbal/hal/trace.hpp>
#include <gimbal/support/flags.hpp>

#include "command.hpp"
#include "evaluation.hpp"
#include "output.hpp"
#include "training.hpp"
#include "training_data.hpp"

namespace gimbal::cli {
namespace {

/// For `Option::check`: what `parse` throws is the complaint.
template <class Parse> CLI::Validator parsed_by(const Parse& parse) {
  return {[=](const std::string& text) {
            try {
              parse(text);
              return std::string();
            } catch (const Error& error) {
              return std::string(error.what());
            }
          },
          ""};
}

CLI::Option* add_layers_flag(CLI::App& app, std::string& layers, const std::string& help) {
  return app.add_option("--layers", layers, help)->check(parsed_by([](const std::string& text) {
    ml::Architecture::parse(text);
  }));
}

void add_table_flags(CLI::App& app, Recipe& recipe) {
  app.add_option("--targets,--target", recipe.targets, "For a table: the columns to predict, with commas between");
  app.add_option("--inputs", recipe.inputs,
                 "For a table: the columns to predict them from; by default, all the others");
  app.add_option("--decimal", recipe.decimal, "For a table whose numbers do not show it")
      ->check(CLI::IsMember({"point", "comma"}));
}

/// Refuses flags that the data would leave without effect.
void check_flags_suit(const CLI::App& app, const std::string& data) {
  const bool table = is_table(data);
  if (!table && !detail::file_exists(data)) return;  // That is reported when it is read.
  for (const char* flag :
       table ? std::vector{"--shift", "--flip"} : std::vector{"--targets", "--inputs", "--decimal"}) {
    const CLI::Option* option = app.get_option_no_throw(flag);
    if (option && option->count() != 0)
      throw CLI::ValidationError(
          fmt::format("{} is for {}, which {} is not", flag, table ? "images" : "a table", data));
  }
}

void add_common_flags(CLI::App& app, std::string& data, std::string& backend, std::string& trace, bool& json) {
  app.option_defaults()->always_capture_default();
  data = ml::detail::fashion_mnist_folder;
  detail::add_file_flag(app, "--data", data, "A folder of IDX files named as MNIST's, or a CSV table", "PATH");
  app.add_option("--compute", backend, "The back end, as NAME or NAME:INDEX");
  detail::add_trace_flag(app, trace);
  app.add_flag("--json", json, "Print one JSON object a line");
}

void add_recipe_flags(CLI::App& app, Recipe& recipe) {
  const CLI::Validator count = detail::count_between(1, 1 << 24);
  const CLI::Validator amount = detail::amount_between(0, 1e30);
  app.add_option("--hidden", recipe.hidden, "The widths of the hidden layers")->delimiter(',')->transform(count);
  app.add_option("--activation", recipe.activation,
                 "relu, leaky_relu[:SLOPE], prelu, tanh, sigmoid, elu[:ALPHA], gelu or silu")
      ->check(parsed_by(ml::layer_named));
  app.add_option("--dropout", recipe.dropout, "The chance of dropping a hidden unit")
      ->check(detail::amount_between(0, 0.99));
  app.add_flag("--layer-norm", recipe.layer_norm, "Normalise each hidden layer");
  add_layers_flag(app, recipe.layers, "Every layer but the last linear one, such as conv:32:3,relu,max_pool:2,flatten")
      ->excludes("--hidden", "--activation", "--dropout", "--layer-norm");
  app.add_option("--classes", recipe.classes,
                 "Labels run from 0 to below this. For a table: its target is one of so many classes")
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
  app.add_option("--shift", recipe.shift, "Move each training image by up to this many pixels")
      ->transform(detail::count_between(0, 4096));
  app.add_flag("--flip", recipe.flip, "Mirror half of the training images");
  app.add_option("--held-out", recipe.held_out,
                 "The share of the samples to test on and not train on; for a table, 0.2")
      ->check(detail::amount_between(0, 0.99));
  add_table_flags(app, recipe);
}

/// Tables are far smaller than sets of images.
void take_table_defaults(const CLI::App& app, Recipe& recipe) {
  const auto unless_given = [&]<class T>(const char* flag, T& setting, std::type_identity_t<T> value) {
    if (app.count(flag) == 0) setting = std::move(value);
  };
  unless_given("--hidden", recipe.hidden, {128, 128});
  unless_given("--activation", recipe.activation, "silu");
  unless_given("--classes", recipe.classes, 0);
  unless_given("--batch", recipe.batch, 64);
  unless_given("--epochs", recipe.epochs, 100);
  unless_given("--learning-rate", recipe.learning_rate, 5e-3F);
  unless_given("--schedule", recipe.schedule, "cosine");
  unless_given("--held-out", recipe.held_out, 0.2F);
}

/// Takes the flags that were not given from the checkpoint. Of those that were, only --epochs may differ from it.
void adopt_recipe(CLI::App& app, const Recipe& recipe, const ml::TensorFile& checkpoint) {
  if (!checkpoint.metadata.contains(recipe_prefix + "epochs"))
    throw Error(ErrorCode::bad_file, checkpoint.path + " is no checkpoint of gimbal train; --save makes one");

  std::map<std::string, std::string> flags = recipe.flags();
  flags.merge(recipe.optional_flags());
  const std::map<std::string, std::string> defaults = Recipe().optional_flags();
  for (const auto& [flag, given] : flags) {
    const bool left_out = defaults.contains(flag) && !checkpoint.metadata.contains(recipe_prefix + flag);
    const std::string& stored = left_out ? defaults.at(flag) : checkpoint.text(recipe_prefix + flag);
    CLI::Option& option = *app.get_option("--" + flag);
    if (option.count() != 0 && flag != "epochs" && given != stored)
      throw CLI::ValidationError(
          fmt::format("{} was trained with --{} {}, not {}", checkpoint.path, flag, stored, given));
    if (option.count() != 0 || (given == stored && flag != "weight-decay")) continue;
    try {
      option.add_result(stored)->run_callback();
    } catch (const CLI::Error& error) {
      throw Error(ErrorCode::bad_file, fmt::format("{}: {}", checkpoint.path, error.what()));
    }
  }
}

/// A table or the files of a data folder, and one more.
std::vector<detail::FlaggedFile> files_read(const std::string& folder, detail::FlaggedFile other) {
  std::vector<detail::FlaggedFile> files{std::move(other)};
  if (is_table(folder)) files.push_back({"--data", folder});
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
  CLI::App app("Trains a network on images or on a table.", "gimbal train");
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
    if (!resume.empty()) job.resume = ml::TensorFile::read(resume);
    job.data_given = app.count("--data") != 0;
    if (job.resume && !job.data_given) job.data = data_path_of(*job.resume);
    check_flags_suit(app, job.data);
    if (job.resume ? columns_of(*job.resume).has_value() : is_table(job.data)) take_table_defaults(app, job.recipe);
    if (job.resume) adopt_recipe(app, job.recipe, *job.resume);
    detail::check_files_apart(files_read(job.data, {"--resume", resume}),
                              {{"--save", job.save}, {"--save-weights", job.save_weights}, {"--trace", trace_path}});
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_usage;
  }
  // Added to the gradient, as the other two do it, AdamW's amount would swamp the loss.
  if (app.count("--weight-decay") == 0 && job.recipe.optimizer != "adamw") job.recipe.weight_decay = 0;

  job.report = [json](const EpochReport& done) {
    detail::Json keys{{"epoch", done.epoch}, {"loss", done.loss}};
    keys.update(done.scores.keys);
    keys["train_seconds"] = done.train_seconds;
    if (json)
      print_json(keys);
    else
      print_line(fmt::format("epoch {:>2}  loss {:.4f}  {}  {:.3f} s", done.epoch, done.loss, done.scores.text,
                             done.train_seconds));
  };
  hal::Trace trace(trace_path);

  const bool finished = train(job);
  trace.finish();
  return finished ? 0 : exit_failure;
}

int run_eval(int argc, char** argv) {
  CLI::App app("Scores a network on the test images, or on all the rows of a table.", "gimbal eval");
  Evaluation job;
  std::string trace_path;
  bool json = false;
  add_common_flags(app, job.data, job.backend, trace_path, json);
  detail::add_file_flag(app, "--weights", job.weights, "A safetensors file or a checkpoint")->required();
  app.add_option("--activations,--activation", job.activations,
                 "For a plain nn.Sequential: the activation after each hidden layer, or all modules without weights")
      ->delimiter(',')
      ->check(parsed_by(ml::layer_named));
  add_layers_flag(app, job.recipe.layers, "For any file from PyTorch: its layers, with or without the last linear one")
      ->excludes("--activations");
  app.add_option("--modules", job.modules, "Where that is ambiguous: the module of each layer that has tensors")
      ->delimiter(',')
      ->needs("--layers");
  add_table_flags(app, job.recipe);
  try {
    app.parse(argc, argv);
    check_flags_suit(app, job.data);
    detail::check_files_apart(files_read(job.data, {"--weights", job.weights}), {{"--trace", trace_path}});
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_usage;
  }

  hal::Trace trace(trace_path);
  const Scores scores = evaluate(job);
  trace.finish();
  if (json)
    print_json(scores.keys);
  else
    print_line(scores.text);
  return 0;
}

const Command train_command{"train", "Train a network on images or a table", run_train};
const Command eval_command{"eval", "Score a network's weights", run_eval};

}  // namespace
}  // namespace gimbal::cli

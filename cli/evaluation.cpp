#include "evaluation.hpp"

#include <gimbal/support/fail.hpp>

#include "output.hpp"
#include "training_data.hpp"

namespace gimbal::cli {
namespace {

/// `inputs` is asked only if a foreign file's layers need it.
ml::Model load_model(const Evaluation& job, const ml::TensorFile& file,
                     const std::function<ml::SampleShape()>& inputs) {
  ml::LoadOptions options{.modules = job.modules};
  for (const std::string& name : job.activations) options.activations.push_back(ml::layer_named(name));

  const bool names_layers = file.metadata.contains("gimbal.architecture");
  if (!job.recipe.layers.empty() && names_layers)
    tell("warning: " + file.path + " names its own layers, so --layers is not used");
  if (!job.recipe.layers.empty() && !names_layers) options.architecture = architecture_for(inputs(), job.recipe.layers);
  return ml::Model::from(file, options);
}

Scores with_summary(Scores scores, const ml::Network& network, std::uint64_t samples, std::string_view noun) {
  const std::string architecture = network.architecture().text();
  tell("The network is " + architecture);
  scores.text += fmt::format(" on {} {}", samples, noun);
  scores.keys.update(
      {{"samples", samples}, {"compute", network.device().info().backend}, {"architecture", architecture}});
  return scores;
}

Scores evaluate_images(const Evaluation& job, const ml::TensorFile& file) {
  const ml::Model model = load_model(job, file, [&] { return ml::detail::idx_image_shape(job.data, "t10k"); });
  const ml::Network network(hal::Device::open({.backend = job.backend}), model);
  const ml::Dataset images = read_test_images(network.device(), job.data, model.architecture.input_shape(),
                                              model.architecture.outputs(), "the inputs in " + job.weights);
  return with_summary(score(network, images, {}), network, images.rows(), "images");
}

Scores evaluate_table(const Evaluation& job, const ml::TensorFile& file) {
  TableRequest request{columns_of(file).value_or(TableColumns()), 0, job.recipe.decimal};
  if (!job.recipe.targets.empty()) request.columns.targets = column_names(job.recipe.targets);
  if (!job.recipe.inputs.empty()) request.columns.inputs = column_names(job.recipe.inputs);
  Table table = read_table(job.data, request);
  const ml::Model model = load_model(job, file, [&] { return ml::SampleShape{table.samples.input_columns}; });

  // Several outputs for one column of numbers are classes, numbered from 0.
  const std::uint32_t outputs = model.architecture.outputs();
  if (table.columns.classes.empty() && table.samples.target_columns == 1 && outputs > 1) {
    for (std::uint32_t i = 0; i < outputs; ++i) request.columns.classes.push_back(std::to_string(i));
    table = read_table(job.data, request);
  }

  const std::size_t needed =
      table.columns.classes.empty() ? table.columns.targets.size() : table.columns.classes.size();
  if (model.architecture.inputs != table.samples.input_columns || outputs != needed) {
    fail(ErrorCode::bad_file, "{} maps {} inputs to {} outputs, but the columns of {} need {} to {}", job.weights,
         model.architecture.inputs, outputs, job.data, table.samples.input_columns, needed);
  }

  const ml::Network network(hal::Device::open({.backend = job.backend}), model);
  const ml::Dataset rows = ml::Dataset::upload(network.device(), table.samples);
  return with_summary(score(network, rows, table.columns), network, rows.rows(), "rows");
}

}  // namespace

Scores evaluate(const Evaluation& job) {
  const ml::TensorFile file = ml::TensorFile::read(job.weights);
  return is_table(job.data) ? evaluate_table(job, file) : evaluate_images(job, file);
}

}  // namespace gimbal::cli

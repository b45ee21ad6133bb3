#include "training_data.hpp"

#include <gimbal/support/console.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/paths.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "output.hpp"

namespace gimbal::cli {
namespace {

constexpr const char* path_key = "gimbal.train.data";
constexpr const char* fingerprint_key = "gimbal.train.data_fingerprint";

constexpr const char* columns_key = "gimbal.table.columns";

std::uint64_t hash_of(std::span<const float> values, std::uint64_t hash) {
  return hal::detail::hash_text({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, hash);
}

/// Of the values as floats, so that gzipping the files, or moving them, changes nothing. Checkpoints hold it: do not
/// change it.
std::string fingerprint_of(const ml::Dataset& data) {
  const std::uint64_t size = data.input_columns();
  const std::uint64_t piece = (1U << 20) / size + 1;
  std::uint64_t hash = size;
  std::vector<float> values;
  for (std::uint64_t first = 0; first < data.rows(); first += piece) {
    const ml::Dataset part = data.slice(first, std::min(piece, data.rows() - first));
    if (!data.holds_bytes()) {
      hash = hash_of(part.inputs.read(), hash);
      continue;
    }

    const std::vector<std::uint32_t> words = part.bytes.read();
    for (std::size_t row = 0; row < part.rows(); ++row) {
      const auto* const pixels = reinterpret_cast<const std::uint8_t*>(&words[row * part.bytes.columns()]);
      values.assign(pixels, pixels + size);
      for (float& value : values) value /= 255;
      hash = hash_of(values, hash);
    }
  }
  return fmt::format("{:016x}", hash_of(data.targets.read(), hash));
}

/// The same on every platform, which std::shuffle is not.
void shuffle(ml::Samples& samples, std::uint64_t seed) {
  const auto swap_rows = [](std::vector<float>& values, std::size_t columns, std::size_t a, std::size_t b) {
    if (a != b) std::swap_ranges(&values[a * columns], &values[a * columns] + columns, &values[b * columns]);
  };
  std::mt19937_64 engine(seed);
  for (std::size_t rows = samples.targets.size() / samples.target_columns; rows > 1; --rows) {
    const auto drawn = static_cast<std::size_t>(engine() % rows);
    swap_rows(samples.inputs, samples.input_columns, rows - 1, drawn);
    swap_rows(samples.targets, samples.target_columns, rows - 1, drawn);
  }
}

/// Of the first `rows`. A constant column has a deviation of 1.
ml::Tensors moments_of(const std::vector<float>& values, std::size_t columns, std::size_t rows) {
  std::vector<double> sums(columns);
  std::vector<double> squares(columns);
  for (std::size_t at = 0; at < rows * columns; ++at) {
    const double offset = double{values[at]} - values[at % columns];
    sums[at % columns] += offset;
    squares[at % columns] += offset * offset;
  }

  ml::Tensors moments{{"mean", {{columns}, {}}}, {"deviation", {{columns}, {}}}};
  for (std::size_t column = 0; column < columns; ++column) {
    const double shift = sums[column] / static_cast<double>(rows);
    const auto deviation = static_cast<float>(std::sqrt(squares[column] / static_cast<double>(rows) - shift * shift));
    moments["mean"].values.push_back(static_cast<float>(values[column] + shift));
    moments["deviation"].values.push_back(std::isnormal(deviation) ? deviation : 1);
  }
  return moments;
}

/// How many rows are left to train on.
std::uint64_t rows_kept(std::uint64_t rows, const TrainingJob& job) {
  const auto held = static_cast<std::uint64_t>(std::llround(static_cast<double>(rows) * job.recipe.held_out));
  if (job.recipe.held_out == 0 || (held != 0 && held != rows)) return rows - held;
  fail(ErrorCode::invalid_argument, "{} has {} samples, which are too few for --held-out {}", job.data, rows,
       job.recipe.held_out);
}

/// The mean cross-entropy of some of the samples.
double loss_on(const ml::Network& network, const ml::Dataset& data) {
  const std::uint64_t rows = std::min<std::uint64_t>(data.rows(), 2000);
  const std::vector<float> outputs = ml::predict(network, data.slice(0, rows));
  const std::vector<float> labels = data.targets.slice_rows(0, rows).read();
  const std::size_t classes = network.architecture().outputs();

  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto scores = std::span(outputs).subspan(row * classes, classes);
    const double largest = std::ranges::max(scores);
    double sum = 0;
    for (const float score : scores) sum += std::exp(score - largest);
    total += largest + std::log(sum) - scores[static_cast<std::size_t>(labels[row])];
  }
  return total / static_cast<double>(rows);
}

}  // namespace

std::string data_path_of(const ml::TensorFile& checkpoint) {
  return checkpoint.metadata.contains(path_key) ? checkpoint.text(path_key)
                                                : std::string(ml::detail::fashion_mnist_folder);
}

std::optional<TableColumns> columns_of(const ml::TensorFile& file) {
  if (!file.metadata.contains(columns_key)) return std::nullopt;
  try {
    const nlohmann::json stored = nlohmann::json::parse(file.text(columns_key));
    const auto names = [&](const char* key) { return stored.at(key).get<std::vector<std::string>>(); };
    return TableColumns{names("inputs"), names("targets"), names("classes")};
  } catch (const nlohmann::json::exception& error) {
    fail(ErrorCode::bad_file, "{}: its '{}' is damaged: {:.300}", file.path, columns_key, error.what());
  }
}

ml::Dataset read_test_images(const hal::Device& device, const std::string& folder, const ml::SampleShape& shape,
                             std::uint32_t classes, const std::string& owner) {
  ml::Dataset images = ml::Dataset::from_idx(device, folder, "t10k", classes);
  if (images.input_columns() != shape.size()) {
    fail(ErrorCode::bad_file, "the t10k images in {} have {} pixels, which does not match the {} of {}", folder,
         images.input_columns(), shape.size(), owner);
  }
  if (shape.is_image() && images.shape.is_image() && shape != images.shape)
    fail(ErrorCode::bad_file, "the t10k images in {} are {}, which does not match the {} of {}", folder,
         images.shape.text(), shape.text(), owner);
  return images;
}

/// With --held-out, the last of the training images stand in for the test images, which are then not read.
void TrainingData::read_images(const TrainingJob& job, const hal::Device& device) {
  const ml::Dataset all = ml::Dataset::from_idx(device, job.data, "train", job.recipe.classes);
  const std::uint64_t kept = rows_kept(all.rows(), job);
  outputs = job.recipe.classes;
  train = all.slice(0, kept);
  test =
      kept != all.rows() ? all.slice(kept) : read_test_images(device, job.data, all.shape, outputs, "the train images");
}

void TrainingData::read_rows(const TrainingJob& job, const hal::Device& device) {
  const Recipe& recipe = job.recipe;
  Table table = read_table(
      job.data, {{column_names(recipe.inputs), column_names(recipe.targets), {}}, recipe.classes, recipe.decimal});
  ml::Samples& samples = table.samples;
  shuffle(samples, recipe.seed);

  const ml::Dataset all = ml::Dataset::upload(device, samples);
  const std::uint64_t kept = rows_kept(all.rows(), job);
  train = all.slice(0, kept);
  test = all.slice(kept);
  train.shape = {samples.input_columns};

  columns = table.columns;
  outputs = columns->classes.empty() ? samples.target_columns : static_cast<std::uint32_t>(columns->classes.size());
  input_moments = moments_of(samples.inputs, samples.input_columns, kept);
  if (columns->classes.empty()) target_moments = moments_of(samples.targets, samples.target_columns, kept);
}

TrainingData::TrainingData(const TrainingJob& job, const hal::Device& device) {
  if (job.resume && !job.data_given && !detail::file_exists(job.data))
    fail(ErrorCode::io, "{} needs its data, which is not at {}; give --data", job.resume->path, job.data);
  if (is_table(job.data))
    read_rows(job, device);
  else
    read_images(job, device);

  fingerprint_ = fingerprint_of(train);
  path_ = utf8_text(std::filesystem::canonical(utf8_path(job.data)));
  if (!job.resume || !job.resume->metadata.contains(fingerprint_key) ||
      job.resume->text(fingerprint_key) == fingerprint_)
    return;

  const std::string problem =
      fmt::format("{} was trained on other {} than those in {}", job.resume->path, columns ? "rows" : "images", path_);
  if (!job.data_given) fail(ErrorCode::bad_file, "{}; give --data", problem);
  detail::tell("warning: " + problem);
}

void TrainingData::note_in(ml::TensorFile& checkpoint) const {
  checkpoint.metadata[path_key] = path_;
  checkpoint.metadata[fingerprint_key] = fingerprint_;
}

void TrainingData::note_columns_in(ml::TensorFile& file) const {
  if (!columns) return;
  file.metadata[columns_key] =
      detail::json_text({{"inputs", columns->inputs}, {"targets", columns->targets}, {"classes", columns->classes}});
}

void TrainingData::check_against_losses(const TrainingJob& job, const ml::Network& network,
                                        std::span<const float> losses) const {
  if (job.data_given || job.resume->metadata.contains(fingerprint_key) || losses.empty()) return;
  const auto recent = losses.last(std::min<std::size_t>(losses.size(), 20));
  const double before = std::accumulate(recent.begin(), recent.end(), 0.0) / static_cast<double>(recent.size());
  const double now = loss_on(network, train);

  // On its own data the two differ by chance alone. On other data, a network does worse than a guess.
  if (now > 1.5 * before + 0.5) {
    fail(ErrorCode::bad_file,
         "{} does not name its data, and does not seem to be trained on {}: its loss was {:.2f}, and is {:.2f} there; "
         "give --data",
         job.resume->path, path_, before, now);
  }
}

}  // namespace gimbal::cli

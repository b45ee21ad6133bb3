#include "training_data.hpp"

#include <gimbal/support/console.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/paths.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gimbal::cli {
namespace {

constexpr const char* folder_key = "gimbal.train.data";
constexpr const char* fingerprint_key = "gimbal.train.data_fingerprint";

/// Of the values, so that gzipping the files, or moving them, changes nothing. Checkpoints hold it: do not change it.
std::string fingerprint_of(const ml::Samples& samples) {
  std::uint64_t hash = samples.input_columns;
  for (const std::vector<float>* values : {&samples.inputs, &samples.targets}) {
    const std::string_view bytes(reinterpret_cast<const char*>(values->data()), values->size() * sizeof(float));
    hash = hal::detail::hash_text(bytes, hash);
  }
  return fmt::format("{:016x}", hash);
}

ml::Dataset read_and_upload(const TrainingJob& job, const hal::Device& device, std::string& fingerprint) {
  if (job.resume && !job.data_given && !detail::file_exists(job.data))
    fail(ErrorCode::io, "{} needs its data, which is not at {}; give --data", job.resume->path, job.data);
  const ml::Samples samples = ml::read_idx(job.data, "train", job.recipe.classes);
  fingerprint = fingerprint_of(samples);
  return ml::Dataset::upload(device, samples);
}

/// The mean cross-entropy of some of the samples.
double loss_on(const ml::Network& network, const ml::Dataset& data) {
  const std::uint64_t rows = std::min<std::uint64_t>(data.inputs.rows(), 2000);
  const std::vector<float> outputs = network.predict(data.inputs.slice_rows(0, rows));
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

std::string data_folder_of(const ml::TensorFile& checkpoint) {
  return checkpoint.metadata.contains(folder_key) ? checkpoint.text(folder_key)
                                                  : std::string(ml::detail::fashion_mnist_folder);
}

TrainingData::TrainingData(const TrainingJob& job, const hal::Device& device)
    : samples_(read_and_upload(job, device, fingerprint_)) {
  folder_ = utf8_text(std::filesystem::canonical(utf8_path(job.data)));
  if (!job.resume || !job.resume->metadata.contains(fingerprint_key) ||
      job.resume->text(fingerprint_key) == fingerprint_)
    return;

  const std::string problem = fmt::format("{} was trained on other images than those in {}", job.resume->path, folder_);
  if (!job.data_given) fail(ErrorCode::bad_file, "{}; give --data", problem);
  detail::tell("warning: " + problem);
}

void TrainingData::note_in(ml::TensorFile& checkpoint) const {
  checkpoint.metadata[folder_key] = folder_;
  checkpoint.metadata[fingerprint_key] = fingerprint_;
}

void TrainingData::check_against_losses(const TrainingJob& job, const ml::Network& network,
                                        std::span<const float> losses) const {
  if (job.data_given || job.resume->metadata.contains(fingerprint_key) || losses.empty()) return;
  const auto recent = losses.last(std::min<std::size_t>(losses.size(), 20));
  const double before = std::accumulate(recent.begin(), recent.end(), 0.0) / static_cast<double>(recent.size());
  const double now = loss_on(network, samples_);

  // On its own data the two differ by chance alone. On other data, a network does worse than a guess.
  if (now > 1.5 * before + 0.5) {
    fail(ErrorCode::bad_file,
         "{} does not name its data, and does not seem to be trained on {}: its loss was {:.2f}, and is {:.2f} there; "
         "give --data",
         job.resume->path, folder_, before, now);
  }
}

}  // namespace gimbal::cli

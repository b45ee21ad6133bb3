#pragma once

#include "table.hpp"
#include "training.hpp"

// The samples of `gimbal train`, and how a resumed run finds them again and knows them for the same.
namespace gimbal::cli {

/// The folder or table that a checkpoint was trained on, or the default folder if it does not say.
std::string data_path_of(const ml::TensorFile& checkpoint);
/// The columns that a file's network was trained on, if it was on a table.
std::optional<TableColumns> columns_of(const ml::TensorFile& file);

/// Reads the test images of `folder`. Throws unless they fit the network, or other images, that `owner` names.
ml::Dataset read_test_images(const hal::Device& device, const std::string& folder, const ml::SampleShape& shape,
                             std::uint32_t classes, const std::string& owner);

/// A job's samples on a device.
class TrainingData {
public:
  /// If they are not those of the job's checkpoint, it throws, or only warns where --data asked for them.
  TrainingData(const TrainingJob& job, const hal::Device& device);

  /// Adds the path and a fingerprint of the samples.
  void note_in(ml::TensorFile& checkpoint) const;
  /// Adds a table's columns.
  void note_columns_in(ml::TensorFile& file) const;
  /// For a checkpoint with no fingerprint, and no --data: throws if its network does far worse on these images than
  /// its last `losses` say that it did on its own.
  void check_against_losses(const TrainingJob& job, const ml::Network& network, std::span<const float> losses) const;

  ml::Dataset train;
  ml::Dataset test;
  std::uint32_t outputs = 0;
  std::optional<TableColumns> columns;
  ml::Tensors input_moments;   ///< For a table: the tensors of `ml::standardize`, from the training rows alone.
  ml::Tensors target_moments;  ///< The same, if the targets are real values.

private:
  void read_images(const TrainingJob& job, const hal::Device& device);
  void read_rows(const TrainingJob& job, const hal::Device& device);

  std::string path_;
  std::string fingerprint_;
};

}  // namespace gimbal::cli

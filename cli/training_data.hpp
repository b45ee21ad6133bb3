#pragma once

#include "training.hpp"

// How a resumed run of `gimbal train` finds its data again, and knows it for the same.
namespace gimbal::cli {

/// The folder that a checkpoint was trained on, or the default one if it does not say.
std::string data_folder_of(const ml::TensorFile& checkpoint);

/// A job's training images on a device.
class TrainingData {
public:
  /// If they are not the images of the job's checkpoint, it throws, or only warns where --data asked for them.
  TrainingData(const TrainingJob& job, const hal::Device& device);

  const ml::Dataset& samples() const { return samples_; }
  /// Adds the folder and a fingerprint of the images.
  void note_in(ml::TensorFile& checkpoint) const;
  /// For a checkpoint with no fingerprint, and no --data: throws if its network does far worse on these images than
  /// its last `losses` say that it did on its own.
  void check_against_losses(const TrainingJob& job, const ml::Network& network, std::span<const float> losses) const;

private:
  std::string folder_;
  std::string fingerprint_;
  ml::Dataset samples_;
};

}  // namespace gimbal::cli

#pragma once

#include <gimbal/ml/network.hpp>

namespace gimbal::ml {

/// Samples on the host, row after row. For classification, `targets` has one column, which holds the class's index.
struct Samples {
  std::uint32_t input_columns = 0;
  std::uint32_t target_columns = 1;
  std::vector<float> inputs;
  std::vector<float> targets;
};

namespace detail {
/// Where Debian's dataset-fashion-mnist puts its files.
inline constexpr std::string_view fashion_mnist_folder = "/usr/share/datasets/fashion-mnist";
/// The paths of the images and of the labels that `read_idx` reads.
std::array<std::string, 2> idx_files(const std::string& folder, const std::string& part);
}  // namespace detail

/// Reads the images and labels of one part, "train" or "t10k", from a folder laid out as MNIST's: IDX files of bytes,
/// gzipped or not. Pixels are divided by 255.
Samples read_idx(const std::string& folder, const std::string& part, std::uint32_t classes = 10);

/// Samples on a device. Copies share them.
struct Dataset {
  /// Refuses values that are not finite.
  static Dataset upload(const hal::Device& device, const Samples& samples);
  Floats inputs;
  Floats targets;
};

/// The share of the samples whose largest output is at their class. Waits for the device.
double accuracy(const Network& network, const Dataset& data);

}  // namespace gimbal::ml

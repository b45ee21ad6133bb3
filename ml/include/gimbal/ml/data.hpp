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
/// From the header of those images.
SampleShape idx_image_shape(const std::string& folder, const std::string& part);
}  // namespace detail

/// Reads the images and labels of one part, "train" or "t10k", from a folder laid out as MNIST's: IDX files of bytes,
/// gzipped or not. Pixels are divided by 255.
Samples read_idx(const std::string& folder, const std::string& part, std::uint32_t classes = 10);

/// Samples on a device. Copies share them.
struct Dataset {
  /// Refuses values that are not finite.
  static Dataset upload(const hal::Device& device, const Samples& samples);
  /// Images of that shape, one after another, and a class for each. They stay bytes, which count as 0 to 1.
  static Dataset upload_bytes(const hal::Device& device, const SampleShape& shape, std::span<const std::uint8_t> pixels,
                              std::span<const float> labels);
  /// The files of `read_idx`, straight to the device as bytes.
  static Dataset from_idx(const hal::Device& device, const std::string& folder, const std::string& part,
                          std::uint32_t classes = 10);

  /// How many samples it has.
  std::uint64_t rows() const { return holds_bytes() ? bytes.rows() : inputs.rows(); }
  /// How many inputs each has.
  std::uint64_t input_columns() const { return holds_bytes() ? shape.size() : inputs.columns(); }
  /// Whether the inputs are in `bytes`.
  bool holds_bytes() const { return bytes.columns() != 0; }
  /// Some of the samples, in the same memory.
  Dataset slice(std::uint64_t first, std::uint64_t count = hal::rest) const;

  Floats inputs;  ///< Empty if it `holds_bytes`.
  Floats targets;
  SampleShape shape{};                         ///< Of the inputs. For floats, only shifts and flips need it.
  compute::MatrixView<std::uint32_t> bytes{};  ///< Four to a word, and an image to a row.
};

/// As `Network::predict`, for inputs of either type.
std::vector<float> predict(const Network& network, const Dataset& data);
/// The share of the samples whose largest output is at their class. Waits for the device.
double accuracy(const Network& network, const Dataset& data);

}  // namespace gimbal::ml

#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace gimbal::ml {

/// Values on the host, with the last index running fastest.
struct Tensor {
  std::vector<std::uint64_t> shape;
  std::vector<float> values;
  bool operator==(const Tensor&) const = default;
};

/// Tensors by name.
using Tensors = std::map<std::string, Tensor>;

/// The contents of a safetensors file.
struct TensorFile {
  Tensors tensors;
  std::map<std::string, std::string> metadata;
  std::string path;  ///< Where it was read from, for messages.

  /// F64, F16, BF16 and I64 tensors become floats. A file of a later Gimbal format is refused.
  static TensorFile read(const std::string& path);
  /// The same for a file's bytes, as when they are built into the program. `name` stands for the path.
  static TensorFile decode(std::span<const std::byte> bytes, const std::string& name);
  /// Adds the format version. Refuses NaN and infinity, and leaves any old file whole if it fails.
  void write(const std::string& to) const;

  /// These throw, naming the file, if the entry is missing or of another form.
  const Tensor& tensor(const std::string& name, const std::vector<std::uint64_t>& shape) const;
  /// An entry of the metadata.
  const std::string& text(const std::string& key) const;
  /// One that is a whole number.
  std::uint64_t integer(const std::string& key) const;
  /// One that is any number.
  double number(const std::string& key) const;
};

}  // namespace gimbal::ml

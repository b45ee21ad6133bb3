#pragma once

#include <functional>
#include <istream>
#include <memory>

#include "shapes.hpp"

// safetensors files with a tensor that is too large to hold in memory.
namespace gimbal::ml {

/// Reads and checks the header at once, and tensors when asked.
class TensorReader {
public:
  explicit TensorReader(const std::string& path);
  TensorReader(std::span<const std::byte> bytes, const std::string& name);

  /// The metadata, with no tensors.
  const TensorFile& header() const { return header_; }
  /// The metadata, and every tensor but that one.
  TensorFile read_all_but(const std::optional<std::string>& left_out);
  /// Null if there is no such tensor.
  const Shape* shape(const std::string& name) const;
  /// A run of one tensor's values.
  void read(const std::string& name, std::uint64_t first, std::span<float> values);

  struct Encoding;
  struct Stored {
    const Encoding* encoding;
    Shape shape;
    Shape span;
  };

private:
  void read_header(std::uint64_t size);
  void decode_header(std::uint64_t size);
  void read_bytes(std::uint64_t start, std::span<char> bytes);

  std::unique_ptr<std::istream> stream_;
  TensorFile header_;
  std::map<std::string, Stored> stored_;
  std::uint64_t data_start_ = 0;
};

/// A tensor whose values come a part at a time, until a part is empty.
struct StreamedTensor {
  std::string name;
  Shape shape;
  std::function<std::vector<float>()> next_part;
};

/// As TensorFile::write. `streamed` may be null, and does not count towards the limit of size.
void write_tensors(const TensorFile& file, const std::string& to, const StreamedTensor* streamed);

}  // namespace gimbal::ml

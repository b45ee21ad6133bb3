#pragma once

#include <gimbal/support/files.hpp>

#include "reference.hpp"

namespace gimbal::ml {

inline void put_file(const std::string& path, const std::string& bytes) {
  gimbal::detail::write_file(path, std::as_bytes(std::span(bytes)));
}

inline std::string file_bytes(const std::string& path) {
  const std::vector<std::byte> bytes = gimbal::detail::read_file(path, 1U << 30);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string idx_bytes(const std::vector<std::uint32_t>& sizes, const std::string& values) {
  std::string bytes{0, 0, 8, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes)
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  return bytes + values;
}

/// `toy_samples` as 1 x 5 images, in a folder laid out as MNIST's.
inline void put_toy_images(const test::TemporaryFolder& folder, std::uint32_t count) {
  for (const std::string part : {"train", "t10k"}) {
    const Samples samples = toy_samples(count, part.size());
    std::string pixels;
    for (const float input : samples.inputs) pixels += static_cast<char>(static_cast<int>(128 + 127 * input));
    put_file(folder / (part + "-images-idx3-ubyte"), idx_bytes({count, 1, 5}, pixels));
    put_file(folder / (part + "-labels-idx1-ubyte"),
             idx_bytes({count}, {samples.targets.begin(), samples.targets.end()}));
  }
}

}  // namespace gimbal::ml

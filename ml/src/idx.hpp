#pragma once

#include <gimbal/ml/data.hpp>

namespace gimbal::ml {

/// Is given the size of the data set, then the images a few at a time, in order.
struct ImageSink {
  std::function<void(std::uint64_t count, const SampleShape& shape)> begin;
  std::function<void(std::span<const std::uint8_t> pixels)> take;
};

/// Reads what `read_idx` does, and returns the labels.
std::vector<float> stream_idx(const std::string& folder, const std::string& part, std::uint32_t classes,
                              const ImageSink& sink);

}  // namespace gimbal::ml

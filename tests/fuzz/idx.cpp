// Any two files give sound samples, or an error that names one. The input is a length, the labels, and the images.
#include <gimbal/ml/data.hpp>

#include <algorithm>

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gimbal;
  if (size == 0 || data[0] >= size) return 0;
  const std::string_view files = fuzzing::as_text(data + 1, size - 1);
  fuzzing::put_file("train-labels-idx1-ubyte", files.substr(0, data[0]));
  fuzzing::put_file("train-images-idx3-ubyte", files.substr(data[0]));
  try {
    const ml::Samples samples = ml::read_idx(".", "train");
    fuzzing::demand(!samples.inputs.empty() && samples.inputs.size() == samples.targets.size() * samples.input_columns,
                    "the images and labels do not match");
    fuzzing::demand(std::ranges::max(samples.targets) < 10 && std::ranges::max(samples.inputs) <= 1,
                    "a value is out of range");
  } catch (const Error& error) {
    fuzzing::demand(std::string_view(error.what()).find("-ubyte") != std::string_view::npos, error.what());
  }
  return 0;
}

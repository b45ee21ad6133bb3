// Any file gives a model that runs, or an error that names the file.
#include <gimbal/ml/model.hpp>

#include <cstring>

#include "fuzzing.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

/// Mostly changes the header and mends its length, since few other changes get past that.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  std::uint64_t length = 0;
  if (size >= 8) std::memcpy(&length, data, 8);
  if (seed % 4 == 0 || length == 0 || length > size - 8 || size > most) return LLVMFuzzerMutate(data, size, most);
  const std::vector<std::uint8_t> tensors(data + 8 + length, data + size);
  length = LLVMFuzzerMutate(data + 8, length, most - 8 - tensors.size());
  std::memcpy(data, &length, 8);
  return std::copy(tensors.begin(), tensors.end(), data + 8 + length) - data;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gimbal;
  fuzzing::put_file("input.safetensors", fuzzing::as_text(data, size));
  ml::Model model;
  try {
    model = ml::Model::load("input.safetensors", {.activations = {ml::relu()}});
  } catch (const Error& error) {
    fuzzing::demand(std::string_view(error.what()).starts_with("input.safetensors"), error.what());
    return 0;
  }
  ml::Predictor predict(model);
  fuzzing::demand(predict(std::vector<float>(model.architecture.inputs, 1)).size() == model.architecture.outputs(),
                  "the outputs are not those of the architecture");
  return 0;
}

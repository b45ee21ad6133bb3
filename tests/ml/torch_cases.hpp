#pragma once

#include "reference.hpp"

// The networks that fixtures/make_layer_fixtures.py stored, with what PyTorch made of them.
namespace gimbal::ml {

inline const TensorFile& torch_cases() {
  static const TensorFile file = TensorFile::read(ML_FIXTURES "/torch_layers.safetensors");
  return file;
}

struct TorchCase {
  std::string name;

  const std::string& layers() const { return torch_cases().text(name); }
  const std::vector<float>& values(const std::string& key) const {
    return torch_cases().tensors.at(name + "." + key).values;
  }
  Model model() const {
    return Model::from(torch_cases(), {.prefix = name + ".model.", .architecture = Architecture::parse(layers())});
  }

  /// Its state_dict alone, with any modules renamed.
  TensorFile file(const std::map<std::string, std::string>& new_names = {}) const {
    const std::string prefix = name + ".model.";
    TensorFile own{.path = name};
    for (const auto& [key, tensor] : torch_cases().tensors) {
      if (!key.starts_with(prefix)) continue;
      const std::string stem = key.substr(prefix.size(), key.rfind('.') - prefix.size());
      own.tensors[(new_names.contains(stem) ? new_names.at(stem) : stem) + key.substr(key.rfind('.'))] = tensor;
    }
    return own;
  }

  testing::AssertionResult is_predicted_by(const Model& model) const {
    Predictor predict(model);
    std::vector<float> outputs;
    for (std::span<const float> rest = values("inputs"); !rest.empty(); rest = rest.subspan(model.architecture.inputs))
      std::ranges::copy(predict(rest.first(model.architecture.inputs)), std::back_inserter(outputs));
    return all_near(outputs, values("predicted"), 1e-5);
  }
};

}  // namespace gimbal::ml

// Models in tensor files: Gimbal's own, which name their architecture, and PyTorch's, which do not.
#include <gimbal/support/fail.hpp>

#include <algorithm>

#include "torch_file.hpp"

namespace gimbal::ml {
namespace {

std::string architecture_key(const std::string& prefix) { return "gimbal." + prefix + "architecture"; }

std::vector<StoredModule> modules_of(const TensorFile& file, const std::string& prefix) {
  std::map<std::string, StoredModule> by_stem;
  for (const auto& [name, tensor] : file.tensors) {
    // BatchNorm needs its count only where its momentum is None.
    if (!name.starts_with(prefix) || name.ends_with("num_batches_tracked")) continue;
    const std::string stem = name.substr(0, name.rfind('.') + 1);
    by_stem.try_emplace(stem, StoredModule{stem, {}}).first->second.tensors[name.substr(stem.size())] = tensor.shape;
  }

  if (by_stem.size() > most_layers)
    fail(ErrorCode::bad_file, "it has over {} modules, which is the limit", most_layers);
  std::vector<StoredModule> modules;
  modules.reserve(by_stem.size());
  for (auto& [stem, stored] : by_stem) modules.push_back(std::move(stored));
  return modules;
}

/// Throws if the file has other shapes than the layer, or a tensor that the layer would drop.
void check_module(const PlannedLayer& layer, const StoredModule& stored) {
  for (const auto& [name, shape] : stored.tensors) {
    const auto own = std::ranges::find(layer.plan.tensors, name, &TensorDesc::name);
    if (own == layer.plan.tensors.end())
      fail(ErrorCode::bad_file, "{} has no use for the tensor '{:.100}'", layer.title(), stored.stem + name);
    if (own->shape != shape) {
      fail(ErrorCode::bad_file, "{} gets {} and needs a {} of shape {}, but '{:.100}' has {}", layer.title(),
           layer.input.text(), name, shape_text(own->shape), stored.stem + name, shape_text(shape));
    }
  }
}

Model read_foreign(const TensorFile& file, const LoadOptions& options) {
  const std::vector<StoredModule> modules = modules_of(file, options.prefix);
  const bool stated = !options.architecture.layers.empty();
  if (modules.empty() && !stated) fail(ErrorCode::bad_file, "it holds no weights");
  const Reading reading = stated ? match_modules(modules, options) : read_sequential(modules, options.activations);

  Model model{reading.architecture, {}};
  const PlannedLayers layers = plan_layers(model.architecture);
  auto stored = reading.modules.begin();
  for (const PlannedLayer* layer : leaves_of(layers)) {
    if (layer->plan.tensors.empty()) continue;
    if (stored == reading.modules.end()) fail(ErrorCode::bad_file, "it has no tensors for {}", layer->title());
    check_module(*layer, *stored);

    for (const TensorDesc& tensor : layer->plan.tensors) {
      const bool there = stored->tensors.contains(tensor.name);
      if (!there && (tensor.name != "bias" || tensor.shape.size() != 1))
        fail(ErrorCode::bad_file, "it has no tensor '{:.100}', for {}", stored->stem + tensor.name, layer->title());
      model.tensors[layer->tensor_name(tensor)] = there
                                                      ? file.tensor(stored->stem + tensor.name, tensor.shape)
                                                      : Tensor{tensor.shape, std::vector<float>(tensor.shape.front())};
    }
    ++stored;
  }
  return model;
}

template <class Read> auto naming_the_file(const TensorFile& file, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(ErrorCode::bad_file, "{}: {}", file.path, error.what());
  }
}

}  // namespace

Model Model::from(const TensorFile& file, const LoadOptions& options) {
  const std::string key = architecture_key(options.prefix);
  if (!file.metadata.contains(key)) return naming_the_file(file, [&] { return read_foreign(file, options); });

  Model model{naming_the_file(file, [&] { return Architecture::parse(file.text(key), options.custom); }), {}};
  const PlannedLayers layers = naming_the_file(file, [&] { return plan_layers(model.architecture); });
  const std::vector<const PlannedLayer*> leaves = leaves_of(layers);
  for (auto layer = leaves.rbegin(); layer != leaves.rend(); ++layer) {
    for (const TensorDesc& tensor : (*layer)->plan.tensors) {
      const std::string name = (*layer)->tensor_name(tensor);
      model.tensors[name] = file.tensor(options.prefix + name, tensor.shape);
    }
  }
  return model;
}

Model Model::load(const std::string& path, const LoadOptions& options) { return from(TensorFile::read(path), options); }

void Model::add_to(TensorFile& file, const std::string& prefix) const {
  plan_model(*this);
  file.metadata[architecture_key(prefix)] = architecture.text();
  for (const auto& [name, tensor] : tensors) file.tensors[prefix + name] = tensor;
}

void Model::save(const std::string& path) const {
  TensorFile file;
  add_to(file);
  file.write(path);
}

}  // namespace gimbal::ml

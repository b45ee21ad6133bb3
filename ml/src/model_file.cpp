// Models in tensor files: Gimbal's own, which name their architecture, and PyTorch's, which do not.
#include <gimbal/support/fail.hpp>

#include <algorithm>

#include "shapes.hpp"

namespace gimbal::ml {
namespace {

std::string architecture_key(const std::string& prefix) { return "gimbal." + prefix + "architecture"; }

std::uint32_t parse_width(std::string_view text) {
  if (const auto width = parse_number<std::uint32_t>(text)) return *width;
  fail(ErrorCode::bad_file, "'{:.100}' is not a width", text);
}

Layer parse_layer(std::string_view text, const std::vector<Layer>& customs) {
  const std::string_view argument = text.substr(text.find(':') + 1);
  if (text.starts_with("linear:")) return linear(parse_width(argument));
  if (!text.starts_with("custom:")) return layer_named(text);
  for (const Layer& layer : customs)
    if (layer.custom && layer.custom->name == argument) return layer;
  fail(ErrorCode::bad_file, "it uses the activation '{:.100}'; pass that in LoadOptions::custom", argument);
}

Architecture parse_architecture(std::string_view text, const std::vector<Layer>& customs) {
  std::size_t comma = text.find(',');
  Architecture architecture{parse_width(text.substr(0, comma)), {}};
  while (comma != std::string_view::npos && architecture.layers.size() <= most_layers) {
    const std::size_t start = comma + 1;
    comma = text.find(',', start);
    architecture.layers.push_back(parse_layer(text.substr(start, comma - start), customs));
  }
  return architecture;
}

/// The tensors of an nn.Sequential, which may be an attribute of another module, so that its names have a stem.
struct Sequential {
  std::string stem;
  std::map<std::uint32_t, Shape> weights;
};

Sequential find_sequential(const TensorFile& file, const std::string& prefix) {
  Sequential found;
  std::optional<std::string> stem;
  for (const auto& [name, tensor] : file.tensors) {
    if (!name.starts_with(prefix)) continue;
    const std::string_view module = std::string_view(name).substr(0, name.rfind('.'));
    const std::size_t digits = module.rfind('.') + 1;
    const auto index = parse_number<std::uint32_t>(module.substr(digits));
    const bool weight = name.ends_with(".weight");
    if (!index || *index >= most_layers || (!weight && !name.ends_with(".bias")) ||
        module.substr(0, digits) != stem.value_or(name.substr(0, digits)))
      fail(ErrorCode::bad_file, "tensor '{}' is not a weight or bias of one nn.Sequential, such as '0.weight'", name);
    stem = name.substr(0, digits);
    if (weight && (tensor.shape.empty() || tensor.shape.size() > 2 || std::ranges::max(tensor.shape) > widest_layer))
      fail(ErrorCode::bad_file, "tensor '{}' has shape {}, so it is no Linear or LayerNorm", name,
           shape_text(tensor.shape));
    if (weight) found.weights[*index] = tensor.shape;
  }

  if (found.weights.empty()) fail(ErrorCode::bad_file, "it holds no weights");
  found.stem = *stem;
  return found;
}

Architecture infer_architecture(const Sequential& sequential, const std::vector<Layer>& given) {
  const std::size_t count = sequential.weights.rbegin()->first + 1;
  const std::size_t gaps = count - sequential.weights.size();
  const bool repeat = given.size() == 1 && gaps > 0;
  if (!repeat && given.size() < gaps) {
    fail(ErrorCode::bad_file,
         "it does not say what its {} modules without weights are, and {} were given; give its activations, as one for "
         "all or one for each",
         gaps, given.size());
  }

  Architecture architecture{static_cast<std::uint32_t>(sequential.weights.begin()->second.back()), {}};
  auto next = given.begin();
  for (std::uint32_t i = 0; i < count; ++i) {
    if (const auto weight = sequential.weights.find(i); weight != sequential.weights.end()) {
      const Shape& shape = weight->second;
      architecture.layers.push_back(shape.size() == 2 ? linear(static_cast<std::uint32_t>(shape.front()))
                                                      : layer_norm());
    } else if (!repeat) {
      architecture.layers.push_back(*next++);
    } else {
      // What else stands in a gap, such as Flatten or Dropout, does nothing when predicting.
      architecture.layers.push_back(sequential.weights.contains(i - 1) ? given.front() : Layer{});
    }
  }
  if (!repeat) architecture.layers.insert(architecture.layers.end(), next, given.end());
  return architecture;
}

}  // namespace

Model Model::from(const TensorFile& file, const LoadOptions& options) {
  const bool foreign = !file.metadata.contains(architecture_key(options.prefix));
  Model model;
  std::string prefix = options.prefix;
  std::map<std::string, Shape> shapes;
  try {
    if (foreign) {
      const Sequential sequential = find_sequential(file, prefix);
      prefix = sequential.stem;
      model.architecture = infer_architecture(sequential, options.activations);
    } else {
      model.architecture = parse_architecture(file.text(architecture_key(prefix)), options.custom);
    }
    shapes = parameter_shapes(model.architecture);
  } catch (const Error& error) {
    fail(ErrorCode::bad_file, "{}: {}", file.path, error.what());
  }

  // Weights first: they are what shows that the file is as large as its architecture says.
  for (auto each = shapes.rbegin(); each != shapes.rend(); ++each) {
    const auto& [name, shape] = *each;
    const bool without_bias = foreign && name.ends_with(".bias") && !file.tensors.contains(prefix + name);
    model.tensors[name] =
        without_bias ? Tensor{shape, std::vector<float>(shape.front())} : file.tensor(prefix + name, shape);
  }
  return model;
}

Model Model::load(const std::string& path, const LoadOptions& options) { return from(TensorFile::read(path), options); }

void Model::add_to(TensorFile& file, const std::string& prefix) const {
  check_model(*this);
  file.metadata[architecture_key(prefix)] = architecture.text();
  for (const auto& [name, tensor] : tensors) file.tensors[prefix + name] = tensor;
}

void Model::save(const std::string& path) const {
  TensorFile file;
  add_to(file);
  file.write(path);
}

}  // namespace gimbal::ml

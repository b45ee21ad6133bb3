// Works out a plain nn.Sequential from its tensors, and refuses what could be more than one network.
#include <gimbal/support/fail.hpp>

#include <algorithm>

#include "torch_file.hpp"

namespace gimbal::ml {
namespace {

constexpr std::string_view give_layers = "give its layers (--layers, or LoadOptions::architecture)";

/// By their numbers. The Sequential may be an attribute of another module, so the names may start alike.
std::map<std::uint32_t, StoredModule> numbered(const std::vector<StoredModule>& modules) {
  std::map<std::uint32_t, StoredModule> found;
  std::optional<std::string> owner;
  for (const StoredModule& each : modules) {
    const std::string name = each.name();
    const std::size_t digits = name.rfind('.') + 1;
    const auto index = parse_number<std::uint32_t>(std::string_view(name).substr(digits));
    if (!index || *index >= most_layers || name.substr(0, digits) != owner.value_or(name.substr(0, digits)) ||
        !found.emplace(*index, each).second)
      fail(ErrorCode::bad_file, "'{:.100}' is not a numbered module of one nn.Sequential, such as '0'; {}", name,
           give_layers);
    owner = name.substr(0, digits);
  }
  return found;
}

Layer layer_for(const StoredModule& stored) {
  const Shape* weight = stored.weight();
  if (!weight || weight->empty() || std::ranges::max(*weight) > widest_layer)
    fail(ErrorCode::bad_file, "module '{:.100}' has no weight of a known layer; {}", stored.name(), give_layers);
  if (weight->size() > 2) {
    fail(ErrorCode::bad_file,
         "module '{:.100}' has weights of shape {}, as a convolution does, whose stride and padding no file holds; {}",
         stored.name(), shape_text(*weight), give_layers);
  }

  if (weight->size() == 2) return linear(static_cast<std::uint32_t>(weight->front()));
  if (stored.tensors.contains("running_mean")) return batch_norm();
  if (stored.tensors.contains("bias")) return layer_norm();
  if (weight->front() == 1) return prelu();
  fail(ErrorCode::bad_file,
       "module '{:.100}' has one weight for each of {} values and no bias, so it could be prelu:{}, rms_norm or "
       "layer_norm; {}",
       stored.name(), weight->front(), weight->front(), give_layers);
}

bool is_linear(const Layer& layer) { return layer.kind == Layer::Kind::linear; }

/// One activation is to stand after each hidden layer. Throws unless that leaves it just one place between any two.
void check_one_place_each(const std::map<std::uint32_t, Layer>& layers) {
  bool placed = false;
  for (auto each = layers.begin(); each != layers.end(); ++each) {
    const bool follows_gap = each != layers.begin() && std::prev(each)->first + 1 != each->first;
    const bool activates = each->second.definition && each->second.definition->text() == "prelu";
    for (const bool place : {follows_gap, activates}) {
      if (place && std::exchange(placed, true))
        fail(ErrorCode::bad_file,
             "the activation could stand in two places near module {}; give one for each module without weights, or {}",
             each->first, give_layers);
    }
    if (is_linear(each->second)) placed = false;
  }
}

}  // namespace

Reading read_sequential(const std::vector<StoredModule>& modules, const std::vector<Layer>& activations) {
  Reading reading;
  std::map<std::uint32_t, Layer> layers;
  for (const auto& [index, stored] : numbered(modules)) {
    layers[index] = layer_for(stored);
    reading.modules.push_back(stored);
  }

  const std::size_t count = layers.rbegin()->first + 1;
  const std::size_t gaps = count - layers.size();
  const auto linears = std::ranges::count_if(layers, [](const auto& each) { return is_linear(each.second); });
  if (gaps == 0 && linears > 1) {
    fail(ErrorCode::bad_file,
         "its modules leave no place for activations, as those of a ModuleList do, so they do not show the network; {}",
         give_layers);
  }

  const bool repeat = activations.size() == 1 && gaps > 0;
  if (repeat && gaps > 1) check_one_place_each(layers);
  if (!repeat && activations.size() < gaps) {
    fail(ErrorCode::bad_file,
         "it does not say what its {} modules without weights are, and {} were given; give its activations, as one for "
         "all or one for each, or {}",
         gaps, activations.size(), give_layers);
  }

  Architecture& architecture = reading.architecture;
  architecture.inputs = static_cast<std::uint32_t>(reading.modules.front().weight()->back());
  auto next = activations.begin();
  for (std::uint32_t i = 0; i < count; ++i) {
    // What else stands in a gap, such as Flatten or Dropout, does nothing when predicting.
    if (layers.contains(i))
      architecture.layers.push_back(layers.at(i));
    else
      architecture.layers.push_back(!repeat ? *next++ : layers.contains(i - 1) ? activations.front() : Layer{});
  }
  if (!repeat) architecture.layers.insert(architecture.layers.end(), next, activations.end());
  return reading;
}

}  // namespace gimbal::ml

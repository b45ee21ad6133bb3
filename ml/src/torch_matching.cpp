// Gives the layers that a user states their modules in a file. A safetensors file does not keep its modules' order.
#include <fmt/ranges.h>
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <set>

#include "torch_file.hpp"

namespace gimbal::ml {
namespace {

using Modules = std::vector<StoredModule>;

constexpr std::string_view give_modules =
    "name one module for each layer with tensors (--modules, or LoadOptions::modules)";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The run of digits, or of anything else, that a name starts with.
std::string_view first_run(std::string_view name) {
  const auto end = std::ranges::find_if(name, [&](char letter) { return is_digit(letter) != is_digit(name.front()); });
  return name.substr(0, static_cast<std::size_t>(end - name.begin()));
}

/// The first runs in which two names differ.
std::pair<std::string_view, std::string_view> first_difference(std::string_view a, std::string_view b) {
  while (!a.empty() && first_run(a) == first_run(b)) {
    b.remove_prefix(first_run(b).size());
    a.remove_prefix(first_run(a).size());
  }
  return {first_run(a), first_run(b)};
}

/// As people sort, with 2 before 10.
bool comes_before(const StoredModule& first, const StoredModule& second) {
  const auto key = [](std::string_view run) {
    return std::pair(run.empty() || !is_digit(run.front()) ? SIZE_MAX : run.size(), run);
  };
  const auto [a, b] = first_difference(first.stem, second.stem);
  return key(a) < key(b);
}

/// Numbers tell which module comes first, and so do the names of a residual block's parts. Other words do not.
bool names_tell_order(const StoredModule& first, const StoredModule& second) {
  const auto [a, b] = first_difference(first.stem, second.stem);
  return (!a.empty() && !b.empty() && is_digit(a.front()) && is_digit(b.front())) ||
         (a == ".body." && b == ".shortcut.");
}

/// Of a policy of Stable-Baselines3, only the way from the observations to the mean action.
void keep_only_actor(Modules& modules) {
  const auto is_in = [](const StoredModule& stored, std::initializer_list<std::string_view> parts) {
    const std::string path = "." + stored.stem;
    return std::ranges::any_of(parts, [&](std::string_view part) { return path.find(part) != std::string::npos; });
  };
  const auto marks_policy = [&](const StoredModule& stored) {
    return is_in(stored, {".latent_pi.", ".mlp_extractor.policy_net.", ".actor.mu.", ".q_net.q_net."});
  };
  if (std::ranges::none_of(modules, marks_policy)) return;

  std::erase_if(modules, [&](const StoredModule& stored) {
    return stored.tensors.contains("log_std") || is_in(stored, {".log_std.", ".critic.", ".critic_target.",
                                                                ".actor_target.", ".value_net.", ".q_net_target."});
  });
}

Modules named_modules(const Modules& modules, const std::vector<std::string>& names, const std::string& prefix) {
  Modules chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(modules, prefix + name, &StoredModule::name);
    if (found == modules.end()) fail(ErrorCode::bad_file, "it has no module '{:.100}'", name);
    chosen.push_back(*found);
  }
  return chosen;
}

/// Such as "weight [64, 784]". A bias may be missing, so it counts only beside a vector, where it tells kinds apart.
std::string outline(const std::map<std::string, Shape>& tensors, bool with_bias) {
  std::vector<std::string> parts;
  for (const auto& [name, shape] : tensors)
    if (name != "bias" || (with_bias && tensors.contains("weight") && tensors.at("weight").size() == 1))
      parts.push_back(name + " " + shape_text(shape));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string list_of(const Modules& modules, bool with_shapes) {
  std::vector<std::string> parts;
  for (const StoredModule& each : modules)
    parts.push_back(with_shapes && each.weight() ? each.name() + " " + shape_text(*each.weight()) : each.name());
  return fmt::format("{:.2000}", fmt::to_string(fmt::join(parts, with_shapes ? ", " : ",")));
}

/// The layers with tensors, and the modules of a file, by the outlines of those.
class Matcher {
public:
  Matcher(const Architecture& architecture, const Modules& modules) : planned_(plan_layers(architecture)) {
    for (const PlannedLayer* layer : leaves_of(planned_)) {
      if (layer->plan.tensors.empty()) continue;
      layers_.push_back(layer);
      with_bias_ = with_bias_ || layer->plan.tensors.size() == 1;
    }
    for (const StoredModule& each : modules) spare_[outline(each.tensors, with_bias_)].push_back(each);
  }

  std::size_t layer_count() const { return layers_.size(); }

  /// Takes the first module that fits, for each layer in turn.
  Modules deal() {
    Modules dealt;
    for (const PlannedLayer* layer : layers_) {
      std::map<std::string, Shape> tensors;
      for (const TensorDesc& tensor : layer->plan.tensors) tensors[tensor.name] = tensor.shape;
      Modules& fitting = spare_[outline(tensors, with_bias_)];
      if (fitting.empty()) {
        fail(ErrorCode::bad_file, "{} gets {} and needs {}, but the modules that are left are: {}", layer->title(),
             layer->input.text(), outline(tensors, with_bias_), spare().empty() ? "none" : list_of(spare(), true));
      }

      if (fitting.size() > 1 && !names_tell_order(fitting[0], fitting[1]) && doubt.empty())
        doubt =
            fmt::format("both '{:.100}' and '{:.100}' fit {}", fitting[0].name(), fitting[1].name(), layer->title());
      dealt.push_back(fitting.front());
      fitting.erase(fitting.begin());
    }
    return dealt;
  }

  Modules spare() const {
    Modules all;
    for (const auto& [key, modules] : spare_) all.insert(all.end(), modules.begin(), modules.end());
    return all;
  }

  std::string doubt;  ///< The first choice that the names did not settle.

private:
  PlannedLayers planned_;
  std::vector<const PlannedLayer*> layers_;
  bool with_bias_ = false;
  std::map<std::string, Modules> spare_;
};

bool could_be_linear(const StoredModule& stored) {
  return stored.weight() && stored.weight()->size() == 2 && std::ranges::max(*stored.weight()) <= widest_layer;
}

void add_last_linear(Architecture& architecture, const StoredModule& stored) {
  if (architecture.output_shape().is_image()) architecture.layers.push_back(flatten());
  architecture.layers.push_back(linear(static_cast<std::uint32_t>(stored.weight()->front())));
}

Reading match_named(Architecture architecture, const Modules& modules) {
  const std::size_t layers = Matcher(architecture, {}).layer_count();
  if (modules.size() == layers + 1 && could_be_linear(modules.back()))
    add_last_linear(architecture, modules.back());
  else if (modules.size() != layers)
    fail(ErrorCode::bad_file, "{} modules were named, for {} layers with tensors", modules.size(), layers);
  return {architecture, modules};
}

Reading match_by_shape(Architecture architecture, const Modules& modules) {
  Matcher matcher(architecture, modules);
  Modules dealt = matcher.deal();
  const Modules spare = matcher.spare();
  if (spare.size() == 1 && could_be_linear(spare.front()) && spare.front().weight()->back() == architecture.outputs()) {
    add_last_linear(architecture, spare.front());
    dealt.push_back(spare.front());
  } else if (!spare.empty()) {
    fail(ErrorCode::bad_file, "the layers give {} and leave these modules over: {}; add their layers, or {}",
         architecture.output_shape().text(), list_of(spare, true), give_modules);
  }

  if (!matcher.doubt.empty())
    fail(ErrorCode::bad_file, "{}; {}. In the order of their names, they would be {}", matcher.doubt, give_modules,
         list_of(dealt, false));
  return {architecture, dealt};
}

/// The widths from which a module leads to that of the first linear layer.
std::set<std::uint64_t> possible_inputs(const Architecture& architecture, const Modules& modules) {
  const auto first = std::ranges::find(architecture.layers, Layer::Kind::linear, &Layer::kind);
  std::set<std::uint64_t> widths;
  for (const StoredModule& each : modules)
    if (could_be_linear(each) && (first == architecture.layers.end() || each.weight()->front() == first->outputs))
      widths.insert(each.weight()->back());
  return widths;
}

}  // namespace

Reading match_modules(Modules modules, const LoadOptions& options) {
  const bool named = !options.modules.empty();
  if (named) {
    modules = named_modules(modules, options.modules, options.prefix);
  } else {
    keep_only_actor(modules);
    std::ranges::sort(modules, comes_before);
  }

  const auto match = named ? match_named : match_by_shape;
  if (options.architecture.inputs != 0) return match(options.architecture, modules);

  // Few widths can be the inputs, so each is tried.
  constexpr std::size_t most_tries = 16;
  std::set<std::uint64_t> widths = possible_inputs(options.architecture, modules);
  if (const auto first = std::ranges::find_if(modules, could_be_linear); named && first != modules.end())
    widths = {first->weight()->back()};
  if (widths.size() > most_tries) widths.clear();

  std::vector<Reading> readings;
  std::string failure;
  for (const std::uint64_t width : widths) {
    try {
      readings.push_back(match({static_cast<std::uint32_t>(width), options.architecture.layers}, modules));
    } catch (const Error& error) {
      failure += fmt::format("{}with {} inputs, {}", failure.empty() ? "" : "; or, ", width, error.what());
    }
  }

  if (readings.size() == 1) return readings.front();
  if (readings.empty() && !failure.empty()) throw Error(ErrorCode::bad_file, failure);
  fail(ErrorCode::bad_file,
       "its modules do not show what goes into those layers: {}; put the shape of the inputs before the layers",
       list_of(modules, true));
}

}  // namespace gimbal::ml

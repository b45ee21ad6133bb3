// Layers and architectures to and from text.
#include <fmt/ranges.h>

#include <algorithm>

#include "layers/built_in.hpp"

namespace gimbal::ml {
namespace {

/// What follows a layer's name, each after a colon. Reading one that is missing or malformed marks them as wrong.
class Arguments {
public:
  explicit Arguments(std::string_view text) : rest_(text) {}

  template <class T> std::optional<T> optional() {
    if (rest_.empty()) return {};
    const std::string_view word = rest_.substr(1, rest_.find(':', 1) - 1);
    rest_.remove_prefix(word.size() + 1);
    const std::optional<T> value = parse_number<T>(word);
    wrong_ = wrong_ || !value;
    return value;
  }
  std::uint32_t count() {
    wrong_ = wrong_ || rest_.empty();
    return count(0);
  }
  std::uint32_t count(std::uint32_t usual) { return optional<std::uint32_t>().value_or(usual); }
  float number(float usual) { return optional<float>().value_or(usual); }
  bool were_right() const { return !wrong_ && rest_.empty(); }

private:
  std::string_view rest_;
  bool wrong_ = false;
};

struct NamedLayer {
  std::string_view form;
  Layer (*make)(Arguments&);

  std::string_view name() const { return form.substr(0, form.find_first_of(":[")); }
};

template <Layer (*Pool)(std::uint32_t, std::uint32_t, std::uint32_t)> Layer make_pool(Arguments& given) {
  const std::array counts{given.count(), given.count(0), given.count(0)};
  return Pool(counts[0], counts[1], counts[2]);
}

Layer make_conv(Arguments& given) {
  const std::array counts{given.count(), given.count(), given.count(1)};
  return conv(counts[0], counts[1], counts[2], given.optional<std::uint32_t>());
}

Layer make_batch_norm(Arguments& given) {
  const float epsilon = given.number(1e-5F);
  return batch_norm(epsilon, given.number(0.1F));
}

constexpr auto named_layers = std::to_array<NamedLayer>({
    {"linear:OUTPUTS", [](Arguments& given) { return linear(given.count()); }},
    {"conv:CHANNELS:SIZE[:STRIDE[:PADDING]]", make_conv},
    {"max_pool:SIZE[:STRIDE[:PADDING]]", make_pool<max_pool>},
    {"avg_pool:SIZE[:STRIDE[:PADDING]]", make_pool<avg_pool>},
    {"global_avg_pool", [](Arguments&) { return global_avg_pool(); }},
    {"flatten", [](Arguments&) { return flatten(); }},
    {"relu", [](Arguments&) { return relu(); }},
    {"leaky_relu[:SLOPE]", [](Arguments& given) { return leaky_relu(given.number(leaky_relu().parameter)); }},
    {"prelu[:SLOPES]", [](Arguments& given) { return prelu(given.count(1)); }},
    {"tanh", [](Arguments&) { return tanh(); }},
    {"sigmoid", [](Arguments&) { return sigmoid(); }},
    {"elu[:ALPHA]", [](Arguments& given) { return elu(given.number(elu().parameter)); }},
    {"gelu", [](Arguments&) { return gelu(); }},
    {"gelu_tanh", [](Arguments&) { return gelu(true); }},
    {"silu", [](Arguments&) { return silu(); }},
    {"softmax", [](Arguments&) { return softmax(); }},
    {"dropout[:PROBABILITY]", [](Arguments& given) { return dropout(given.number(dropout().parameter)); }},
    {"layer_norm[:EPSILON]", [](Arguments& given) { return layer_norm(given.number(layer_norm().parameter)); }},
    {"rms_norm[:EPSILON]", [](Arguments& given) { return rms_norm(given.number(0x1p-23F)); }},
    {"batch_norm[:EPSILON[:MOMENTUM]]", make_batch_norm},
    {"standardize", [](Arguments&) { return standardize(); }},
    {"unstandardize", [](Arguments&) { return unstandardize(); }},
    {"identity", [](Arguments&) { return Layer{}; }},
});

std::string layers_text(const std::vector<Layer>& layers);

std::string layer_text(const Layer& layer) {
  if (layer.kind != Layer::Kind::residual) return definition_of(layer)->text();
  return fmt::format("residual({}{}{})", layers_text(layer.body), layer.shortcut.empty() ? "" : "|",
                     layers_text(layer.shortcut));
}

std::string layers_text(const std::vector<Layer>& layers) {
  std::string text;
  for (const Layer& layer : layers) text += (text.empty() ? "" : ",") + layer_text(layer);
  return text;
}

Layer built_in_layer(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const auto found = std::ranges::find(named_layers, name, &NamedLayer::name);
  if (found == named_layers.end()) {
    std::array<std::string_view, named_layers.size()> names;
    std::ranges::transform(named_layers, names.begin(), &NamedLayer::name);
    fail(ErrorCode::invalid_argument, "'{:.100}' is not a layer; the choices are {} and residual(LAYERS)", text,
         fmt::join(names, ", "));
  }

  Arguments arguments(text.substr(name.size()));
  Layer layer = found->make(arguments);
  if (!arguments.were_right())
    fail(ErrorCode::invalid_argument, "'{:.100}' is not a layer; write it as {}", text, found->form);
  return layer;
}

class LayerParser {
public:
  LayerParser(std::string_view text, const std::vector<Layer>& custom) : rest_(text), custom_(custom) {}

  std::vector<Layer> all() {
    std::vector<Layer> layers = list(0);
    if (!rest_.empty())
      fail(ErrorCode::invalid_argument, "the layers should end, or have a comma, before '{:.100}'", rest_);
    return layers;
  }

private:
  bool take(std::string_view word) {
    skip_spaces();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::vector<Layer> list(std::uint64_t depth) {
    std::vector<Layer> layers;
    do {
      if (++count_ > most_layers) fail(ErrorCode::invalid_argument, "a network has from 1 to {} layers", most_layers);
      layers.push_back(take("residual(") ? block(depth + 1) : leaf());
    } while (take(","));
    return layers;
  }

  Layer block(std::uint64_t depth) {
    if (depth > deepest_nesting)
      fail(ErrorCode::limit_exceeded, "residual blocks are nested deeper than the limit of {}", deepest_nesting);
    Layer layer = residual(list(depth));
    if (take("|")) layer.shortcut = list(depth);
    if (!take(")")) fail(ErrorCode::invalid_argument, "a residual block lacks its closing bracket");
    return layer;
  }

  /// The user's layers come first, so that no later built-in one can take a name from them.
  Layer leaf() {
    const Layer* longest = nullptr;
    std::size_t length = 0;
    for (const Layer& layer : custom_) {
      const std::string text = layer_text(layer);
      if (text.size() <= length || !rest_.starts_with(text) ||
          rest_.substr(text.size(), 1).find_first_not_of(",|)") == 0)
        continue;
      longest = &layer;
      length = text.size();
    }
    rest_.remove_prefix(length);
    if (longest) return *longest;

    std::string_view text = rest_.substr(0, rest_.find_first_of(",|)"));
    rest_.remove_prefix(text.size());
    text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    if (text.starts_with("custom:"))
      fail(ErrorCode::invalid_argument, "it uses the activation '{:.100}'; pass that in LoadOptions::custom",
           text.substr(7));
    return built_in_layer(text);
  }

  std::string_view rest_;
  const std::vector<Layer>& custom_;
  std::uint64_t count_ = 0;
};

SampleShape parse_shape(std::string_view text) {
  std::string spelled = ":" + std::string(text);
  std::ranges::replace(spelled, 'x', ':');
  Arguments given(spelled);
  const SampleShape shape{given.count(), given.count(0), given.count(0)};
  if (!given.were_right() || shape.channels == 0 || shape.pixels() == 0)
    fail(ErrorCode::invalid_argument, "'{:.100}' is not a width, such as 784, nor an image, such as 1x28x28", text);
  return shape;
}

}  // namespace

Definition definition_of(const Layer& layer) {
  using Kind = Layer::Kind;
  using Fused = compute::Activation::Kind;
  switch (layer.kind) {
    case Kind::linear:
      return define_linear(layer.outputs);
    case Kind::relu:
      return define_activation("relu", {Fused::relu});
    case Kind::leaky_relu:
      return define_activation("leaky_relu", {Fused::leaky_relu, layer.parameter});
    case Kind::tanh:
      return define_activation("tanh", {Fused::tanh});
    case Kind::sigmoid:
      return define_activation("sigmoid", {Fused::sigmoid});
    case Kind::elu:
      return define_activation("elu", {Fused::elu, layer.parameter});
    case Kind::identity:
      return define_activation("identity", {});
    case Kind::dropout:
      return define_dropout(layer.parameter);
    case Kind::layer_norm:
      return define_layer_norm(layer.parameter);
    case Kind::softmax:
      return define_softmax();
    case Kind::custom:
      return define_custom(layer.custom.get());
    default:
      if (!layer.definition)
        fail(ErrorCode::invalid_argument, "a layer of kind {} has no definition", static_cast<int>(layer.kind));
      return layer.definition;
  }
}

std::string SampleShape::text() const {
  return is_image() ? fmt::format("{}x{}x{}", channels, height, width) : std::to_string(channels);
}

Layer layer_named(std::string_view text) {
  std::vector<Layer> layers = LayerParser(text, {}).all();
  if (layers.size() != 1) fail(ErrorCode::invalid_argument, "'{:.100}' is not one layer, but {}", text, layers.size());
  return std::move(layers.front());
}

std::string Architecture::text() const {
  return input_shape().text() + (layers.empty() ? "" : ",") + layers_text(layers);
}

Architecture Architecture::parse(std::string_view text, const std::vector<Layer>& custom) {
  if (text.find_first_of("0123456789") != 0) return {0, LayerParser(text, custom).all()};
  const std::size_t comma = text.find(',');
  const SampleShape input = parse_shape(text.substr(0, comma));
  return of(input,
            comma == std::string_view::npos ? std::vector<Layer>() : LayerParser(text.substr(comma + 1), custom).all());
}

}  // namespace gimbal::ml

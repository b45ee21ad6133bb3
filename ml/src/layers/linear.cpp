// The linear layer.
#include <algorithm>

#include "built_in.hpp"

namespace gimbal::ml {
namespace {

/// With two groups it is two layers side by side: each half of the outputs sees one half of the inputs.
class Linear final : public Module {
public:
  Linear(std::uint32_t outputs, std::uint32_t groups) : outputs_(outputs), groups_(groups) {}

  std::string text() const override { return fmt::format("{}linear:{}", groups_ == 1 ? "" : "twin_", outputs_); }

  LayerPlan plan(const SampleShape& input) const override {
    need_flat(input);
    const std::uint32_t terms = input.channels / groups_;
    const float bound = 1 / std::sqrt(static_cast<float>(terms));
    return {.output = {outputs_},
            .tensors = {{"weight", {outputs_, terms}, 0, bound}, {"bias", {outputs_}, 0, bound}},
            .any_strides = true,
            .fuses_after = LayerPlan::Fuses::all,
            .fuses_before = LayerPlan::Fuses::all};
  }

  bool has_twins() const { return groups_ != 1; }

  compute::detail::Dense dense(const LayerViews& views) const {
    return {views.outputs,
            views.inputs,
            views.tensors.at("weight"),
            views.tensors.at("bias").flat(),
            views.activation_after,
            groups_,
            views.precision};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    compute::detail::dense_forward(commands, std::array{dense(views)});
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& wanted) const override {
    compute::detail::dense_backward(
        commands, dense(views),
        {.y = views.output_gradients,
         .x = wanted.inputs ? views.input_gradients : Floats(),
         .weights = wanted.parameters ? views.gradients.at("weight") : Floats(),
         .biases = wanted.parameters ? views.gradients.at("bias").flat() : compute::ArrayView<float>(),
         .before = views.activation_before});
  }

  HostFunction on_host(const SampleShape& input, const Tensors& tensors) const override {
    const std::vector<float>& stored = tensors.at("weight").values;
    const std::size_t terms = input.channels / groups_;
    const std::size_t share = outputs_ / groups_;
    std::vector<float> by_input(stored.size());
    for (std::size_t row = 0; row < outputs_; ++row)
      for (std::size_t term = 0; term < terms; ++term)
        by_input[(row / share * terms + term) * share + row % share] = stored[row * terms + term];

    return [=, biases = tensors.at("bias").values, weights = std::move(by_input)](std::span<const float> x,
                                                                                  std::span<float> y) {
      std::ranges::copy(biases, y.begin());
      for (std::size_t group = 0; group * share < y.size(); ++group)
        add_weighted_rows(y.subspan(group * share, share), x.subspan(group * terms, terms),
                          &weights[group * terms * share]);
    };
  }

private:
  std::uint32_t outputs_;
  std::uint32_t groups_;
};

}  // namespace

void add_weighted_rows(std::span<float> outputs, std::span<const float> inputs, const float* weights) {
  for (const float input : inputs) {
    if (input != 0)
      for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] += input * weights[i];
    weights += outputs.size();
  }
}

bool is_linear(const Module& definition) {
  const auto* linear = dynamic_cast<const Linear*>(&definition);
  return linear && !linear->has_twins();
}

std::optional<compute::detail::Dense> dense_of(const Module& definition, const LayerViews& views) {
  const auto* linear = dynamic_cast<const Linear*>(&definition);
  return linear ? std::optional(linear->dense(views)) : std::nullopt;
}

Definition define_linear(std::uint32_t outputs, std::uint32_t groups) {
  return std::make_shared<const Linear>(outputs, groups);
}

}  // namespace gimbal::ml

// The linear layer.
#include <gimbal/compute/detail/gemm_pair.hpp>

#include <algorithm>

#include "built_in.hpp"

namespace gimbal::ml {
namespace {

using compute::detail::Product;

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
            .tensors = {{"weight", {outputs_, terms}, 0, bound},
                        {"bias", {outputs_}, 0, bound, TensorDesc::Gradient::from_outputs}},
            .any_strides = true,
            .fuses_after = LayerPlan::Fuses::all,
            .fuses_before = LayerPlan::Fuses::all};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    multiply(commands, [&](std::uint32_t group) {
      return Product{columns(views.outputs, group),
                     columns(views.inputs, group),
                     rows(views.tensors.at("weight"), group).transposed(),
                     {.bias = columns(views.tensors.at("bias"), group).flat(),
                      .activation = views.activation_after,
                      .precision = views.precision}};
    });
  }

  // Neither product needs the other, so the two run side by side.
  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& wanted) const override {
    const auto by_inputs = [&](std::uint32_t group) {
      compute::GemmOptions options{.activation = views.activation_before, .precision = views.precision};
      if (options.activation.kind != compute::Activation::Kind::none)
        options.slope_at.emplace(columns(views.inputs, group));
      return Product{columns(views.input_gradients, group), columns(views.output_gradients, group),
                     rows(views.tensors.at("weight"), group), options};
    };
    const auto by_weights = [&](std::uint32_t group) {
      return Product{rows(views.gradients.at("weight"), group),
                     columns(views.output_gradients, group).transposed(),
                     columns(views.inputs, group),
                     {.precision = views.precision}};
    };

    if (wanted.inputs) multiply(commands, by_inputs);
    if (wanted.parameters) multiply(commands, by_weights);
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
  Floats columns(const Floats& all, std::uint32_t group) const {
    return all.slice_columns(group * all.columns() / groups_, all.columns() / groups_);
  }
  Floats rows(const Floats& all, std::uint32_t group) const {
    return all.slice_rows(group * all.rows() / groups_, all.rows() / groups_);
  }

  void multiply(hal::Commands& commands, const std::function<Product(std::uint32_t group)>& product_of) const {
    const Product first = product_of(0);
    if (groups_ == 1)
      compute::gemm(commands, first.c, first.a, first.b, first.options);
    else
      compute::detail::gemm_pair(commands, first, product_of(1));
  }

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

Definition define_linear(std::uint32_t outputs, std::uint32_t groups) {
  return std::make_shared<const Linear>(outputs, groups);
}

}  // namespace gimbal::ml

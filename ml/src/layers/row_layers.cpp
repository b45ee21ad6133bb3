// The layers that bring each flat sample to a standard: softmax, layer and RMS normalisation, and fixed scales.
#include <gimbal/hal/detail/host_math.hpp>

#include <algorithm>

#include "built_in.hpp"
#include "row_layers.kernel.hpp"

namespace gimbal::ml {
namespace {

using Gradient = TensorDesc::Gradient;

class Softmax final : public Module {
public:
  std::string text() const override { return "softmax"; }

  LayerPlan plan(const SampleShape& input) const override {
    need_flat(input);
    return {input};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    const Floats& y = views.outputs;
    commands.dispatch(row_kernels::softmax, y.rows(), y, views.inputs, stride_of(y), columns_of(y));
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    const Floats& y = views.outputs;
    commands.dispatch(row_kernels::softmax_backward, y.rows(), views.input_gradients, views.output_gradients, y,
                      stride_of(y), columns_of(y));
  }

  HostFunction on_host(const SampleShape& /*input*/, const Tensors& /*tensors*/) const override {
    return [](std::span<const float> x, std::span<float> y) {
      const float largest = std::ranges::max(x);
      for (std::size_t i = 0; i < y.size(); ++i) y[i] = hal::detail::host::exp(x[i] - largest);

      float sum = 0;
      for (const float value : y) sum += value;
      for (float& value : y) value /= sum;
    };
  }
};

/// Layer normalisation (Ba, Kiros and Hinton, 2016) if it is `centred`, and else RMS (Zhang and Sennrich, 2019).
class RowNorm final : public Module {
public:
  RowNorm(float epsilon, bool centred) : epsilon_(epsilon), centred_(centred) {}

  std::string text() const override { return fmt::format("{}_norm:{}", centred_ ? "layer" : "rms", epsilon_); }

  LayerPlan plan(const SampleShape& input) const override {
    need_epsilon(epsilon_);
    need_flat(input);
    LayerPlan plan{input, {{"weight", {input.channels}, 1, 0, Gradient::from_rows}}};
    if (centred_) plan.tensors.push_back({"bias", {input.channels}, 0, 0, Gradient::from_outputs});
    return plan;
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    const Floats& y = views.outputs;
    commands.dispatch(row_kernels::row_norm, y.rows(), y, views.inputs, views.tensors.at("weight"),
                      views.tensors.at(centred_ ? "bias" : "weight"), stride_of(y), columns_of(y), epsilon_,
                      centred_ ? 1U : 0U);
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    const Floats& dx = views.input_gradients;
    commands.dispatch(row_kernels::row_norm_backward, dx.rows(), dx, views.gradients.at("weight"),
                      views.output_gradients, views.inputs, views.tensors.at("weight"), stride_of(dx), columns_of(dx),
                      epsilon_, centred_ ? 1U : 0U);
  }

  HostFunction on_host(const SampleShape& input, const Tensors& tensors) const override {
    const std::vector<float> biases = centred_ ? tensors.at("bias").values : std::vector<float>(input.channels);
    return [biases, gains = tensors.at("weight").values, epsilon = epsilon_, centred = centred_](
               std::span<const float> x, std::span<float> y) {
      const auto count = static_cast<float>(x.size());
      float mean = 0;
      float variance = 0;
      for (const float value : x) mean += centred ? value / count : 0;
      for (const float value : x) variance += (value - mean) * (value - mean) / count;

      const float scale = 1 / std::sqrt(variance + epsilon);
      for (std::size_t i = 0; i < y.size(); ++i) y[i] = (x[i] - mean) * scale * gains[i] + biases[i];
    };
  }

private:
  float epsilon_;
  bool centred_;
};

/// Between a quantity's own units and standard deviations from its mean.
class Standardize final : public Module {
public:
  explicit Standardize(bool back) : back_(back) {}

  std::string text() const override { return back_ ? "unstandardize" : "standardize"; }

  LayerPlan plan(const SampleShape& input) const override {
    need_flat(input);
    return {.output = input,
            .tensors = {{"mean", {input.channels}, 0, 0, Gradient::none},
                        {"deviation", {input.channels}, 1, 0, Gradient::none}},
            .any_strides = true};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    const compute::ArrayView<float> mean = views.tensors.at("mean").flat();
    const compute::ArrayView<float> deviation = views.tensors.at("deviation").flat();
    compute::assign(commands, views.outputs,
                    back_ ? views.inputs * deviation + mean : (views.inputs - mean) / deviation);
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    const compute::ArrayView<float> deviation = views.tensors.at("deviation").flat();
    const Floats& dy = views.output_gradients;
    compute::assign(commands, views.input_gradients, back_ ? dy * deviation : dy / deviation);
  }

  HostFunction on_host(const SampleShape& /*input*/, const Tensors& tensors) const override {
    return [mean = tensors.at("mean").values, deviation = tensors.at("deviation").values, back = back_](
               std::span<const float> x, std::span<float> y) {
      for (std::size_t i = 0; i < y.size(); ++i)
        y[i] = back ? x[i] * deviation[i] + mean[i] : (x[i] - mean[i]) / deviation[i];
    };
  }

private:
  bool back_;
};

}  // namespace

Definition define_softmax() { return std::make_shared<const Softmax>(); }
Definition define_layer_norm(float epsilon) { return std::make_shared<const RowNorm>(epsilon, true); }
Layer rms_norm(float epsilon) { return layer_of<RowNorm>(epsilon, false); }
Layer standardize() { return layer_of<Standardize>(false); }
Layer unstandardize() { return layer_of<Standardize>(true); }

}  // namespace gimbal::ml

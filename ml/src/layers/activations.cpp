// The layers that treat each value on its own, and have no tensors.
#include <gimbal/hal/detail/host_math.hpp>

#include <algorithm>
#include <numbers>

#include "built_in.hpp"
#include "row_layers.kernel.hpp"

namespace gimbal::ml {
namespace {

namespace host = hal::detail::host;
using Fused = compute::Activation::Kind;

template <class Function> HostFunction on_each_value(Function function) {
  return [function](std::span<const float> x, std::span<float> y) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = function(x[i]);
  };
}

void need_parameter(float parameter) {
  need_setting(parameter >= 0 && std::isfinite(parameter), "its parameter must be finite and not negative");
}

/// One that a product can apply. Its slope follows from its output, and its gradients are worked out in place.
class FusableActivation final : public Module {
public:
  FusableActivation(std::string name, compute::Activation activation)
      : name_(std::move(name)), activation_(activation) {}

  std::string text() const override {
    const bool has_parameter = activation_.kind == Fused::leaky_relu || activation_.kind == Fused::elu;
    return has_parameter ? fmt::format("{}:{}", name_, activation_.parameter) : name_;
  }

  LayerPlan plan(const SampleShape& input) const override {
    need_parameter(activation_.parameter);
    const bool idle = activation_.kind == Fused::none;
    return {.output = input,
            .idle_in_training = idle,
            .idle_in_prediction = idle,
            .any_strides = true,
            .only_applies = activation_};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    compute::assign(commands, views.outputs, views.inputs);
    compute::detail::activate(commands, views.outputs, activation_, {});
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    compute::detail::activate(commands, views.input_gradients, activation_, views.outputs);
  }

  HostFunction on_host(const SampleShape& /*input*/, const Tensors& /*tensors*/) const override {
    const float parameter = activation_.parameter;
    switch (activation_.kind) {
      case Fused::relu:
        return on_each_value([](float x) { return x < 0 ? 0 : x; });
      case Fused::leaky_relu:
        return on_each_value([=](float x) { return x < 0 ? x * parameter : x; });
      case Fused::tanh:
        return on_each_value([](float x) { return host::tanh(x); });
      case Fused::sigmoid:
        return on_each_value([](float x) { return 1 / (1 + host::exp(-x)); });
      case Fused::elu:
        return on_each_value([=](float x) { return x < 0 ? parameter * (host::exp(x) - 1) : x; });
      default:
        return on_each_value([](float x) { return x; });
    }
  }

private:
  std::string name_;
  compute::Activation activation_;
};

/// A formula and its derivative.
class FormulaActivation final : public Module {
public:
  FormulaActivation(std::string prefix, CustomActivation functions)
      : prefix_(std::move(prefix)), functions_(std::move(functions)) {}

  std::string text() const override { return prefix_ + functions_.name; }

  LayerPlan plan(const SampleShape& input) const override {
    need_setting(functions_.value && functions_.slope, "it needs a value and a slope");
    need_setting(!functions_.name.empty() && functions_.name.find(',') == std::string::npos,
                 "it needs a name with no comma");
    return {.output = input, .any_strides = true};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    compute::assign(commands, views.outputs, functions_.value(views.inputs));
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    compute::assign(commands, views.input_gradients, views.output_gradients * functions_.slope(views.inputs));
  }

  HostFunction on_host(const SampleShape& /*input*/, const Tensors& /*tensors*/) const override {
    if (!functions_.host_value)
      fail(ErrorCode::invalid_argument, "activation '{}' needs a host_value to run in a Predictor", functions_.name);
    return on_each_value(functions_.host_value);
  }

private:
  std::string prefix_;
  CustomActivation functions_;
};

class Dropout final : public Module {
public:
  explicit Dropout(float probability) : probability_(probability) {}

  std::string text() const override { return fmt::format("dropout:{}", probability_); }

  LayerPlan plan(const SampleShape& input) const override {
    need_parameter(probability_);
    need_setting(probability_ < 1, "its probability must be below 1");
    return {.output = input, .draws = true, .idle_in_training = probability_ == 0, .idle_in_prediction = true};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    drop(commands, views, views.outputs, views.inputs);
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    drop(commands, views, views.input_gradients, views.output_gradients);
  }

  HostFunction on_host(const SampleShape& /*input*/, const Tensors& /*tensors*/) const override {
    return on_each_value([](float x) { return x; });
  }

private:
  void drop(hal::Commands& commands, const LayerViews& views, const Floats& to, const Floats& from) const {
    commands.dispatch(row_kernels::dropout, to.size(), to, from, views.random, stride_of(to), columns_of(to),
                      views.number, probability_);
  }

  float probability_;
};

constexpr float half_root_2 = std::numbers::sqrt2_v<float> / 2;
constexpr float normal_peak = std::numbers::inv_sqrtpi_v<float> * half_root_2;

/// The chance that a standard normal number is below x, to 1e-7. Abramowitz and Stegun, equation 7.1.26.
Formula normal_share(const Formula& x) {
  const Formula t = 1 / (1 + 0.3275911F * half_root_2 * abs(x));
  const Formula series =
      t * (0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
  const Formula tail = 0.5F * series * exp(-0.5F * x * x);
  return where(x < 0, tail, 1 - tail);
}

/// Hendrycks and Gimpel, 2016: the chance is about (1 + tanh(this)) / 2.
constexpr float cubic_term = 0.044715F;
template <class Value> Value gelu_argument(const Value& x) { return 2 * normal_peak * (x + cubic_term * x * x * x); }

CustomActivation gelu_by_tanh() {
  const auto slope = [](const Formula& x) -> Formula {
    const Formula t = tanh(gelu_argument(x));
    return 0.5F * (1 + t) + x * (1 - t * t) * normal_peak * (1 + 3 * cubic_term * x * x);
  };
  return {.name = "gelu_tanh",
          .value = [](const Formula& x) { return 0.5F * x * (1 + tanh(gelu_argument(x))); },
          .slope = slope,
          .host_value = [](float x) { return 0.5F * x * (1 + host::tanh(gelu_argument(x))); }};
}

}  // namespace

Definition define_activation(std::string name, compute::Activation activation) {
  return std::make_shared<const FusableActivation>(std::move(name), activation);
}

Definition define_custom(const CustomActivation* custom) {
  return std::make_shared<const FormulaActivation>("custom:", custom ? *custom : CustomActivation());
}

Definition define_dropout(float probability) { return std::make_shared<const Dropout>(probability); }

Layer gelu(bool by_tanh) {
  const CustomActivation exact{
      .name = "gelu",
      .value = [](const Formula& x) { return x * normal_share(x); },
      .slope = [](const Formula& x) { return normal_share(x) + x * normal_peak * exp(-0.5F * x * x); },
      .host_value = [](float x) { return 0.5F * x * std::erfc(-half_root_2 * x); }};
  return layer_of<FormulaActivation>("", by_tanh ? gelu_by_tanh() : exact);
}

Layer silu() {
  const auto slope = [](const Formula& x) -> Formula {
    const Formula share = 1 / (1 + exp(-x));
    return share * (1 + x * (1 - share));
  };
  return layer_of<FormulaActivation>("",
                                     CustomActivation{.name = "silu",
                                                      .value = [](const Formula& x) { return x / (1 + exp(-x)); },
                                                      .slope = slope,
                                                      .host_value = [](float x) { return x / (1 + host::exp(-x)); }});
}

}  // namespace gimbal::ml

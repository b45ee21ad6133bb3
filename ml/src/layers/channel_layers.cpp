// Batch normalisation and PReLU, whose tensors have one value a channel.
#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <bit>

#include "built_in.hpp"
#include "channel_layers.kernel.hpp"

namespace gimbal::ml {
namespace {

using Gradient = TensorDesc::Gradient;

/// How the sums over each channel of a batch are shared out among groups.
struct ChannelSums {
  ChannelSums(const Floats& batch, std::uint32_t channels)
      : pixels{channels, columns_of(batch) / channels, static_cast<std::uint32_t>(batch.size() / channels),
               stride_of(batch)},
        width(std::min(std::bit_ceil(channels), 32U)) {
    // A lane sums at least four values, and few enough to keep their digits.
    const std::uint64_t hop = 256 / width;
    const std::uint64_t groups = divide_up(2 * groups_to_fill(batch.device().info()), divide_up(channels, width));
    span = static_cast<std::uint32_t>(std::min(round_up(divide_up(pixels.count, groups), 4 * hop), 1024 * hop));
    spans = static_cast<std::uint32_t>(divide_up(pixels.count, span));
  }

  /// In floats.
  std::uint64_t partial_size() const { return std::uint64_t{2} * spans * pixels.channels; }

  template <class Kernel>
  void record(hal::Commands& commands, const Kernel& kernel, hal::View<float2> partial, const Floats& x,
              const Floats& dy, hal::View<float> centres) const {
    commands.dispatch(kernel, {static_cast<std::uint32_t>(divide_up(pixels.channels, width)), spans}, partial, x, dy,
                      centres, pixels, width, span);
  }

  channel_kernels::Pixels pixels;
  std::uint32_t width;
  std::uint32_t span = 0;
  std::uint32_t spans = 0;
};

class BatchNorm final : public Module {
public:
  BatchNorm(float epsilon, float momentum) : epsilon_(epsilon), momentum_(momentum) {}

  std::string text() const override {
    if (momentum_ != 0.1F) return fmt::format("batch_norm:{}:{}", epsilon_, momentum_);
    return epsilon_ != 1e-5F ? fmt::format("batch_norm:{}", epsilon_) : "batch_norm";
  }

  LayerPlan plan(const SampleShape& input) const override {
    need_epsilon(epsilon_);
    need_setting(momentum_ >= 0 && momentum_ <= 1, "its momentum must be from 0 to 1");
    const Shape shape{input.channels};
    return {.output = input,
            .tensors = {{"weight", shape, 1},
                        {"bias", shape},
                        {"running_mean", shape, 0, 0, Gradient::none},
                        {"running_var", shape, 1, 0, Gradient::none}},
            .fuses_after = LayerPlan::Fuses::rectifiers};
  }

  std::vector<std::uint64_t> workspace(const LayerViews& views) const override {
    if (!views.training) return {};
    const std::uint64_t channels = views.input_shape.channels;
    need_setting(views.inputs.size() > channels, "to train, it needs a batch of more than one sample");
    return {channels, channels, 2 * channels, sums_of(views).partial_size()};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    const ChannelSums sums = sums_of(views);
    hal::View<float> mean = views.tensors.at("running_mean");
    hal::View<float> variance = views.tensors.at("running_var");
    if (views.training) {
      const hal::View<float2> partial = views.workspace[partials].view().as<float2>();
      sums.record(commands, channel_kernels::sum_moments, partial, views.inputs, views.inputs, views.inputs);
      commands.dispatch(channel_kernels::finish_moments, sums.pixels.channels, views.workspace[means],
                        views.workspace[variances], mean, variance, partial, views.inputs, sums.spans,
                        static_cast<float>(sums.pixels.count), momentum_);
      mean = views.workspace[means];
      variance = views.workspace[variances];
    }

    commands.dispatch(channel_kernels::batch_norm, views.inputs.size(), views.outputs, views.inputs, mean, variance,
                      views.tensors.at("weight"), views.tensors.at("bias"), sums.pixels, epsilon_,
                      negative_slope(views.activation_after));
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& wanted) const override {
    const ChannelSums sums = sums_of(views);
    const hal::View<float2> partial = views.workspace[partials].view().as<float2>();
    const hal::View<float2> share = views.workspace[shares].view().as<float2>();
    sums.record(commands, channel_kernels::sum_norm_gradients, partial, views.inputs, views.output_gradients,
                views.workspace[means]);
    commands.dispatch(channel_kernels::finish_norm_gradients, sums.pixels.channels, share, views.gradients.at("weight"),
                      views.gradients.at("bias"), partial, views.workspace[variances], sums.spans,
                      static_cast<float>(sums.pixels.count), epsilon_, wanted.parameters ? 1U : 0U);

    if (!wanted.inputs) return;
    commands.dispatch(channel_kernels::batch_norm_backward, views.inputs.size(), views.input_gradients,
                      views.output_gradients, views.inputs, views.workspace[means], views.workspace[variances],
                      views.tensors.at("weight"), share, sums.pixels, epsilon_);
  }

  HostFunction on_host(const SampleShape& /*input*/, const Tensors& tensors) const override {
    std::vector<float> scale = tensors.at("weight").values;
    const std::vector<float>& variance = tensors.at("running_var").values;
    for (std::size_t i = 0; i < scale.size(); ++i) scale[i] /= std::sqrt(variance[i] + epsilon_);

    return [scale, mean = tensors.at("running_mean").values, bias = tensors.at("bias").values](std::span<const float> x,
                                                                                               std::span<float> y) {
      for (std::size_t pixel = 0; pixel < y.size(); pixel += scale.size())
        for (std::size_t i = 0; i < scale.size(); ++i) y[pixel + i] = (x[pixel + i] - mean[i]) * scale[i] + bias[i];
    };
  }

private:
  enum Workspace : std::uint8_t { means, variances, shares, partials };

  static ChannelSums sums_of(const LayerViews& views) { return {views.inputs, views.input_shape.channels}; }

  float epsilon_;
  float momentum_;
};

/// He and others, 2015. With one slope, a sample counts as many pixels of one channel.
class Prelu final : public Module {
public:
  explicit Prelu(std::uint32_t slopes) : slopes_(slopes) {}

  std::string text() const override { return slopes_ == 1 ? "prelu" : fmt::format("prelu:{}", slopes_); }

  LayerPlan plan(const SampleShape& input) const override {
    if (slopes_ != 1 && slopes_ != input.channels)
      fail(ErrorCode::invalid_argument, "it has slopes for {} channels, but gets {}", slopes_, input.text());
    return {input, {{"weight", {slopes_}, 0.25F}}};
  }

  std::vector<std::uint64_t> workspace(const LayerViews& views) const override {
    return {views.training ? ChannelSums(views.inputs, slopes_).partial_size() : 0};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    rectify(commands, views, views.outputs, views.inputs);
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& wanted) const override {
    if (wanted.inputs) rectify(commands, views, views.input_gradients, views.output_gradients);
    if (!wanted.parameters) return;

    const ChannelSums sums(views.inputs, slopes_);
    const hal::View<float2> partial = views.workspace.front().view().as<float2>();
    sums.record(commands, channel_kernels::sum_slope_gradients, partial, views.inputs, views.output_gradients,
                views.inputs);
    commands.dispatch(channel_kernels::finish_slope_gradients, slopes_, views.gradients.at("weight"), partial,
                      sums.spans);
  }

  HostFunction on_host(const SampleShape& /*input*/, const Tensors& tensors) const override {
    return [slopes = tensors.at("weight").values](std::span<const float> x, std::span<float> y) {
      for (std::size_t pixel = 0; pixel < y.size(); pixel += slopes.size())
        for (std::size_t i = 0; i < slopes.size(); ++i)
          y[pixel + i] = x[pixel + i] * (x[pixel + i] > 0 ? 1 : slopes[i]);
    };
  }

private:
  void rectify(hal::Commands& commands, const LayerViews& views, const Floats& to, const Floats& from) const {
    commands.dispatch(channel_kernels::prelu, to.size(), to, from, views.inputs, views.tensors.at("weight"),
                      ChannelSums(to, slopes_).pixels);
  }

  std::uint32_t slopes_;
};

}  // namespace

Layer batch_norm(float epsilon, float momentum) { return layer_of<BatchNorm>(epsilon, momentum); }
Layer prelu(std::uint32_t slopes) { return layer_of<Prelu>(slopes); }

}  // namespace gimbal::ml

// The convolutional layer.
#include <gimbal/hal/backend_overrides.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

#include "convolution.kernel.hpp"
#include "windows.hpp"

namespace gimbal::ml {
namespace {

namespace kernels = convolution_kernels;
using kernels::Windows;

constexpr std::uint32_t tile_rows = 128;
constexpr std::uint32_t tile_depth = 16;

std::uint32_t count_of(std::uint64_t size, std::uint64_t part) {
  return static_cast<std::uint32_t>(divide_up(size, part));
}

/// The kernels that suit a device, for a product with that many columns.
struct Tiling {
  Tiling(const hal::DeviceInfo& info, std::uint32_t columns)
      : brief(info.kind == hal::DeviceKind::software || info.capabilities.few_registers),
        width(!brief && count_of(columns, 32) % 2 == 0 ? 64 : 32),
        across(count_of(columns, width)),
        // Where a driver cuts loops short it may unroll nothing, so each term counts for many turns.
        deepest(static_cast<std::uint32_t>(std::min<std::uint64_t>(info.limits.loop_iterations / 32, 1U << 30)) /
                tile_depth * tile_depth) {}

  const auto& convolve() const {
    return brief ? kernels::convolve_briefly : width == 64 ? kernels::convolve_64 : kernels::convolve_32;
  }
  const auto& correlate() const {
    return brief ? kernels::correlate_briefly : width == 64 ? kernels::correlate_64 : kernels::correlate_32;
  }

  bool brief;
  std::uint32_t width;
  std::uint32_t across;
  std::uint32_t deepest;  ///< The most terms that one group may sum.
};

/// How windows move over the images that they read.
struct Walk {
  std::uint32_t size;
  std::uint32_t stride;
  std::int32_t padding;
  std::uint32_t spread;
};

Windows windows_of(const Floats& source, const SampleShape& from, const SampleShape& to, const Walk& walk) {
  const auto per_sample = static_cast<std::uint32_t>(to.pixels());
  return {.channels = from.channels,
          .height = from.height,
          .width = from.width,
          .sample_stride = stride_of(source),
          .size = walk.size,
          .stride = walk.stride,
          .padding = walk.padding,
          .spread = walk.spread,
          .across = to.width,
          .per_sample = per_sample,
          .count = rows_of(source) * per_sample,
          .terms = from.channels * walk.size * walk.size,
          .by_channels = reciprocal_of(from.channels),
          .by_size = reciprocal_of(walk.size),
          .by_spread = reciprocal_of(walk.spread),
          .by_across = reciprocal_of(to.width),
          .by_per_sample = reciprocal_of(per_sample)};
}

/// One way through the layer: the windows of a batch, times the filters, give an image of `result`.
struct Sweep {
  Sweep(const Floats& source, const SampleShape& from, const SampleShape& to, const Walk& walk)
      : result(to), tiling(source.device().info(), to.channels), windows(windows_of(source, from, to, walk)) {}

  /// Offers the product to the back end. The views are in the order of ConvolutionOverride::View.
  bool offer(hal::Commands& commands, const std::array<hal::ByteView, 4>& views, std::uint32_t span, float slope = 1,
             float gate_slope = 1) const {
    const Windows& w = windows;
    const hal::backend::ConvolutionOverride job{w.channels,
                                                w.height,
                                                w.width,
                                                w.sample_stride,
                                                w.size,
                                                w.stride,
                                                w.padding,
                                                w.spread,
                                                w.across,
                                                w.per_sample,
                                                w.count,
                                                4 * quads(),
                                                span != 0 ? 4 * quads() : packed_extent().x,
                                                bias_row(),
                                                span,
                                                slope,
                                                gate_slope};
    const std::array<hal::detail::OverrideView, 4> used{
        {{views[0]}, {views[1]}, {views[2], hal::detail::Access::read_write}, {views[3]}}};
    return hal::detail::Internals::try_override(commands, job.operation, std::as_bytes(std::span(&job, 1)), used);
  }

  std::uint32_t bias_row() const { return count_of(windows.terms, tile_depth) * tile_depth; }
  hal::Size3 packed_extent() const { return {tiling.across * tiling.width, bias_row() + 1}; }
  std::uint64_t packed_size() const { return std::uint64_t{packed_extent().x} * packed_extent().y; }

  /// The kernels write whole vectors. Pixels that are not made of those go through a padded copy.
  std::uint32_t quads() const { return count_of(result.channels, 4); }
  bool is_padded() const { return result.channels % 4 != 0; }
  std::uint64_t padded_size() const { return is_padded() ? std::uint64_t{windows.count} * 4 * quads() : 0; }
  uint2 padded_strides() const { return {4 * quads(), 4 * quads() * windows.per_sample}; }
  hal::Size3 extent() const { return {result.channels, windows.per_sample, windows.count / windows.per_sample}; }

  SampleShape result;
  Tiling tiling;
  Windows windows;
};

/// How the windows are shared out among groups, for the gradients of the filters.
struct Spans {
  Spans(const Sweep& sweep, const hal::DeviceInfo& info)
      : few(sweep.windows.terms < 64),
        across(few ? count_of(sweep.quads(), 8) : sweep.tiling.across),
        down(count_of(sweep.windows.terms + 1, few ? 16 : tile_rows)) {
    // A processor's own way takes each span whole.
    const std::uint32_t wanted =
        std::max(groups_to_fill(info) * (few ? 2 : 1) / (info.is_gpu() ? down * across : 1), 1U);
    const std::uint32_t step = few ? 128 : tile_depth;
    length = std::min(std::max(count_of(count_of(sweep.windows.count, wanted), step) * step, 64U),
                      sweep.tiling.deepest / step * step);
    count = count_of(sweep.windows.count, length);
  }

  bool few;              ///< It has few terms, and so a kernel of its own.
  std::uint32_t across;  ///< The tiles of outputs.
  std::uint32_t down;    ///< The tiles of terms.
  std::uint32_t length = 0;
  std::uint32_t count = 0;
};

class Convolution final : public Module {
public:
  Convolution(std::uint32_t outputs, const Sliding& sliding) : outputs_(outputs), sliding_(sliding) {}

  std::string text() const override {
    const std::string text = fmt::format("conv:{}:{}", outputs_, sliding_.size);
    if (sliding_.before + sliding_.after + 1 != sliding_.size)
      return fmt::format("{}:{}:{}", text, sliding_.stride, sliding_.before);
    return sliding_.stride != 1 ? fmt::format("{}:{}", text, sliding_.stride) : text;
  }

  LayerPlan plan(const SampleShape& input) const override {
    const SampleShape output = sliding_.over(input, outputs_);
    const float bound = 1 / std::sqrt(static_cast<float>(std::uint64_t{input.channels} * taps()));
    return {.output = output,
            .tensors = {{"weight", {outputs_, input.channels, sliding_.size, sliding_.size}, 0, bound},
                        {"bias", {outputs_}, 0, bound}},
            .fuses_after = LayerPlan::Fuses::rectifiers,
            .fuses_before = input.channels % 4 == 0 ? LayerPlan::Fuses::rectifiers : LayerPlan::Fuses::none};
  }

  std::vector<std::uint64_t> workspace(const LayerViews& views) const override {
    const Sweep there = sweep_there(views);
    if (!views.training) return {there.packed_size(), there.padded_size()};

    const Sweep back = sweep_back(views);
    const std::uint64_t product = std::uint64_t{there.windows.terms + 1} * 4 * there.quads();
    return {there.packed_size(), there.padded_size(), back.packed_size(), back.padded_size(),
            Spans(there, views.inputs.device().info()).count * product};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override { convolve(commands, views, false); }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& wanted) const override {
    if (wanted.inputs) convolve(commands, views, true);
    if (wanted.parameters) correlate(commands, views);
  }

  HostFunction on_host(const SampleShape& input, const Tensors& tensors) const override {
    const std::vector<float>& stored = tensors.at("weight").values;
    const std::size_t terms = stored.size() / outputs_;
    std::vector<float> by_term(stored.size());
    for (std::size_t i = 0; i < stored.size(); ++i)
      by_term[(i % taps() * input.channels + i % terms / taps()) * outputs_ + i / terms] = stored[i];

    return [input, output = plan(input).output, sliding = sliding_, biases = tensors.at("bias").values,
            weights = std::move(by_term)](std::span<const float> x, std::span<float> y) {
      for (std::size_t window = 0; window < output.pixels(); ++window) {
        const std::span<float> sums = y.subspan(window * biases.size(), biases.size());
        std::ranges::copy(biases, sums.begin());
        sliding.for_taps(input, window / output.width, window % output.width, [&](std::size_t tap, std::size_t pixel) {
          add_weighted_rows(sums, x.subspan(pixel * input.channels, input.channels),
                            &weights[tap * input.channels * sums.size()]);
        });
      }
    };
  }

private:
  enum Workspace : std::uint8_t { filters, padded_outputs, turned_filters, padded_inputs, products };

  std::uint32_t taps() const { return sliding_.size * sliding_.size; }

  Sweep sweep_there(const LayerViews& views) const {
    return {views.inputs,
            views.input_shape,
            views.output_shape,
            {sliding_.size, sliding_.stride, static_cast<std::int32_t>(sliding_.before), 1}};
  }

  /// The gradients of the inputs are a convolution of those of the outputs (Dumoulin and Visin, 2016, chapter 4).
  Sweep sweep_back(const LayerViews& views) const {
    const std::int32_t padding =
        static_cast<std::int32_t>(sliding_.size) - 1 - static_cast<std::int32_t>(sliding_.before);
    return {
        views.output_gradients, views.output_shape, views.input_shape, {sliding_.size, 1, padding, sliding_.stride}};
  }

  void convolve(hal::Commands& commands, const LayerViews& views, bool back) const {
    const Sweep sweep = back ? sweep_back(views) : sweep_there(views);
    const hal::View<float> packed = views.workspace[back ? turned_filters : filters];
    const Floats& weights = views.tensors.at("weight");
    commands.dispatch(kernels::pack_filters, sweep.packed_extent(), packed, weights, views.tensors.at("bias"),
                      stride_of(weights), views.input_shape.channels, outputs_, taps(), back ? 1U : 0U);

    const hal::View<float> from = back ? views.output_gradients : views.inputs;
    const Floats& to = back ? views.input_gradients : views.outputs;
    const hal::View<float> results =
        sweep.is_padded() ? views.workspace[back ? padded_inputs : padded_outputs].view() : to.view();
    const float slope = back ? 1 : negative_slope(views.activation_after);
    const float gate_slope = back ? negative_slope(views.activation_before) : 1;
    const bool taken =
        sweep.offer(commands, {from, packed, results, gate_slope != 1 ? views.inputs.view().bytes : hal::ByteView()}, 0,
                    slope, gate_slope);
    for (std::uint32_t first = 0; first < sweep.bias_row() && !taken; first += sweep.tiling.deepest) {
      const std::uint32_t end = std::min(first + sweep.tiling.deepest, sweep.bias_row());
      const bool last = end == sweep.bias_row();
      const kernels::Run run{first, end, sweep.bias_row(), sweep.quads(), last ? slope : 1, last ? gate_slope : 1};
      commands.dispatch(sweep.tiling.convolve(), {sweep.tiling.across, count_of(sweep.windows.count, tile_rows)},
                        results.as<float4>(), from, quads_of(from), packed.as<float4>(), quads_of(views.inputs),
                        sweep.windows, run);
    }

    if (sweep.is_padded())
      commands.dispatch(kernels::copy_pixels, sweep.extent(), to, results, uint2{sweep.result.channels, stride_of(to)},
                        sweep.padded_strides());
  }

  void correlate(hal::Commands& commands, const LayerViews& views) const {
    const Sweep sweep = sweep_there(views);
    hal::View<float> dy = views.output_gradients;
    if (sweep.is_padded()) {
      commands.dispatch(kernels::copy_pixels, sweep.extent(), views.workspace[padded_outputs], dy,
                        sweep.padded_strides(), uint2{outputs_, stride_of(views.outputs)});
      dy = views.workspace[padded_outputs];
    }

    const Spans spans(sweep, commands.device().info());
    const hal::View<float> partial = views.workspace[products];
    if (!sweep.offer(commands, {views.inputs.view(), dy, partial, {}}, spans.length)) {
      commands.dispatch(spans.few ? kernels::correlate_few : sweep.tiling.correlate(),
                        {spans.across, spans.down, spans.count}, partial.as<float4>(), views.inputs,
                        quads_of(views.inputs), dy.as<float4>(), sweep.windows, sweep.quads(), spans.length);
    }

    const Floats& weights = views.gradients.at("weight");
    commands.dispatch(kernels::sum_filter_gradients, {count_of(outputs_, 16), sweep.windows.terms + 1}, weights,
                      views.gradients.at("bias"), partial, stride_of(weights), views.input_shape.channels, outputs_,
                      taps(), spans.count);
  }

  static hal::View<float4> quads_of(hal::View<float> floats) { return floats.as<float4>(); }

  std::uint32_t outputs_;
  Sliding sliding_;
};

}  // namespace

Layer conv(std::uint32_t channels, std::uint32_t size, std::uint32_t stride, std::optional<std::uint32_t> padding) {
  // With an even size, the odd zero goes below and to the right, as PyTorch's padding="same" has it.
  return layer_of<Convolution>(channels,
                               Sliding{size, stride, padding.value_or((size - 1) / 2), padding.value_or(size / 2)});
}

}  // namespace gimbal::ml

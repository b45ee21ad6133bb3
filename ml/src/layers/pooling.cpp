// The layers that shrink or flatten an image.
#include <algorithm>
#include <limits>

#include "pooling.kernel.hpp"
#include "windows.hpp"

namespace gimbal::ml {
namespace {

pooling_kernels::Images images_of(const SampleShape& shape, const Floats& batch, std::uint32_t unit = 1) {
  return {shape.channels / unit,
          shape.height,
          shape.width,
          stride_of(batch) / unit,
          reciprocal_of(shape.channels / unit),
          reciprocal_of(shape.height),
          reciprocal_of(shape.width)};
}

/// Max pooling's images, in units of that many floats. On a processor an item is a whole pixel, which saves divisions.
struct Sides {
  Sides(const LayerViews& views, std::uint32_t unit)
      : from(images_of(views.input_shape, views.inputs, unit)),
        to(images_of(views.output_shape, views.outputs, unit)),
        run(views.inputs.device().info().kind == hal::DeviceKind::cpu ? from.channels : 1),
        floats_an_item(run * unit) {}

  pooling_kernels::Images from;
  pooling_kernels::Images to;
  std::uint32_t run;
  std::uint32_t floats_an_item;
};

/// One lane walks a whole window, and some drivers cut long loops short.
void check_window(const LayerViews& views, const pooling_kernels::Window& window) {
  const std::uint64_t most = views.inputs.device().info().limits.loop_iterations / 2;
  if (std::uint64_t{window.height} * window.width <= most) return;
  fail(ErrorCode::limit_exceeded,
       "its window has over {} pixels, which is this device's limit (limits.loop_iterations)", most);
}

void average(hal::Commands& commands, const LayerViews& views, const pooling_kernels::Window& window) {
  commands.dispatch(pooling_kernels::avg_pool, views.outputs.size(), views.outputs, views.inputs,
                    images_of(views.input_shape, views.inputs), images_of(views.output_shape, views.outputs), window);
}

void spread_back(hal::Commands& commands, const LayerViews& views, const pooling_kernels::Window& window) {
  commands.dispatch(pooling_kernels::avg_pool_backward, views.inputs.size(), views.input_gradients,
                    views.output_gradients, images_of(views.input_shape, views.inputs),
                    images_of(views.output_shape, views.outputs), window);
}

class Pool final : public Module {
public:
  Pool(bool largest, std::uint32_t size, std::uint32_t stride, std::uint32_t padding)
      : largest_(largest), sliding_{size, stride == 0 ? size : stride, padding, padding} {}

  std::string text() const override {
    std::string text = fmt::format("{}_pool:{}", largest_ ? "max" : "avg", sliding_.size);
    if (sliding_.stride != sliding_.size || sliding_.before != 0) text += fmt::format(":{}", sliding_.stride);
    return sliding_.before != 0 ? fmt::format("{}:{}", text, sliding_.before) : text;
  }

  LayerPlan plan(const SampleShape& input) const override {
    need_setting(sliding_.before <= sliding_.size / 2, "its padding must be at most half its size");
    return {.output = sliding_.over(input, input.channels),
            .fuses_before = largest_ ? LayerPlan::Fuses::rectifiers : LayerPlan::Fuses::none};
  }

  std::vector<std::uint64_t> workspace(const LayerViews& views) const override {
    check_window(views, window());
    return {largest_ && views.training ? views.outputs.rows() * views.outputs.row_stride() : 4};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    if (!largest_) return average(commands, views, window());
    if (views.input_shape.channels % 4 == 0)
      keep_largest<float4>(commands, pooling_kernels::max_pool_vectors, views);
    else
      keep_largest<float>(commands, pooling_kernels::max_pool, views);
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    if (!largest_) return spread_back(commands, views, window());
    if (views.input_shape.channels % 4 == 0)
      reward_winners<float4>(commands, pooling_kernels::max_pool_vectors_backward, views);
    else
      reward_winners<float>(commands, pooling_kernels::max_pool_backward, views);
  }

  HostFunction on_host(const SampleShape& input, const Tensors& /*tensors*/) const override {
    return [input, output = plan(input).output, sliding = sliding_, largest = largest_](std::span<const float> x,
                                                                                        std::span<float> y) {
      const float share = 1 / static_cast<float>(sliding.size * sliding.size);
      std::ranges::fill(y, largest ? -std::numeric_limits<float>::infinity() : 0);
      for (std::size_t window = 0; window < output.pixels(); ++window) {
        const std::span<float> pooled = y.subspan(window * input.channels, input.channels);
        sliding.for_taps(input, window / output.width, window % output.width, [&](std::size_t, std::size_t pixel) {
          const float* const values = &x[pixel * input.channels];
          for (std::size_t i = 0; i < pooled.size(); ++i)
            pooled[i] = largest ? std::max(pooled[i], values[i]) : pooled[i] + values[i] * share;
        });
      }
    };
  }

private:
  pooling_kernels::Window window() const {
    return {sliding_.size, sliding_.size, sliding_.stride, sliding_.before, reciprocal_of(sliding_.stride)};
  }

  template <class T, class Kernel>
  void keep_largest(hal::Commands& commands, const Kernel& kernel, const LayerViews& views) const {
    const Sides sides(views, std::is_same_v<T, float4> ? 4 : 1);
    commands.dispatch(kernel, views.outputs.size() / sides.floats_an_item, views.outputs.view().as<T>(),
                      views.workspace.front().view().as<T>(), views.inputs.view().as<T>(), sides.from, sides.to,
                      window(), sides.run, views.training ? 1U : 0U);
  }

  template <class T, class Kernel>
  void reward_winners(hal::Commands& commands, const Kernel& kernel, const LayerViews& views) const {
    const Sides sides(views, std::is_same_v<T, float4> ? 4 : 1);
    commands.dispatch(kernel, views.inputs.size() / sides.floats_an_item, views.input_gradients.view().as<T>(),
                      views.output_gradients.view().as<T>(), views.outputs.view().as<T>(),
                      views.workspace.front().view().as<T>(), sides.from, sides.to, window(), sides.run,
                      negative_slope(views.activation_before));
  }

  bool largest_;
  Sliding sliding_;
};

class GlobalAveragePool final : public Module {
public:
  std::string text() const override { return "global_avg_pool"; }

  LayerPlan plan(const SampleShape& input) const override {
    need_image(input);
    return {{input.channels, 1, 1}};
  }

  std::vector<std::uint64_t> workspace(const LayerViews& views) const override {
    check_window(views, whole(views));
    return {};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    average(commands, views, whole(views));
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    spread_back(commands, views, whole(views));
  }

  HostFunction on_host(const SampleShape& input, const Tensors& /*tensors*/) const override {
    return [pixels = static_cast<float>(input.pixels())](std::span<const float> x, std::span<float> y) {
      std::ranges::fill(y, 0.0F);
      for (std::size_t pixel = 0; pixel < x.size(); pixel += y.size())
        for (std::size_t i = 0; i < y.size(); ++i) y[i] += x[pixel + i];
      for (float& sum : y) sum /= pixels;
    };
  }

private:
  static pooling_kernels::Window whole(const LayerViews& views) {
    return {views.input_shape.height, views.input_shape.width, 1, 0, reciprocal_of(1)};
  }
};

class Flatten final : public Module {
public:
  std::string text() const override { return "flatten"; }

  LayerPlan plan(const SampleShape& input) const override {
    const bool in_order = input.channels == 1 || input.pixels() == 1;
    return {.output = {static_cast<std::uint32_t>(input.size())},
            .idle_in_training = in_order,
            .idle_in_prediction = in_order};
  }

  void forward(hal::Commands& commands, const LayerViews& views) const override {
    transpose(commands, views.outputs, views.inputs, views.input_shape.channels);
  }

  void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& /*wanted*/) const override {
    transpose(commands, views.input_gradients, views.output_gradients,
              static_cast<std::uint32_t>(views.input_shape.pixels()));
  }

  HostFunction on_host(const SampleShape& input, const Tensors& /*tensors*/) const override {
    return [channels = input.channels, pixels = input.pixels()](std::span<const float> x, std::span<float> y) {
      for (std::size_t channel = 0; channel < channels; ++channel)
        for (std::size_t pixel = 0; pixel < pixels; ++pixel)
          y[channel * pixels + pixel] = x[pixel * channels + channel];
    };
  }

private:
  static void transpose(hal::Commands& commands, const Floats& to, const Floats& from, std::uint32_t height) {
    commands.dispatch(pooling_kernels::transpose_samples, {columns_of(to) / height, height, rows_of(to)}, to, from,
                      stride_of(to));
  }
};

}  // namespace

Layer max_pool(std::uint32_t size, std::uint32_t stride, std::uint32_t padding) {
  return layer_of<Pool>(true, size, stride, padding);
}
Layer avg_pool(std::uint32_t size, std::uint32_t stride, std::uint32_t padding) {
  return layer_of<Pool>(false, size, stride, padding);
}
Layer global_avg_pool() { return layer_of<GlobalAveragePool>(); }
Layer flatten() { return layer_of<Flatten>(); }

}  // namespace gimbal::ml

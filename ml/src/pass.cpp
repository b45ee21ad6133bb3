// The forward and backward passes. An activation next to a linear layer rides in that layer's product.
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

#include "column_sums.hpp"
#include "layers.kernel.hpp"
#include "shapes.hpp"

namespace gimbal::ml {
namespace {

using Kind = Layer::Kind;

/// What a product can apply in place of the layer; `none` if it cannot.
compute::Activation as_activation(const Layer& layer) {
  using Fused = compute::Activation::Kind;
  switch (layer.kind) {
    case Kind::relu:
      return {Fused::relu};
    case Kind::leaky_relu:
      return {Fused::leaky_relu, layer.parameter};
    case Kind::tanh:
      return {Fused::tanh};
    case Kind::sigmoid:
      return {Fused::sigmoid};
    case Kind::elu:
      return {Fused::elu, layer.parameter};
    default:
      return {};
  }
}

bool is_activation(const Layer& layer) { return as_activation(layer).kind != compute::Activation::Kind::none; }
bool has_parameters(const Layer& layer) { return layer.kind == Kind::linear || layer.kind == Kind::layer_norm; }

}  // namespace

Pass::Pass(const Network& network, const Floats& inputs, const PassOptions& options)
    : network_(network), options_(options), random_(network.device(), options.seed), values_{inputs} {
  if (inputs.columns() != network.architecture().inputs || inputs.rows() == 0) {
    fail(ErrorCode::invalid_argument, "the network takes rows of {} inputs, but the batch has {} rows of {}",
         network.architecture().inputs, inputs.rows(), inputs.columns());
  }
  if (inputs.device() != network.device())
    fail(ErrorCode::invalid_argument, "the batch and the network are on different devices");
  allocate_values();
  if (options.training) allocate_gradients();
}

bool Pass::passes_through(std::size_t layer) const {
  const Layer& own = network_.architecture().layers[layer];
  return own.kind == Kind::identity || (own.kind == Kind::dropout && (!options_.training || own.parameter == 0));
}

bool Pass::fuses_with_linear_before(std::size_t layer) const {
  const std::vector<Layer>& layers = network_.architecture().layers;
  return layer > 0 && layer < layers.size() && is_activation(layers[layer]) && layers[layer - 1].kind == Kind::linear;
}

bool Pass::fuses_with_linear_after(std::size_t layer) const {
  const std::vector<Layer>& layers = network_.architecture().layers;
  return layer < layers.size() - 1 && is_activation(layers[layer]) && layers[layer + 1].kind == Kind::linear;
}

void Pass::allocate_values() {
  const std::vector<Layer>& layers = network_.architecture().layers;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Floats before = values_.back();
    const std::uint64_t width = layers[i].kind == Kind::linear ? layers[i].outputs : before.columns();
    const bool in_place = passes_through(i) || fuses_with_linear_before(i);
    values_.push_back(in_place ? before : aligned_matrix(network_.device(), before.rows(), width, "activations"));
  }
}

// All in one array, so that one dispatch can sum the columns of any of them.
void Pass::allocate_gradients() {
  const std::vector<Layer>& layers = network_.architecture().layers;
  const std::uint64_t rows = values_.front().rows();
  const auto size_of = [&](std::size_t place) {
    return round_up(rows * round_up(values_[place].columns(), 4), part_alignment);
  };
  const auto in_place = [&](std::size_t layer) { return passes_through(layer) || is_activation(layers[layer]); };
  std::uint64_t size = size_of(0);
  for (std::size_t i = 0; i < layers.size(); ++i)
    size += size_of(i + 1) * (in_place(i) ? 0 : layers[i].kind == Kind::layer_norm ? 2 : 1);

  const std::uint64_t limit = network_.device().info().limits.view_bytes;
  if (size * sizeof(float) > limit) {
    fail(ErrorCode::limit_exceeded,
         "a batch of {} needs {} bytes of gradients, but the limit is {} (limits.view_bytes); use a smaller one", rows,
         size * sizeof(float), limit);
  }
  gradient_memory_ = compute::Array<float>(network_.device(), size, "gradients").slice(0);

  std::uint64_t used = 0;
  const auto take = [&](std::size_t place) {
    const std::uint64_t stride = round_up(values_[place].columns(), 4);
    const std::uint64_t start = std::exchange(used, used + size_of(place));
    return gradient_memory_.slice(start, rows * stride)
        .as_matrix(rows, stride)
        .slice_columns(0, values_[place].columns());
  };
  std::vector<uint4> jobs;
  gradients_.push_back(take(0));
  for (std::size_t i = 0; i < layers.size(); ++i) {
    gradients_.push_back(in_place(i) ? Floats(gradients_.back()) : take(i + 1));
    gain_terms_.push_back(layers[i].kind == Kind::layer_norm ? take(i + 1) : Floats());
    const Parameters& parameters = network_.parameters();
    if (has_parameters(layers[i])) add_column_jobs(jobs, parameters.gradients(bias_name(i)), gradients_.back());
    if (layers[i].kind == Kind::layer_norm)
      add_column_jobs(jobs, parameters.gradients(weight_name(i)), gain_terms_.back());
  }
  column_sums_ = compute::Array<uint4>(network_.device(), jobs, "column sums").slice(0);
}

const Floats& Pass::output_gradients() const {
  if (gradients_.empty())
    fail(ErrorCode::invalid_argument, "this pass has no gradients; make it with PassOptions::training");
  return gradients_.back();
}

const Floats& Pass::input_gradients() const {
  output_gradients();
  return gradients_.front();
}

void Pass::drop(hal::Commands& commands, std::size_t layer, const Floats& to, const Floats& from) const {
  commands.dispatch(layer_kernels::dropout, to.size(), to, from, random_.state(), uint2{stride_of(to), stride_of(from)},
                    columns_of(to), static_cast<std::uint32_t>(layer), network_.architecture().layers[layer].parameter);
}

void Pass::forward_layer(hal::Commands& commands, std::size_t layer) const {
  const std::vector<Layer>& layers = network_.architecture().layers;
  const Parameters& parameters = network_.parameters();
  const Floats& x = values_[layer];
  const Floats& y = values_[layer + 1];
  switch (layers[layer].kind) {
    case Kind::linear:
      return compute::gemm(
          commands, y, x, parameters.values(weight_name(layer)).transposed(),
          {.bias = parameters.values(bias_name(layer)).flat(),
           .activation = fuses_with_linear_before(layer + 1) ? as_activation(layers[layer + 1]) : compute::Activation(),
           .precision = options_.precision});
    case Kind::dropout:
      return drop(commands, layer, y, x);
    case Kind::layer_norm:
      return commands.dispatch(layer_kernels::layer_norm, y.rows(), y, x, parameters.values(weight_name(layer)),
                               parameters.values(bias_name(layer)), uint2{stride_of(y), stride_of(x)}, columns_of(y),
                               layers[layer].parameter);
    case Kind::softmax:
      return commands.dispatch(layer_kernels::softmax, y.rows(), y, x, uint2{stride_of(y), stride_of(x)},
                               columns_of(y));
    case Kind::custom:
      return compute::assign(commands, y, layers[layer].custom->value(x));
    default:
      compute::assign(commands, y, x);
      return compute::detail::activate(commands, y, as_activation(layers[layer]), {});
  }
}

void Pass::forward(hal::Commands& commands) const {
  const std::vector<Layer>& layers = network_.architecture().layers;
  bool drawn = false;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (passes_through(i) || fuses_with_linear_before(i)) continue;
    if (layers[i].kind == Kind::dropout && !std::exchange(drawn, true)) random_.advance(commands);
    forward_layer(commands, i);
  }
}

/// From the gradient by the layer's outputs to that by its inputs.
void Pass::backward_layer(hal::Commands& commands, std::size_t layer) const {
  const std::vector<Layer>& layers = network_.architecture().layers;
  const Floats& x = values_[layer];
  const Floats& dx = gradients_[layer];
  const Floats& dy = gradients_[layer + 1];
  switch (layers[layer].kind) {
    case Kind::linear: {
      compute::GemmOptions options{.precision = options_.precision};
      if (layer > 0 && fuses_with_linear_after(layer - 1)) {
        options.activation = as_activation(layers[layer - 1]);
        options.slope_at.emplace(x);
      }
      return compute::gemm(commands, dx, dy, network_.parameters().values(weight_name(layer)), options);
    }
    case Kind::dropout:
      return drop(commands, layer, dx, dy);
    case Kind::layer_norm:
      return commands.dispatch(layer_kernels::layer_norm_backward, dx.rows(), dx, gain_terms_[layer], dy, x,
                               network_.parameters().values(weight_name(layer)), uint2{stride_of(dx), stride_of(x)},
                               columns_of(dx), layers[layer].parameter);
    case Kind::softmax:
      return commands.dispatch(layer_kernels::softmax_backward, dx.rows(), dx, dy, values_[layer + 1], stride_of(dx),
                               columns_of(dx));
    case Kind::custom:
      return compute::assign(commands, dx, dy * layers[layer].custom->slope(x));
    default:
      return compute::detail::activate(commands, dx, as_activation(layers[layer]), values_[layer + 1]);
  }
}

void Pass::backward(hal::Commands& commands, const BackwardOptions& options) const {
  output_gradients();
  const std::vector<Layer>& layers = network_.architecture().layers;
  const auto first = static_cast<std::size_t>(std::ranges::find_if(layers, has_parameters) - layers.begin());
  const Parameters& parameters = network_.parameters();
  for (std::size_t i = layers.size(); i-- > (options.inputs ? 0 : first);) {
    const bool linear = layers[i].kind == Kind::linear;
    const bool needed = options.inputs || i > first || !linear;
    if (needed && !passes_through(i) && !fuses_with_linear_after(i)) backward_layer(commands, i);
    // This needs only what the product above does, so the two run side by side.
    if (linear && options.parameters) {
      compute::gemm(commands, parameters.gradients(weight_name(i)), gradients_[i + 1].transposed(), values_[i],
                    {.precision = options_.precision});
    }
  }

  if (!options.parameters) return;
  commands.dispatch(layer_kernels::sum_columns, column_sums_.size(), parameters.gradients(), gradient_memory_,
                    column_sums_, static_cast<std::uint32_t>(outputs().rows()));
}

}  // namespace gimbal::ml

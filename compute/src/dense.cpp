#include <gimbal/compute/detail/dense.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

#include "dense.kernel.hpp"
#include "product.hpp"

namespace gimbal::compute::detail {
namespace {

using Twins = std::vector<Product>;

MatrixView<float> columns_of(const MatrixView<float>& all, const Dense& layer, std::uint32_t twin) {
  return all.slice_columns(twin * all.columns() / layer.twins, all.columns() / layer.twins);
}

MatrixView<float> rows_of(const MatrixView<float>& all, const Dense& layer, std::uint32_t twin) {
  return columns_of(all.transposed(), layer, twin).transposed();
}

Twins for_outputs(const Dense& layer) {
  Twins products;
  for (std::uint32_t twin = 0; twin < layer.twins; ++twin) {
    const MatrixView<float> y = columns_of(layer.y, layer, twin);
    products.push_back({y,
                        columns_of(layer.x, layer, twin),
                        rows_of(layer.weights, layer, twin).transposed(),
                        {.bias = layer.biases.slice(twin * y.columns(), y.columns()),
                         .activation = layer.activation,
                         .precision = layer.precision}});
  }
  return products;
}

Twins for_inputs(const Dense& layer, const DenseGradients& by) {
  Twins products;
  for (std::uint32_t twin = 0; twin < layer.twins && by.x.size() != 0; ++twin) {
    GemmOptions options{.activation = by.before, .precision = layer.precision};
    if (by.before.kind != Activation::Kind::none) options.slope_at.emplace(columns_of(layer.x, layer, twin));
    products.push_back(
        {columns_of(by.x, layer, twin), columns_of(by.y, layer, twin), rows_of(layer.weights, layer, twin), options});
  }
  return products;
}

Twins for_weights(const Dense& layer, const DenseGradients& by) {
  Twins products;
  for (std::uint32_t twin = 0; twin < layer.twins && by.weights.size() != 0; ++twin) {
    products.push_back({rows_of(by.weights, layer, twin),
                        columns_of(by.y, layer, twin).transposed(),
                        columns_of(layer.x, layer, twin),
                        {.precision = layer.precision}});
  }
  return products;
}

void multiply_apart(hal::Commands& commands, const Twins& products) {
  if (products.size() == 2 && try_pair_override(commands, products[0], products[1])) return;
  for (const Product& each : products) gemm(commands, each.c, each.a, each.b, each.options);
}

/// Whether the small squares of a shared kernel are the best way to make them.
bool suit_shared_kernel(const hal::Commands& commands, const Twins& products) {
  const hal::Device device = commands.device();
  const hal::DeviceInfo& info = device.info();
  for (const Product& each : products) check_product(commands, each);
  if (products.empty()) return true;

  const Product& product = products.front();
  return info.is_gpu() && square_side(info, product.c) <= 64 && spans_for(info, product) == 1 &&
         !may_be_overridden(commands, product);
}

std::uint32_t groups_for(const Twins& products) {
  return products.empty() ? 0 : narrow(products.size() * squares_in(products.front().c, 32));
}

/// Whether each twin's part of each row starts on a vector, and the last vector of x lies within its buffer.
bool is_in_vectors(const Dense& layer) {
  const hal::ByteView x = vectors_of(layer.x.view());
  const std::uint64_t floats = layer.x.device().count(hal::Buffer<float>{x.buffer}.view());
  return layer.x.column_stride() == 1 && layer.x.row_stride() % 4 == 0 && x.offset % sizeof(float4) == 0 &&
         x.offset + x.size <= floats * sizeof(float) &&
         (layer.twins == 1 || (layer.x.columns() % 8 == 0 && layer.y.columns() % 8 == 0));
}

dense_kernels::Dense for_kernel(const Dense& layer, const MatrixView<float>& y, const Activation& activation) {
  return {.rows = narrow(layer.x.rows()),
          .inputs = narrow(layer.weights.columns()),
          .outputs = narrow(y.columns() / layer.twins),
          .twins = layer.twins,
          .x_stride = narrow(layer.x.row_stride() / 4),
          .w_stride = narrow(layer.weights.row_stride() / 4),
          .y_stride = narrow(y.row_stride() / 4),
          .kind = static_cast<std::uint32_t>(activation.kind),
          .parameter = activation.parameter};
}

/// `other` may be null.
void forward_together(hal::Commands& commands, const Dense& first, const Dense* other) {
  const Dense& second = other ? *other : first;
  const std::uint32_t groups = groups_for(for_outputs(first));
  commands.dispatch(dense_kernels::dense_forward, groups + (other ? groups_for(for_outputs(second)) : 0),
                    vectors_of(first.x.view()), vectors_of(first.weights.view()), vectors_of(first.biases.view()),
                    vectors_of(first.y.view()), vectors_of(second.x.view()), vectors_of(second.weights.view()),
                    vectors_of(second.biases.view()), vectors_of(second.y.view().view(0, other ? hal::rest : 0)),
                    for_kernel(first, first.y, first.activation), for_kernel(second, second.y, second.activation),
                    groups);
}

void backward_together(hal::Commands& commands, const Dense& layer, const DenseGradients& by,
                       std::uint32_t input_groups, std::uint32_t weight_groups) {
  const auto if_wanted = [&](const auto& part) {
    return vectors_of(part.size() != 0 ? part.view() : by.y.view().view(0, 0));
  };
  commands.dispatch(dense_kernels::dense_backward, input_groups + weight_groups + divide_up(by.biases.size(), 32),
                    if_wanted(by.x), if_wanted(by.weights), if_wanted(by.biases), vectors_of(by.y.view()),
                    vectors_of(layer.weights.view()), vectors_of(layer.x.view()), for_kernel(layer, by.y, by.before),
                    narrow(by.x.row_stride() / 4), input_groups, weight_groups);
}

}  // namespace

hal::View<float4> vectors_of(hal::ByteView bytes) {
  bytes.size = round_up(bytes.size, sizeof(float4));
  return {bytes};
}

void dense_forward(hal::Commands& commands, std::span<const Dense> layers) {
  std::vector<const Dense*> sharing;
  for (const Dense& layer : layers) {
    const Twins products = for_outputs(layer);
    if (is_in_vectors(layer) && suit_shared_kernel(commands, products) &&
        square_side(commands.device().info(), products.front().c) == 32)
      sharing.push_back(&layer);
    else
      multiply_apart(commands, products);
  }

  for (std::size_t i = 0; i < sharing.size(); i += 2)
    forward_together(commands, *sharing[i], i + 1 < sharing.size() ? sharing[i + 1] : nullptr);
}

void dense_backward(hal::Commands& commands, const Dense& layer, const DenseGradients& gradients) {
  const Twins inputs = for_inputs(layer, gradients);
  const Twins weights = for_weights(layer, gradients);
  if (is_in_vectors(layer) && suit_shared_kernel(commands, inputs) && suit_shared_kernel(commands, weights))
    return backward_together(commands, layer, gradients, groups_for(inputs), groups_for(weights));

  // None of these needs another, so they run side by side.
  multiply_apart(commands, inputs);
  multiply_apart(commands, weights);
  const MatrixView<float>& dy = gradients.y;
  if (weights.empty()) return;
  commands.dispatch(dense_kernels::bias_gradients, divide_up(dy.columns(), 32), vectors_of(gradients.biases.view()),
                    vectors_of(dy.view()), narrow(dy.rows()), narrow(dy.row_stride() / 4), narrow(dy.columns()));
}

}  // namespace gimbal::compute::detail

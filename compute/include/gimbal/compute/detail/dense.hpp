#pragma once

#include <gimbal/compute/gemm.hpp>

// The products of a linear layer. On a GPU, small ones that do not need each other share a kernel.
// The rows of every matrix but x start on vectors of four floats, and own the padding up to the next one.
namespace gimbal::compute::detail {

/// Whether it is piecewise linear, which is all that some fused kernels know.
inline bool is_rectifier(const Activation& activation) {
  return activation.kind == Activation::Kind::relu || activation.kind == Activation::Kind::leaky_relu;
}

/// Such a matrix as vectors, with the rest of its last one.
hal::View<float4> vectors_of(hal::ByteView bytes);

/// y = activation(x * transpose(weights) + biases). With `twins` of 2 it is two layers side by side: each half of the
/// columns of `y` takes one half of those of `x`, and one half of the rows of `weights`.
struct Dense {
  MatrixView<float> y;
  MatrixView<float> x;
  MatrixView<float> weights;
  ArrayView<float> biases;
  Activation activation;
  std::uint32_t twins = 1;
  Precision precision = Precision::fp32;
};

/// No layer may read what another writes.
void dense_forward(hal::Commands& commands, std::span<const Dense> layers);

/// The gradients of a loss by each part of a Dense. Those that are empty are not wanted.
struct DenseGradients {
  MatrixView<float> y;  ///< Given, and from before the layer's activation.
  MatrixView<float> x;
  MatrixView<float> weights;  ///< Laid out as the weights are.
  ArrayView<float> biases;
  Activation before;  ///< Gave the layer's x. Its slope goes into `x`.
};

void dense_backward(hal::Commands& commands, const Dense& layer, const DenseGradients& gradients);

}  // namespace gimbal::compute::detail

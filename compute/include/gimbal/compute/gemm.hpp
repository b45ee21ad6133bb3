#pragma once

#include <gimbal/compute/array.hpp>

#include <optional>

namespace gimbal::compute {

/// How exact a product must be.
enum class Precision : std::uint8_t {
  fp32,
  tf32,  ///< Lets a back end round the inputs to 10 bits of mantissa. Sums stay FP32.
  fp16,  ///< As `tf32`, and a large product may round its inputs to halves, which must then be within 65,504.
};

/// A function of each element of the result, applied in the same kernel.
struct Activation {
  /// The meanings are PyTorch's.
  enum class Kind : std::uint8_t { none, relu, leaky_relu, tanh, sigmoid, elu };
  Kind kind = Kind::none;
  float parameter = 0;  ///< The slope of `leaky_relu` or the alpha of `elu`. Not negative.
};

/// What `gemm` does beside the product itself.
struct GemmOptions {
  float alpha = 1;
  float beta = 0;                        ///< With 0, `c` is not read.
  std::optional<ArrayView<float>> bias;  ///< One element for each column.
  Activation activation;
  /// For back-propagation: outputs of `activation`, shaped as `c`. The result is then multiplied by the activation's
  /// slope at those outputs, instead of passing through it.
  std::optional<MatrixView<float>> slope_at;
  Precision precision = Precision::fp32;
};

/// Records `c = activation(alpha * a * b + beta * c + bias)`. Any of the matrices may be a block or `transposed()`, but
/// must lie in one piece, and `c` must overlap no input.
void gemm(hal::Commands& commands, const MatrixView<float>& c, const MatrixView<float>& a, const MatrixView<float>& b,
          const GemmOptions& options = {});

namespace detail {

/// The last step of `gemm` on its own, in place.
void activate(hal::Commands& commands, const MatrixView<float>& values, Activation activation,
              const std::optional<MatrixView<float>>& slope_at);

}  // namespace detail
}  // namespace gimbal::compute

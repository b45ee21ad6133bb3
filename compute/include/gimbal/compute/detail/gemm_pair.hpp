#pragma once

#include <gimbal/compute/gemm.hpp>

namespace gimbal::compute::detail {

struct Product {
  MatrixView<float> c;
  MatrixView<float> a;
  MatrixView<float> b;
  GemmOptions options;
};

/// As `gemm` on each, with the same bits. Neither may read what the other writes. On a GPU, two small products of one
/// form are one kernel if each matrix of the second lies further on in the array of the first's.
void gemm_pair(hal::Commands& commands, const Product& first, const Product& second);

}  // namespace gimbal::compute::detail

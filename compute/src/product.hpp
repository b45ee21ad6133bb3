#pragma once

#include <gimbal/compute/gemm.hpp>

#include "gemm.kernel.hpp"
#include "storage.hpp"

// What the sources that multiply matrices share.
namespace gimbal::compute::detail {

struct Product {
  MatrixView<float> c;
  MatrixView<float> a;
  MatrixView<float> b;
  GemmOptions options;
};

/// The rows of A, or of B transposed, as the kernels take them.
struct Factor {
  explicit Factor(const MatrixView<float>& matrix);
  bool has_unit_stride() const { return lines.along == 1 || lines.across == 1; }

  hal::View<float> floats;
  hal::View<float4> quads;  ///< Empty unless they are aligned.
  gemm_kernels::Lines lines{};
};

/// Throws unless `gemm` could make it.
void check_product(const hal::Commands& commands, const Product& product);
std::uint64_t squares_in(const MatrixView<float>& c, std::uint64_t side);
/// The side of the squares of C that suit a device.
std::uint64_t square_side(const hal::DeviceInfo& info, const MatrixView<float>& c);
/// Into how many spans of terms a product is best cut. 1 unless its sums are long and few.
std::uint64_t spans_for(const hal::DeviceInfo& info, const Product& product);

/// Whether the back end has a way of its own, or the product is so large that it should be asked.
bool may_be_overridden(const hal::Commands& commands, const Product& product);
/// These two return false, having recorded nothing, unless the back end has a way of its own.
bool try_gemm_override(hal::Commands& commands, const Product& product);
/// The second has the first's form and options, and lies further on in the same arrays. It has a bias or a gate, not
/// both.
bool try_pair_override(hal::Commands& commands, const Product& first, const Product& second);

}  // namespace gimbal::compute::detail

#include "onednn_gemm.hpp"
#include "processor.hpp"

#include <dnnl.h>
#include <omp.h>
#include <gimbal/hal/backend_overrides.hpp>

#include <algorithm>
#include <cstring>

namespace gimbal::hal::backend {
namespace {

/// Threads take whole blocks of C. oneDNN starts none of its own inside ours, so no sum is ever split between threads,
/// and each block gets its bias and activation while it is in the cache.
class OnednnGemm final : public HostOverride {
public:
  explicit OnednnGemm(const GemmOverride& gemm) : gemm_(gemm) {
    constexpr double sums_worth_a_thread = 5e5;
    const double sums = static_cast<double>(gemm.rows.count) * gemm.columns.count * gemm.depth;
    const auto threads =
        static_cast<std::uint32_t>(std::clamp<double>(sums / sums_worth_a_thread, 1, omp_get_max_threads()));

    // The squarer a block, the less there is to load and pack for it.
    for (std::uint32_t down = 1; down <= threads; ++down) {
      const std::uint32_t rows = block_size(gemm.rows.count, down);
      const std::uint32_t columns = block_size(gemm.columns.count, threads / down);
      if (threads % down != 0 || (down != 1 && rows + columns >= block_rows_ + block_columns_)) continue;
      block_rows_ = rows;
      block_columns_ = columns;
    }
  }

  void run(void* const* views) const override {
    const std::uint32_t across = (gemm_.columns.count - 1) / block_columns_ + 1;
    const auto blocks = static_cast<int>(((gemm_.rows.count - 1) / block_rows_ + 1) * across);
    bool failed = false;
#pragma omp parallel for schedule(static) reduction(|| : failed) if (blocks > 1)
    for (int block = 0; block < blocks; ++block) {
      omp_set_num_threads(1);  // For this task alone.
      // oneDNN's kernels may point the stack at a buffer on the heap, which a signal's handler would then overrun.
      const SignalsHeld held;
      failed = !multiply_block(views, block / across * block_rows_, block % across * block_columns_) || failed;
    }
    if (failed) throw Error(ErrorCode::out_of_memory, "oneDNN has no memory for a matrix product");
  }

private:
  static std::uint32_t block_size(std::uint32_t count, std::uint32_t parts) {
    return ((count - 1) / parts / 16 + 1) * 16;
  }

  /// The stride of a single line is free, but must still be a valid leading dimension.
  dnnl_dim_t leading(const GemmOverride::Lines& lines) const {
    return lines.along == 1 ? std::max(lines.across, gemm_.depth) : std::max(lines.along, lines.count);
  }

  bool multiply_block(void* const* views, std::size_t first_row, std::size_t first_column) const {
    const auto floats = [&](GemmOverride::View view) { return static_cast<float*>(views[view]); };
    const auto rows = static_cast<dnnl_dim_t>(std::min<std::size_t>(block_rows_, gemm_.rows.count - first_row));
    const auto columns =
        static_cast<dnnl_dim_t>(std::min<std::size_t>(block_columns_, gemm_.columns.count - first_column));
    float* const c = floats(GemmOverride::c) + first_row * gemm_.c_stride + first_column;
    if (dnnl_sgemm(gemm_.rows.along == 1 ? 'N' : 'T', gemm_.columns.along == 1 ? 'T' : 'N', rows, columns, gemm_.depth,
                   gemm_.alpha, floats(GemmOverride::a) + first_row * gemm_.rows.across, leading(gemm_.rows),
                   floats(GemmOverride::b) + first_column * gemm_.columns.across, leading(gemm_.columns), gemm_.beta, c,
                   std::max<dnnl_dim_t>(gemm_.c_stride, columns)) != dnnl_success)
      return false;

    const float* const bias = floats(GemmOverride::bias);
    const float* const gate = floats(GemmOverride::gate);
    for (dnnl_dim_t row = 0; row < rows; ++row) {
      finish_row(gemm_.slope, gemm_.gate_slope, {c + row * gemm_.c_stride, static_cast<std::size_t>(columns)},
                 bias != nullptr ? bias + first_column : nullptr,
                 gate != nullptr ? gate + (first_row + row) * gemm_.gate_stride + first_column : nullptr);
    }
    return true;
  }

  GemmOverride gemm_;
  std::uint32_t block_rows_ = 0;
  std::uint32_t block_columns_ = 0;
};

}  // namespace

void finish_row(float slope, float gate_slope, std::span<float> values, const float* bias, const float* gate) {
  if (bias != nullptr)
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += bias[i];
  if (slope == 0)
    for (float& value : values) value = value < 0 ? 0 : value;
  else if (slope != 1)
    for (float& value : values) value *= value < 0 ? slope : 1;
  if (gate != nullptr)
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= gate[i] > 0 ? 1 : gate_slope;
}

std::unique_ptr<HostOverride> create_onednn_gemm(std::string_view operation, std::span<const std::byte> description) {
  GemmOverride gemm;
  if (operation != GemmOverride::operation || description.size() != sizeof gemm) return nullptr;
  std::memcpy(&gemm, description.data(), sizeof gemm);
  return std::make_unique<OnednnGemm>(gemm);
}

}  // namespace gimbal::hal::backend

// A thread unfolds as many windows as its cache holds, and hands those to oneDNN's matrix product.
#include <dnnl.h>
#include <omp.h>
#include <gimbal/hal/backend_overrides.hpp>

#include <algorithm>
#include <cstring>

#include "onednn_gemm.hpp"
#include "processor.hpp"

namespace gimbal::hal::backend {
namespace {

class OnednnConvolution final : public HostOverride {
public:
  explicit OnednnConvolution(const ConvolutionOverride& job)
      : job_(job),
        terms_(std::size_t{job.channels} * job.size * job.size),
        block_(std::clamp<std::size_t>(65536 / terms_ / 16 * 16, 48, 1024)) {}

  void run(void* const* views) const override {
    const std::size_t share = job_.span != 0 ? job_.span : block_;
    const auto shares = static_cast<int>((job_.count - 1) / share + 1);
    bool failed = false;
#pragma omp parallel reduction(|| : failed) if (shares > 1)
    {
      omp_set_num_threads(1);  // For this task alone.
      const SignalsHeld held;
      thread_local std::vector<float> unfolded;
      unfolded.resize(std::max(unfolded.size(), block_ * (terms_ + 1)));
#pragma omp for schedule(dynamic)
      for (int index = 0; index < shares; ++index) {
        const std::size_t end = std::min<std::size_t>((index + 1) * share, job_.count);
        for (std::size_t first = index * share; first < end; first += block_)
          failed = multiply(views, unfolded.data(), first, std::min(block_, end - first)) != dnnl_success || failed;
      }
    }
    if (failed) throw Error(ErrorCode::out_of_memory, "oneDNN has no memory for a convolution");
  }

private:
  /// One row of a window, whose left pixel is `x`.
  void unfold_row(float* to, const float* row, std::int64_t x) const {
    const std::int64_t channels = job_.channels;
    if (job_.spread == 1 && x >= 0 && x + job_.size <= job_.width) {
      for (std::int64_t i = 0; i < job_.size * channels; ++i) to[i] = row[x * channels + i];
      return;
    }

    for (const std::int64_t end = x + job_.size; x < end; ++x, to += channels) {
      if (const std::int64_t pixel = inside(x, job_.width); pixel >= 0)
        std::copy_n(row + pixel * channels, channels, to);
      else
        std::fill_n(to, channels, 0.0F);
    }
  }

  /// The row or column of the image at that place, or -1.
  std::int64_t inside(std::int64_t place, std::uint32_t extent) const {
    if (job_.spread != 1) place = place % job_.spread == 0 ? place / job_.spread : -1;
    return place >= 0 && place < extent ? place : -1;
  }

  /// Each row ends in a 1.
  void unfold(float* to, const float* images, std::size_t first, std::size_t count) const {
    const std::size_t run = std::size_t{job_.size} * job_.channels;
    for (auto window = static_cast<std::uint32_t>(first); window < first + count; ++window) {
      const float* const image = images + std::size_t{window / job_.per_sample} * job_.sample_stride;
      const std::int64_t top = std::int64_t{window % job_.per_sample / job_.across} * job_.stride - job_.padding;
      const std::int64_t left = std::int64_t{window % job_.across} * job_.stride - job_.padding;
      for (std::int64_t y = top; y < top + job_.size; ++y, to += run) {
        if (const std::int64_t row = inside(y, job_.height); row >= 0)
          unfold_row(to, image + row * job_.width * job_.channels, left);
        else
          std::fill_n(to, run, 0.0F);
      }
      *to++ = 1;
    }
  }

  dnnl_status_t multiply(void* const* views, float* unfolded, std::size_t first, std::size_t count) const {
    const auto floats = [&](ConvolutionOverride::View view) { return static_cast<float*>(views[view]); };
    const float* const right = floats(ConvolutionOverride::right);
    const auto terms = static_cast<dnnl_dim_t>(terms_);
    const auto windows = static_cast<dnnl_dim_t>(count);
    const std::size_t columns = job_.columns;
    unfold(unfolded, floats(ConvolutionOverride::images), first, count);

    if (job_.span != 0) {
      float* const sums = floats(ConvolutionOverride::results) + first / job_.span * (terms_ + 1) * columns;
      return dnnl_sgemm('T', 'N', terms + 1, job_.columns, windows, 1, unfolded, terms + 1,
                        right + first * job_.right_stride, job_.right_stride, first % job_.span == 0 ? 0.0F : 1.0F,
                        sums, job_.columns);
    }

    float* const results = floats(ConvolutionOverride::results);
    const float* const gate = floats(ConvolutionOverride::gate);
    const dnnl_status_t status = dnnl_sgemm('N', 'N', windows, job_.columns, terms, 1, unfolded, terms + 1, right,
                                            job_.right_stride, 0, results + first * columns, job_.columns);
    for (std::size_t at = first * columns; at < (first + count) * columns; at += columns)
      finish_row(job_.slope, job_.gate_slope, {results + at, columns},
                 right + std::size_t{job_.bias_row} * job_.right_stride, gate != nullptr ? gate + at : nullptr);
    return status;
  }

  ConvolutionOverride job_;
  std::size_t terms_;
  std::size_t block_;
};

}  // namespace

std::unique_ptr<HostOverride> create_onednn_convolution(std::string_view operation,
                                                        std::span<const std::byte> description) {
  ConvolutionOverride job;
  if (operation != ConvolutionOverride::operation || description.size() != sizeof job) return nullptr;
  std::memcpy(&job, description.data(), sizeof job);
  return std::make_unique<OnednnConvolution>(job);
}

}  // namespace gimbal::hal::backend

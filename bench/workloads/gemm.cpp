#include <gimbal/compute/gemm.hpp>

#include <cmath>

#include "workload.hpp"

namespace gimbal::bench {
namespace {

/// Checks scattered elements of a square product against sums in double precision.
bool product_is_right(const std::vector<float>& a, const std::vector<float>& b, const std::vector<float>& c,
                      std::size_t side, double unit_error) {
  for (const std::uint32_t word : random_words(500, 3)) {
    const std::size_t at = word % c.size();
    double sum = 0;
    double size = 0;
    for (std::size_t k = 0; k < side; ++k) {
      const double term = static_cast<double>(a[at / side * side + k]) * b[k * side + at % side];
      sum += term;
      size += std::abs(term);
    }
    if (!(std::abs(c[at] - sum) <= size * unit_error)) return false;
  }
  return true;
}

void run_gemm(Trial& trial) {
  const bool native = trial.device.info().kind == hal::DeviceKind::cpu && !trial.portable;
  const auto cost = [](double n) { return Cost{.view_bytes = 4 * n * n, .flops = 2 * n * n * n}; };
  const std::size_t side = trial.fit(!trial.small ? 4096 : native ? 1024 : 384, cost);
  const std::vector<float> a_values = random_floats(side * side, 1, -1, 1);
  const std::vector<float> b_values = random_floats(side * side, 2, -1, 1);
  const compute::Matrix<float> a(trial.device, side, side, a_values);
  const compute::Matrix<float> b(trial.device, side, side, b_values);
  const compute::Matrix<float> c(trial.device, side, side);
  const double flops = 2 * std::pow(side, 3);

  using compute::Precision;
  std::vector<float> last;
  for (const auto& [precision, variant] :
       {std::pair{Precision::fp32, "FP32"}, {Precision::tf32, "TF32"}, {Precision::fp16, "FP16"}}) {
    const bool exact = precision == Precision::fp32;
    if (!exact && (trial.portable || !trial.on_gpu())) return;
    const compute::GemmOptions options{.precision = precision};
    const Timing timing =
        trial.time([&](hal::Commands& commands) { compute::gemm(commands, c, a, b, options); }, trial.on_gpu() ? 4 : 1);
    std::vector<float> product = c.read();
    if (product == last) continue;  // The back end makes no use of this precision.

    trial.report({.variant = variant,
                  .value = flops / timing.device * 1e-12,
                  .verified = product_is_right(a_values, b_values, product, side, exact ? 1e-6 : 1e-4),
                  .timing = timing,
                  .flops = exact ? flops : 0,
                  .peer = trial.on_gpu() ? trial.peer("cublas_gemm", {std::to_string(side)}, variant) : std::nullopt,
                  .figures = {{"side", side}}});
    last = std::move(product);
  }
}

const Registration gemm_entry{{.name = "gemm",
                               .summary = "The product of two 4096 x 4096 matrices",
                               .unit = "TFLOP/s",
                               .higher_is_better = true,
                               .full_size_on_cpu = false,
                               .run = run_gemm}};

}  // namespace
}  // namespace gimbal::bench

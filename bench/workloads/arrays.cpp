#include "arrays.kernel.hpp"
#include "workload.hpp"

#include <gimbal/compute/compute.hpp>

#include <cmath>
#include <numbers>

// The two workloads of peers/torch_arrays.py. The peer is timed by the wall clock, so these are too.
namespace gimbal::bench {
namespace {

std::optional<Peer> torch_arrays(Trial& trial, const std::string& key) {
  return trial.on_gpu() && !trial.small ? trial.peer("torch_arrays.py", {}, key) : std::nullopt;
}

template <class T> auto long_formula(const T& a, const T& b) {
  return a * a + b * b + a * b + a / b - a * b - a / b + a * b + a / b - a * b - a / b;
}

void run_expr(Trial& trial) {
  constexpr std::size_t count = 151 * 151 * 151;
  const std::vector<float> first = random_floats(count, 1, 1, 2);
  const std::vector<float> second = random_floats(count, 2, 1, 2);
  const compute::Array a(trial.device, first), b(trial.device, second);
  const compute::Array<float> c(trial.device, count), d(trial.device, count), e(trial.device, count);
  const Timing timing = trial.time(
      [&](hal::Commands& commands) {
        compute::assign(commands, {{c, long_formula(a, b)}, {d, long_formula(c, c)}, {e, long_formula(d, d)}});
      },
      trial.on_gpu() ? 200 : 1);

  bool verified = true;
  const std::array results{c.read(), d.read(), e.read()};
  for (std::size_t i = 0; i < count; ++i) {
    double expected = long_formula<double>(first[i], second[i]);
    for (const std::vector<float>& result : results) {
      verified &= std::abs(result[i] - expected) <= 1e-5 * expected;
      expected = long_formula(expected, expected);
    }
  }

  trial.report({.value = timing.wall * 1e6,
                .verified = verified,
                .timing = timing,
                .bytes = 20.0 * count,
                .peer = torch_arrays(trial, "expr")});
}

void run_kde(Trial& trial) {
  constexpr std::uint32_t points = 256;
  constexpr double width = 0.1;
  const std::uint32_t variables = trial.small ? 4 : 64;
  const std::uint32_t count = trial.small ? 16384 : 65536;
  const std::uint32_t chunks = count / 1024;
  const double weight = 1 / (width * std::sqrt(2 * std::numbers::pi) * count);

  const compute::Matrix<float> samples(trial.device, variables, count), grid(trial.device, variables, points);
  const compute::Matrix<float> sums(trial.device, chunks, variables * points);
  const compute::Array<float> density(trial.device, grid.size());
  const compute::Random random(trial.device, 1);
  hal::Commands setup = trial.device.record();
  random.normal(setup, samples);
  assign(setup, grid, compute::column_index() * (8.0 / (points - 1)) - 4);
  trial.device.submit(setup);

  const Timing timing = trial.time(
      [&](hal::Commands& commands) {
        const auto scale = static_cast<float>(std::sqrt(0.5 * std::numbers::log2e) / width);
        commands.dispatch(kernels::kde_chunk, std::uint64_t{variables} * chunks, sums, samples.view().as<float4>(),
                          grid, variables, scale, static_cast<float>(weight));
        sum(commands, density, sums, compute::Per::column);
      },
      trial.on_gpu() ? 10 : 1);

  // The stride is prime, so the check visits every variable, and the tails as well as the middle.
  bool verified = true;
  const std::vector<float> data = samples.read(), at = grid.read(), result = density.read();
  for (std::size_t i = 0; i < result.size(); i += 97) {
    double expected = 0;
    for (const float sample : std::span(data).subspan(i / points * count, count))
      expected += weight * std::exp(-0.5 * std::pow((at[i] - sample) / width, 2));
    verified &= std::abs(result[i] - expected) <= 1e-4 * expected + 1e-8;
  }
  trial.report(
      {.value = timing.wall * 1e6, .verified = verified, .timing = timing, .peer = torch_arrays(trial, "kde")});
}

const Registration expr_entry{
    {.name = "expr", .summary = "Three long statements over 151^3 floats, fused", .unit = "us", .run = run_expr}};
const Registration kde_entry{{.name = "kde",
                              .summary = "Gaussian kernel density of 64 x 65,536 samples at 256 points",
                              .unit = "us",
                              .run = run_kde}};

}  // namespace
}  // namespace gimbal::bench

#include "arithmetic.kernel.hpp"
#include "workload.hpp"

#include <fmt/format.h>
#include <gimbal/compute/array.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace gimbal::bench {
namespace {

void run_integer(Trial& trial) {
  constexpr std::uint32_t steps = 4096;
  constexpr std::uint32_t factor = 0x2C1B3C6D;
  constexpr std::uint32_t offset = 0x297A2D39;
  for (std::uint32_t threads = 1; threads <= (trial.small ? 1U << 15 : 1U << 20); threads *= 32) {
    const compute::Array<std::uint32_t> results(trial.device, threads);
    const Timing timing = trial.time(
        [&](hal::Commands& commands) { commands.dispatch(kernels::integer_chain, threads, results, factor, offset); },
        threads <= 1024 || trial.on_gpu() ? 10 : 1);

    bool verified = true;
    const std::vector<std::uint32_t> found = results.read();
    for (std::uint32_t thread = 0; thread < threads; thread += threads / 1024 + 1) {
      std::uint32_t x = thread;
      for (std::uint32_t i = 0; i < steps; ++i) x = (x ^ (x >> 15)) * factor + offset;
      verified &= found[thread] == x;
    }
    trial.report({.variant = fmt::format("{} {}", threads, threads == 1 ? "thread" : "threads"),
                  .value = 4.0 * steps * threads / timing.device * 1e-9,
                  .verified = verified,
                  .timing = timing});
  }
}

template <class T> using DecayKernel = hal::Kernel<hal::Out<T>, hal::In<T>, T>;

/// `fixed` has groups of 32, 64 and so on.
template <class T>
void compare_groups(Trial& trial, std::string_view type, std::uint32_t count, const DecayKernel<T>& automatic,
                    std::initializer_list<DecayKernel<T>> fixed) {
  constexpr T rate = 0.9921875;
  const std::vector<float> data = random_floats(count, 1, 0, 1000);
  const compute::Array x(trial.device, std::vector<T>(data.begin(), data.end()));
  const compute::Array<T> y(trial.device, count);
  Result result{.variant = fmt::format("{}, {} items", type, count), .verified = true};

  const auto measure = [&](const DecayKernel<T>& kernel, std::uint32_t dispatched) {
    y = 0;
    const Timing timing = trial.time(
        [&](hal::Commands& commands) { commands.dispatch(kernel, dispatched, y, x, rate); }, trial.on_gpu() ? 50 : 1);
    const double kept = std::pow(double{rate}, 256);
    const std::vector<T> found = y.read();
    for (std::size_t i = 0; i < count; ++i)
      result.verified &=
          std::abs(found[i] / (data[i] * kept + rate * (1 - kept) / (1 - rate)) - 1) < (sizeof(T) == 4 ? 1e-4 : 1e-12);
    return timing;
  };

  // The candidates take turns, since the cost of launching drifts by more than small dispatches differ.
  std::map<std::uint32_t, std::vector<Timing>> timings;  // By lanes; 0 is the automatic size.
  for (int round = 0; round < (trial.on_gpu() && count < 1U << 20 ? 5 : 1); ++round) {
    timings[0].push_back(measure(automatic, count));
    std::uint32_t lanes = 32;
    for (const DecayKernel<T>& kernel : fixed) {
      if (lanes > trial.device.info().limits.lanes) break;
      timings[lanes].push_back(measure(kernel, count / lanes));
      lanes *= 2;
    }
  }

  result.value = HUGE_VAL;
  for (auto& [lanes, rounds] : timings) {
    std::ranges::sort(rounds, {}, &Timing::device);
    const Timing& median = rounds[rounds.size() / 2];
    if (lanes == 0) {
      result.timing = median;
      continue;
    }
    result.value = std::min(result.value, median.device / result.timing.device);
    result.figures.emplace_back(fmt::format("us_with_{}_lanes", lanes), median.device * 1e6);
  }
  trial.report(result);
}

void run_groups(Trial& trial) {
  using namespace kernels;
  const std::vector<std::uint32_t> counts =
      trial.small ? std::vector{1U << 15} : std::vector{1U << 12, 1U << 17, 1U << 22};
  for (const std::uint32_t count : counts) {
    compare_groups<float>(
        trial, "float", count, decay_float,
        {decay_float_32, decay_float_64, decay_float_128, decay_float_256, decay_float_512, decay_float_1024});
    if (!trial.device.info().capabilities.doubles) continue;
    compare_groups<double>(
        trial, "double", count, decay_double,
        {decay_double_32, decay_double_64, decay_double_128, decay_double_256, decay_double_512, decay_double_1024});
  }
}

const Registration integer_entry{
    {.name = "integer",
     .summary = "A chain of dependent integer operations, from one thread to a full device",
     .unit = "Gop/s",
     .higher_is_better = true,
     .run = run_integer}};
const Registration groups_entry{{.name = "groups",
                                 .summary = "The speed of the automatic group size over that of the best one",
                                 .unit = "ratio",
                                 .higher_is_better = true,
                                 .full_size_on_cpu = false,
                                 .run = run_groups}};

}  // namespace
}  // namespace gimbal::bench

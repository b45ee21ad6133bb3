#include "ceilings.kernel.hpp"
#include "harness.hpp"

#include <algorithm>

namespace gimbal::bench {

double Ceilings::copy_rate(const Trial& trial) {
  double& rate = copy_rates_[trial.small];
  if (rate != 0) return rate;
  const hal::Device& device = trial.device;
  const std::uint64_t bytes =
      std::min<std::uint64_t>(trial.small ? 1U << 24 : 1U << 28, device.info().limits.view_bytes);
  const auto from =
      device.own(device.create_buffer<std::uint32_t>({.data = random_words(bytes / 4, 1), .label = "from"}));
  const auto to = device.own(device.create_buffer<std::uint32_t>({.count = bytes / 4, .label = "to"}));
  const auto seconds = [&](const std::function<void(hal::Commands&)>& copy) {
    return trial.time(copy, trial.on_gpu() ? 10 : 1).device;
  };

  // Some drivers copy far more slowly than a kernel can, which would flatter every share.
  const double by_command = seconds([&](hal::Commands& commands) { commands.copy(from, to); });
  const double by_kernel = seconds([&](hal::Commands& commands) {
    commands.dispatch(kernels::copy_words, bytes / sizeof(uint4), from.view().as<uint4>(), to.view().as<uint4>());
  });
  rate = 2.0 * static_cast<double>(bytes) / std::min(by_command, by_kernel);
  return rate;
}

double Ceilings::peak_flops(const Trial& trial) {
  if (peak_flops_ != 0) return peak_flops_;
  constexpr std::uint64_t lanes = 256;
  constexpr double flops_a_round = 2 * 512;
  const std::uint64_t most_groups = trial.on_gpu() ? 16384 : 256;
  const auto result =
      trial.device.own(trial.device.create_buffer<float>({.count = most_groups * lanes, .label = "peak"}));
  const auto rate = [&](std::uint64_t groups, std::uint32_t rounds) {
    const Timing timing = trial.time([&](hal::Commands& commands) {
      commands.dispatch(kernels::multiply_add, groups, result, 0.999F, 0.5F, rounds);
    });
    return flops_a_round * static_cast<double>(groups * lanes * rounds) / timing.device;
  };

  // What a large GPU needs to reach its rate would keep a laptop's busy for seconds, so a short run comes first.
  constexpr double longest_seconds = 0.1;
  const double affordable_rounds =
      rate(most_groups / 16, 1) * longest_seconds / (flops_a_round * static_cast<double>(most_groups * lanes));
  peak_flops_ =
      rate(most_groups, static_cast<std::uint32_t>(std::clamp<double>(affordable_rounds, 1, trial.on_gpu() ? 64 : 8)));
  return peak_flops_;
}

}  // namespace gimbal::bench

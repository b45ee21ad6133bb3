// What SAC and PPO share.
#include <gimbal/ml/detail/learner.hpp>

#include <cmath>
#include <numeric>

namespace gimbal::rl::detail {

DeviceActor DeviceActor::upload(const hal::Device& device, const Actor& actor) {
  const auto copy = [&](const std::vector<float>& values) {
    return compute::Array<float>(device, values, "actor").slice(0);
  };
  return {actor.head, ml::Network(device, actor.model), copy(actor.mean), copy(actor.scale), copy(actor.log_deviation)};
}

ml::Schedule decay_over(std::uint64_t updates) {
  if (updates == 0) return {};
  return {ml::Schedule::Shape::linear, static_cast<std::uint32_t>(std::min<std::uint64_t>(updates, ~0U)), 0.1F};
}

double mean_of(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double explained_variance(std::span<const float> targets, std::span<const float> misses) {
  const auto scatter = [](std::span<const float> values) {
    const double mean = mean_of(values);
    return std::accumulate(values.begin(), values.end(), 0.0,
                           [&](double sum, float value) { return sum + (value - mean) * (value - mean); });
  };
  const double whole = scatter(targets);
  return whole > 0 ? 1 - scatter(misses) / whole : NAN;
}

}  // namespace gimbal::rl::detail

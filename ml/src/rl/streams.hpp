#pragma once

#include <gimbal/ml/environment.hpp>

namespace gimbal::rl::detail {

/// What a run's random numbers are for. Checkpoints rely on these values.
enum class Use : std::uint8_t { episodes, actions, evaluation, actor, critics };

/// The seed for one use, by one environment or network, at one step.
inline std::uint64_t seed_for(std::uint64_t seed, Use use, std::uint64_t owner = 0, std::uint64_t step = 0) {
  return Noise(Noise(seed, owner << 8 | static_cast<std::uint64_t>(use)).bits(), step).bits();
}

}  // namespace gimbal::rl::detail

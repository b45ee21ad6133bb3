#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace gimbal::rl {

/// The bounds of one continuous action.
struct Range {
  float low = -1;
  float high = 1;
};

/// What an environment shows and takes. Give either `actions` or `choices`.
struct Spaces {
  std::uint32_t observations = 0;
  std::vector<Range> actions;  ///< One for each continuous action.
  std::uint32_t choices = 0;   ///< For a discrete action, which comes as one float: an index below this.
};

/// The meanings are Gymnasium's.
struct Outcome {
  float reward = 0;
  bool terminated = false;  ///< The task is over, won or lost: nothing more could have been earned.
  bool truncated = false;   ///< The episode was cut short, so the last observation still has a value.
};

/// Named numbers about an episode, which evaluation averages.
using Figures = std::map<std::string, double>;

/// One copy of a world that a policy acts in. It is made, stepped and destroyed on one thread, while other copies step
/// on others.
class Environment {
public:
  Environment() = default;
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  virtual ~Environment() = default;

  /// Starts an episode. For a resumed run to repeat exactly, all of it must follow from the seed and the actions.
  virtual void reset(std::uint64_t seed, std::span<float> observation) = 0;
  /// The action is within its ranges. `observation` is the one after the step, also when that ends the episode. If
  /// the simulation blows up, throw ErrorCode::not_finite with the cause: the trainer adds where it happened.
  virtual Outcome step(std::span<const float> action, std::span<float> observation) = 0;
  /// Measures of the episode that has just ended, such as the distance covered. An evaluation reports their means.
  virtual Figures figures() const { return {}; }
};

/// Random numbers from a seed, for `reset`. `bits` are the same on every platform, and the others but for rounding.
class Noise {
public:
  /// Each stream of a seed is independent of the others.
  explicit Noise(std::uint64_t seed, std::uint64_t stream = 0);
  /// 64 random bits.
  std::uint64_t bits();
  /// Evenly spread between the two.
  float uniform(float low = 0, float high = 1);
  /// With mean 0 and deviation 1.
  float normal();

private:
  std::uint64_t state_;
};

}  // namespace gimbal::rl

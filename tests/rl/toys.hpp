#pragma once

#include <gimbal/ml/rl.hpp>

#include <algorithm>
#include <cmath>

#include "idx_files.hpp"
#include "reference.hpp"

// Small tasks whose best policies are known.
namespace gimbal::rl {

using test::fails_with;

/// A point on a line, which is rewarded for being near 0. The episode terminates if it strays. It is shown with an
/// offset, and moved by an action from 1 to 3 or by a choice of left, stay and right.
class Line : public Environment {
public:
  explicit Line(bool discrete = false, float offset = 0) : discrete_(discrete), offset_(offset) {}

  void reset(std::uint64_t seed, std::span<float> observation) override {
    place_ = Noise(seed).uniform(-1, 1);
    show(observation);
  }

  Outcome step(std::span<const float> action, std::span<float> observation) override {
    EXPECT_TRUE(discrete_ ? action[0] == 0 || action[0] == 1 || action[0] == 2 : action[0] >= 1 && action[0] <= 3);
    place_ += 0.2F * (action[0] - (discrete_ ? 1.F : 2.F));
    show(observation);
    return {.reward = 1 - std::abs(place_) / 2, .terminated = std::abs(place_) > 1.2F};
  }

  Figures figures() const override { return {{"miss", std::abs(place_)}}; }

private:
  void show(std::span<float> observation) const {
    observation[0] = offset_ + place_;
    observation[1] = 0.5F;
  }

  bool discrete_;
  float offset_;
  float place_ = 0;
};

inline TaskDesc line_task(bool discrete = false, float offset = 0) {
  return {.name = "line",
          .spaces = discrete ? Spaces{.observations = 2, .choices = 3} : Spaces{.observations = 2, .actions = {{1, 3}}},
          .episode_steps = 15,
          .make = [=] { return std::make_unique<Line>(discrete, offset); },
          .sac = {.steps = 120,
                  .environments = 3,
                  .horizon = 2,
                  .hidden = {16, 12},
                  .batch = 32,
                  .learning_rate = 5e-3F,
                  .discount = 0.8F,
                  .target_rate = 0.05F,
                  .warmup = 24,
                  .capacity = 50,
                  .temperature = 0.1F},
          .ppo = {.steps = 120,
                  .environments = 3,
                  .horizon = 8,
                  .hidden = {16},
                  .batch = 10,
                  .learning_rate = 5e-3F,
                  .discount = 0.8F,
                  .epochs = 2}};
}

inline double mean_return(const std::vector<Episode>& episodes) {
  double sum = 0;
  for (const Episode& episode : episodes) sum += episode.total_reward;
  return sum / static_cast<double>(episodes.size());
}

inline hal::Device host_device() { return hal::Device::open({.backend = "cpu"}); }

}  // namespace gimbal::rl

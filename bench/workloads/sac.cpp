#include <fmt/format.h>
#include <gimbal/ml/detail/learner.hpp>

#include <cmath>

#include "workload.hpp"

namespace gimbal::bench {
namespace {

constexpr std::uint32_t sac_observations = 24;
constexpr std::uint32_t sac_actions = 8;

/// Random steps in which the next observation does not depend on the action, so the best action is the one of the best
/// reward: half the first observations. bench/peers/torch_sac.py has the same.
std::vector<float> sac_steps(const rl::detail::Columns& columns, std::size_t count) {
  std::vector<float> rows = random_floats(count * columns.width, 7, -1, 1);
  for (std::size_t place = 0; place < count; ++place) {
    float* row = &rows[place * columns.width];
    row[columns.reward] = 2;
    for (std::uint32_t i = 0; i < sac_actions; ++i)
      row[columns.reward] -= std::pow(row[sac_observations + i] - row[i] / 2, 2.F);
    row[columns.terminated] = row[columns.terminated] > 0 ? 1 : 0;
  }
  return rows;
}

/// The root mean square of its distance from the best action. A policy that has learned nothing scores 0.29.
double action_error(rl::Policy policy) {
  constexpr std::size_t count = 500;
  const std::vector<float> observations = random_floats(count * sac_observations, 8, -1, 1);
  double sum = 0;
  for (std::size_t row = 0; row < count; ++row) {
    const auto observation = std::span(observations).subspan(row * sac_observations, sac_observations);
    const std::span<const float> action = policy(observation);
    for (std::uint32_t i = 0; i < sac_actions; ++i) sum += std::pow(action[i] - observation[i] / 2, 2);
  }
  return std::sqrt(sum / (count * sac_actions));
}

void run_sac(Trial& trial) {
  const rl::Spaces spaces{sac_observations, std::vector<rl::Range>(sac_actions)};
  // A software driver takes a second for a full update, so it runs a few small ones, and only the critics can be
  // judged.
  const bool full = trial.on_gpu() || (trial.device.info().kind == hal::DeviceKind::cpu && !trial.portable);
  rl::SacDesc desc{.capacity = 100'000, .temperature = 0.1F};
  if (!full) desc = {.hidden = {32, 32}, .batch = 32, .learning_rate = 3e-3F, .capacity = 32, .temperature = 0.1F};
  const std::vector<float> rows = sac_steps(rl::detail::Columns(spaces), desc.capacity);

  double exact_loss = 0;
  for (const bool tf32 : {false, true}) {
    if (tf32 && (trial.portable || !trial.on_gpu())) break;
    desc.tf32 = tf32;
    const auto learner = rl::detail::make_learner(trial.device, spaces, desc, 1);
    learner->replay()->append(rows);
    learner->update(1);
    const double first_loss = learner->progress().critic_loss;
    if (std::exchange(exact_loss, first_loss) == first_loss) break;  // The back end makes no use of TF32.

    const std::uint64_t updates = trial.on_gpu() ? 256 : 16;
    Timing timing = trial.time_calls([&] { learner->update(updates); });
    timing.wall = timing.device = timing.wall / static_cast<double>(updates);
    const std::uint64_t updates_to_learn = full ? 1000 : 100;
    learner->update(updates_to_learn - std::min(learner->progress().updates, updates_to_learn));
    const double error = action_error(rl::detail::Actor::policy_of(learner->actor()));

    const std::string variant = tf32 ? "TF32" : "FP32";
    trial.report(
        {.variant = full ? variant : "small",
         .value = 1 / timing.wall,
         .verified = full ? error < 0.15 : learner->progress().critic_loss < first_loss / 4,
         .timing = timing,
         .peer = full ? trial.framework_peer("sac", {trial.on_gpu() ? "gpu" : "cpu"}, variant, true) : std::nullopt,
         .figures = {{"action_error", error}}});
  }
}

const Registration sac_entry{
    {.name = "sac",
     .summary = "Updates of SAC with 24 observations, 8 actions, two layers of 256 and batch 256",
     .unit = "updates/s",
     .higher_is_better = true,
     .run = run_sac}};

}  // namespace
}  // namespace gimbal::bench

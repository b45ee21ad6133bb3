// One update of each learner, against its loss written out in double precision and differentiated numerically. After
// one step, Adam's first moment is a tenth of the gradient.
#include <gimbal/ml/detail/learner.hpp>

#include <numbers>

#include "noise.kernel.hpp"
#include "toys.hpp"

namespace gimbal::rl {
namespace {

using detail::Columns;
using ml::Reals;
using ml::RealTensors;

ml::TensorFile state_of(const detail::Learner& learner) {
  ml::TensorFile file;
  learner.actor().add_to(file);
  learner.add_to(file);
  return file;
}

/// The tensors whose names are the prefix and then that of a layer, without the prefix.
RealTensors layers_in(const ml::TensorFile& file, const std::string& prefix) {
  RealTensors found;
  for (const auto& [name, tensor] : ml::in_double(file.tensors))
    if (name.starts_with(prefix) && std::isdigit(name[prefix.size()]) != 0) found[name.substr(prefix.size())] = tensor;
  return found;
}

void expect_gradients(RealTensors& tensors, const std::function<double()>& loss, const ml::TensorFile& after,
                      const std::string& prefix) {
  ASSERT_FALSE(tensors.empty());
  for (auto& [name, values] : tensors) {
    Reals slopes;
    for (double& value : values) {
      const double kept = std::exchange(value, value + 1e-6);
      const double above = loss();
      value = kept - 1e-6;
      slopes.push_back((above - loss()) / 2e-6);
      value = kept;
    }
    std::vector<float> found = after.tensors.at(std::string(prefix).append("first.").append(name)).values;
    for (float& moment : found) moment *= 10;
    EXPECT_TRUE(ml::all_near(found, slopes, 5e-4)) << prefix << name;
  }
}

Reals part(std::span<const float> row, std::size_t first, std::size_t count) {
  return {row.data() + first, row.data() + first + count};
}

double variance_of(const Reals& values) {
  double mean = 0, square = 0;
  for (const double value : values) {
    mean += value / static_cast<double>(values.size());
    square += value * value / static_cast<double>(values.size());
  }
  return square - mean * mean;
}

double log_normal(double x, double mean, double log_deviation) {
  return -std::pow((x - mean) / std::exp(log_deviation), 2) / 2 - log_deviation - std::log(2 * std::numbers::pi) / 2;
}

std::vector<float> random_steps(const Columns& columns, std::size_t count) {
  std::vector<float> rows = ml::seeded_floats(count * columns.width, 5);
  for (std::size_t at = 0; at < rows.size(); at += columns.width) {
    rows[at + columns.terminated] = at / columns.width % 5 == 1 ? 1 : 0;
    rows[at + columns.ended] = at / columns.width % 5 == 1 || at / columns.width % 7 == 2 ? 1 : 0;
  }
  return rows;
}

struct SacReference {
  const Spaces spaces{3, {{}, {}}};
  const Columns columns{spaces};
  SacDesc desc;
  std::vector<float> batch;
  std::vector<float> noise;

  std::span<const float> row(std::size_t i) const { return std::span(batch).subspan(i * columns.width, columns.width); }

  /// The observation followed by the action, and the action's log chance.
  std::pair<Reals, double> draw(const RealTensors& actor, std::size_t i, bool next) const {
    Reals inputs = part(row(i), next ? columns.next : 0, 3);
    const Reals head = ml::reference_outputs(ml::mlp(3, desc.hidden, 4), actor, inputs);
    double log_chance = 0;
    for (std::size_t a = 0; a < 2; ++a) {
      const double x = head[a] + std::exp(head[2 + a]) * noise[2 * (i + (next ? desc.batch : 0)) + a];
      inputs.push_back(std::tanh(x));
      log_chance += log_normal(x, head[a], head[2 + a]) - std::log(1 - std::pow(std::tanh(x), 2));
    }
    return {inputs, log_chance};
  }

  double value(const RealTensors& both, std::ptrdiff_t twin, const Reals& inputs) const {
    RealTensors own;
    for (const auto& [name, values] : both) {
      const std::ptrdiff_t half = std::ssize(values) / 2;
      own[name].assign(values.begin() + twin * half, values.begin() + (twin + 1) * half);
    }
    return ml::reference_outputs(ml::mlp(5, desc.hidden, 1), own, inputs).front();
  }
  double lower(const RealTensors& both, const Reals& inputs) const {
    return std::min(value(both, 0, inputs), value(both, 1, inputs));
  }
  double mean(const std::function<double(std::size_t)>& of_row) const {
    double sum = 0;
    for (std::size_t i = 0; i < desc.batch; ++i) sum += of_row(i);
    return sum / desc.batch;
  }
};

void check_sac(const hal::Device& device, const std::vector<std::uint32_t>& hidden) {
  SacReference sac{.desc = {.hidden = hidden,
                            .batch = 6,
                            .learning_rate = 0.01F,
                            .discount = 0.9F,
                            .target_rate = 0.1F,
                            .capacity = 20,
                            .temperature = 0.4F}};
  const std::vector<float> rows = random_steps(sac.columns, 20);
  const auto learner = detail::make_learner(device, sac.spaces, sac.desc, 9);
  ml::TensorFile before = state_of(*learner);
  for (auto& [name, tensor] : before.tensors)
    if (name.starts_with("targets.")) tensor.values = ml::seeded_floats(tensor.values.size(), 2, 0.5F);
  learner->restore(before);
  learner->replay()->append(rows);
  learner->update(1);
  const ml::TensorFile after = state_of(*learner);

  ReplayBuffer twin(device, 20, sac.columns.width, 9);
  twin.append(rows);
  const compute::Matrix<float> batch(device, 6, sac.columns.width);
  const compute::Array<float> noise(device, 24);
  hal::Commands commands = device.record();
  twin.sample(commands, batch);
  commands.dispatch(kernels::action_noise, noise.size(), noise, twin.random().state(), 2U);
  device.submit(commands);
  sac.batch = batch.read();
  sac.noise = noise.read();

  RealTensors actor = layers_in(before, "");
  RealTensors critics = layers_in(before, "critics.");
  const RealTensors targets = layers_in(before, "targets.");
  const RealTensors new_critics = layers_in(after, "critics.");
  Reals wanted;
  for (std::size_t i = 0; i < 6; ++i) {
    const auto [next, log_chance] = sac.draw(actor, i, true);
    wanted.push_back(sac.row(i)[sac.columns.reward] +
                     0.9 * (1 - sac.row(i)[sac.columns.terminated]) * (sac.lower(targets, next) - 0.4 * log_chance));
  }
  const auto critic_loss = [&] {
    return sac.mean([&](std::size_t i) {
      const Reals inputs = part(sac.row(i), 0, 5);
      return (std::pow(sac.value(critics, 0, inputs) - wanted[i], 2) +
              std::pow(sac.value(critics, 1, inputs) - wanted[i], 2)) /
             2;
    });
  };
  expect_gradients(critics, critic_loss, after, "critics.optimizer.");
  const auto actor_loss = [&] {
    return sac.mean([&](std::size_t i) {
      const auto [inputs, log_chance] = sac.draw(actor, i, false);
      return 0.4 * log_chance - sac.lower(new_critics, inputs);
    });
  };
  expect_gradients(actor, actor_loss, after, "optimizer.");

  const double entropy = -sac.mean([&](std::size_t i) { return sac.draw(actor, i, false).second; });
  EXPECT_NEAR(after.tensors.at("critics.optimizer.first.log_temperature").values[0] * 10, entropy + 2, 1e-3);
  EXPECT_NEAR(learner->progress().entropy, entropy, 1e-3);
  EXPECT_NEAR(learner->progress().critic_loss, critic_loss(), 1e-3);
  EXPECT_NEAR(learner->progress().policy_loss, actor_loss(), 1e-3);
  EXPECT_NEAR(learner->progress().temperature, 0.4, 1e-5);
  Reals misses;
  for (std::size_t i = 0; i < 6; ++i) {
    const Reals inputs = part(sac.row(i), 0, 5);
    misses.push_back((sac.value(critics, 0, inputs) + sac.value(critics, 1, inputs)) / 2 - wanted[i]);
  }
  EXPECT_NEAR(learner->progress().explained_variance, 1 - variance_of(misses) / variance_of(wanted), 1e-3);

  for (const auto& [name, moved] : layers_in(after, "targets."))
    for (std::size_t i = 0; i < moved.size(); ++i)
      ASSERT_NEAR(moved[i], 0.9 * targets.at(name)[i] + 0.1 * new_critics.at(name)[i], 1e-6) << name;
}

struct PpoReference {
  Spaces spaces;
  PpoDesc desc{.environments = 3,
               .horizon = 6,
               .hidden = {5},
               .batch = 18,
               .learning_rate = 0.1F,
               .discount = 0.9F,
               .lambda = 0.8F,
               .epochs = 1,
               .clip_range = 0.1F,
               .entropy_weight = 0.05F,
               .clip_norm = 0};
  Columns columns{spaces};
  std::vector<float> rows = random_steps(columns, 18);

  double at(std::size_t row, std::size_t column) const { return rows[row * columns.width + column]; }

  Reals inputs(std::size_t row, std::size_t first) const {
    Reals normalized;
    for (std::size_t i = 0; i < 3; ++i) {
      double mean = 0, variance = 0;
      for (std::size_t r = 0; r < 18; ++r) mean += at(r, i) / 18;
      for (std::size_t r = 0; r < 18; ++r) variance += std::pow(at(r, i) - mean, 2) / 18;
      normalized.push_back((at(row, first + i) - mean) / std::sqrt(variance));
    }
    return normalized;
  }
  double value(const RealTensors& critic, std::size_t row, std::size_t first = 0) const {
    return ml::reference_outputs(ml::mlp(3, desc.hidden, 1, ml::tanh()), critic, inputs(row, first)).front();
  }

  /// The log chance of the row's action, and the row's share of the loss that does not depend on it.
  std::pair<double, double> judge(const RealTensors& actor, const Reals& log_deviations, std::size_t row) const {
    const Reals head = ml::reference_outputs(ml::mlp(3, desc.hidden, 3, ml::tanh()), actor, inputs(row, 0));
    double log_chance = 0, entropy = 0, overshoot = 0, total = 0;
    for (const double logit : head) total += std::exp(logit);
    for (std::size_t i = 0; i < 3; ++i) {
      if (spaces.choices != 0) {
        const double chance = std::exp(head[i]) / total;
        entropy -= chance * std::log(chance);
        if (at(row, 3) == static_cast<double>(i)) log_chance = std::log(chance);
      } else {
        log_chance += log_normal(at(row, 3 + i), head[i], log_deviations[i]);
        entropy += log_deviations[i];
        overshoot += std::pow(std::max(std::abs(head[i]) - 1, 0.0), 2);
      }
    }
    return {log_chance, 0.05 * overshoot - desc.entropy_weight * entropy};
  }

  /// As the sum that defines them.
  Reals advantages(const RealTensors& critic) const {
    double squares = 0;
    Reals running(3);
    for (std::size_t row = 0; row < 18; ++row) {
      running[row % 3] = 0.9 * running[row % 3] + at(row, columns.reward);
      squares += std::pow(running[row % 3], 2) / 18;
      if (at(row, columns.ended) != 0) running[row % 3] = 0;
    }
    Reals sums(18);
    for (std::size_t first = 0; first < 18; ++first) {
      double weight = 1;
      for (std::size_t row = first; row < 18 && weight != 0; row += 3) {
        const double future = at(row, columns.terminated) != 0 ? 0 : 0.9 * value(critic, row, columns.next);
        sums[first] += weight * (at(row, columns.reward) / std::sqrt(squares) + future - value(critic, row));
        weight *= at(row, columns.ended) != 0 ? 0 : 0.9 * 0.8;
      }
    }
    return sums;
  }
};

// The second update is checked, since only then has the policy moved and the clip a say.
void check_ppo(const hal::Device& device, const Spaces& spaces) {
  PpoReference ppo{spaces};
  for (std::size_t row = 0; row < 18; ++row) {
    if (spaces.choices != 0) ppo.rows[row * ppo.columns.width + 3] = static_cast<float>(row * row % 7 % 3);
    ppo.rows[row * ppo.columns.width + ppo.columns.log_chance] -= spaces.choices != 0 ? 1.5F : 3.F;
  }
  const auto learner = detail::make_learner(device, spaces, ppo.desc, 4);
  ml::TensorFile start = state_of(*learner);
  start.tensors.at("2.weight").values = ml::seeded_floats(15, 3);
  learner->restore(start);
  learner->learn(ppo.rows);
  ml::TensorFile before = state_of(*learner);
  for (auto& [name, tensor] : before.tensors)
    if (name.find(".first.") != std::string::npos) std::ranges::fill(tensor.values, 0);
  learner->restore(before);
  learner->update(1);
  const ml::TensorFile after = state_of(*learner);

  const auto deviations_in = [&](const ml::TensorFile& file) {
    return spaces.choices != 0 ? Reals() : ml::in_double(file.tensors).at("action.log_deviation");
  };
  const Reals advantages = ppo.advantages(layers_in(start, "critic."));
  double mean = 0, variance = 0;
  for (const double advantage : advantages) mean += advantage / 18;
  for (const double advantage : advantages) variance += std::pow(advantage - mean, 2) / 18;
  Reals first_log_chances, returns;
  for (std::size_t row = 0; row < 18; ++row) {
    first_log_chances.push_back(ppo.judge(layers_in(start, ""), deviations_in(start), row).first);
    returns.push_back(advantages[row] + ppo.value(layers_in(start, "critic."), row));
  }

  RealTensors actor = layers_in(before, "");
  RealTensors critic = layers_in(before, "critic.");
  RealTensors deviations{{"action.log_deviation", deviations_in(before)}};
  int clipped = 0;
  Progress measures;
  const auto actor_loss = [&] {
    double sum = 0;
    clipped = 0;
    measures = {};
    for (std::size_t row = 0; row < 18; ++row) {
      const auto [log_chance, rest] = ppo.judge(actor, deviations.begin()->second, row);
      const double ratio = std::exp(log_chance - first_log_chances[row]);
      const double weight = std::min(std::exp(first_log_chances[row] - ppo.at(row, ppo.columns.log_chance)), 3.0);
      const double advantage = (advantages[row] - mean) / std::sqrt(variance);
      clipped += std::clamp(ratio, 0.9, 1.1) * advantage < ratio * advantage ? 1 : 0;
      measures.policy_loss -= weight * std::min(ratio * advantage, std::clamp(ratio, 0.9, 1.1) * advantage) / 18;
      measures.kl += (ratio - 1 - std::log(ratio)) / 18;
      measures.clipped_share += std::abs(ratio - 1) > 0.1 ? 1.0 / 18 : 0;
      sum += rest - weight * std::min(ratio * advantage, std::clamp(ratio, 0.9, 1.1) * advantage);
    }
    return sum / 18;
  };
  expect_gradients(actor, actor_loss, after, "optimizer.");
  EXPECT_TRUE(clipped > 0 && clipped < 18) << clipped;
  if (spaces.choices == 0) expect_gradients(deviations, actor_loss, after, "action.optimizer.");
  const auto critic_loss = [&] {
    double sum = 0;
    for (std::size_t row = 0; row < 18; ++row) sum += std::pow(ppo.value(critic, row) - returns[row], 2) / 18;
    return sum;
  };
  expect_gradients(critic, critic_loss, after, "critic.optimizer.");

  const Progress progress = learner->progress();
  EXPECT_NEAR(progress.critic_loss, critic_loss(), 1e-3);
  EXPECT_NEAR(progress.policy_loss, measures.policy_loss, 1e-3);
  EXPECT_NEAR(progress.kl, measures.kl, 1e-3);
  EXPECT_NEAR(progress.clipped_share, measures.clipped_share, 1e-6);
  EXPECT_NEAR(progress.explained_variance, 1 - variance / variance_of(returns), 1e-3);
}

using Update = test::OnDevice;

TEST_P(Update, OfSacFollowsItsLosses) {
  for (const std::vector<std::uint32_t>& hidden : {std::vector{70U}, {8U, 8U}, {5U, 7U, 3U}}) check_sac(device, hidden);
}

TEST_P(Update, OfPpoFollowsItsLosses) {
  check_ppo(device, {.observations = 3, .actions = {{}, {}, {}}});
  check_ppo(device, {.observations = 3, .choices = 3});
}

GIMBAL_ON_COMPUTE_BACKENDS(Update);

}  // namespace
}  // namespace gimbal::rl

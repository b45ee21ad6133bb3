#include "collector.hpp"

#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>

#include "checkpoint.hpp"
#include "streams.hpp"

namespace gimbal::rl::detail {

Collector::Collector(const TaskDesc& task, const Plan& plan)
    : task_(task),
      plan_(plan),
      columns_(task.spaces),
      rows_(std::size_t{plan.environments} * plan.horizon * columns_.width),
      records_(plan.environments),
      players_(task, plan.environments, plan.options.threads) {
  players_.run([&](std::span<Player> players) {
    for (Player& player : players) {
      begin_episode(player, 0);
      note_observation(player);
    }
  });
}

void Collector::begin_episode(Player& player, std::uint64_t tick) {
  records_[player.index()].drawn.clear();
  player.training_step = tick * plan_.environments;
  player.reset(seed_for(plan_.options.seed, Use::episodes, player.index(), tick));
}

void Collector::note_observation(const Player& player) {
  records_[player.index()].observation.assign(player.observation().begin(), player.observation().end());
}

void Collector::step(Player& player, Policy& policy, std::uint64_t tick, std::span<float> action) {
  const std::size_t place = tick % plan_.horizon * plan_.environments + player.index();
  const std::span<float> row = std::span(rows_).subspan(place * columns_.width, columns_.width);
  const std::span<float> drawn = row.subspan(columns_.observations, columns_.actions);
  std::ranges::copy(player.observation(), row.begin());

  Noise noise(seed_for(plan_.options.seed, Use::actions, player.index(), tick));
  if (tick * plan_.environments < plan_.warmup)
    std::ranges::generate(drawn, [&] { return noise.uniform(-1, 1); });
  else
    row[columns_.log_chance] = Actor::draw(policy, player.observation(), noise, drawn);
  Actor::to_action(task_.spaces, drawn, action);

  player.training_step = tick * plan_.environments + player.index() + 1;
  const Outcome outcome = player.step(action);
  const bool ended = outcome.terminated || outcome.truncated;
  std::ranges::copy(player.observation(), &row[columns_.next]);
  row[columns_.reward] = outcome.reward;
  row[columns_.terminated] = outcome.terminated ? 1 : 0;
  row[columns_.ended] = ended ? 1 : 0;

  Record& record = records_[player.index()];
  record.drawn.insert(record.drawn.end(), drawn.begin(), drawn.end());
  if (!ended) return;
  record.endings.push_back({tick, static_cast<float>(player.episode_return())});
  begin_episode(player, tick + 1);
}

void Collector::collect(const Policy& policy, std::uint32_t count, std::vector<float>& returns,
                        const std::function<void()>& meanwhile) {
  players_.run(
      [&](std::span<Player> players) {
        Policy own = policy;
        std::vector<float> action(columns_.actions);
        // One world at a time, which then stays in the core's cache.
        for (Player& player : players) {
          for (std::uint32_t i = 0; i < count; ++i) step(player, own, ticks_ + i, action);
          note_observation(player);
        }
      },
      meanwhile);
  ticks_ += count;

  std::vector<Ending> endings;
  for (Record& record : records_) {
    endings.insert(endings.end(), record.endings.begin(), record.endings.end());
    record.endings.clear();
  }
  std::ranges::stable_sort(endings, {}, &Ending::tick);
  for (const Ending& ending : endings) returns.push_back(ending.total_reward);
}

void Collector::take_round(std::vector<float>& rows) {
  rows.resize(rows_.size());
  rows.swap(rows_);
}

void Collector::add_to(ml::TensorFile& file) const {
  file.metadata[key_prefix + "steps_taken"] = std::to_string(steps());
  const std::size_t row_count = std::size_t{filled()} * plan_.environments;
  file.tensors["round.rows"] = {{row_count, columns_.width}, {rows_.data(), rows_.data() + row_count * columns_.width}};
  ml::Tensor lengths{{plan_.environments}};
  ml::Tensor observations{{plan_.environments, columns_.observations}};

  std::vector<float> drawn;
  for (const Record& record : records_) {
    const std::size_t length = record.drawn.size() / columns_.actions;
    lengths.values.push_back(static_cast<float>(length));
    observations.values.insert(observations.values.end(), record.observation.begin(), record.observation.end());
    drawn.insert(drawn.end(), record.drawn.begin(), record.drawn.end());
  }

  file.tensors["episodes.lengths"] = std::move(lengths);
  file.tensors["episodes.observations"] = std::move(observations);
  file.tensors["episodes.actions"] = {{drawn.size() / columns_.actions, columns_.actions}, drawn};
}

void Collector::play_again(Player& player) {
  const std::vector<float> drawn = records_[player.index()].drawn;
  begin_episode(player, ticks_ - drawn.size() / columns_.actions);
  records_[player.index()].drawn = drawn;
  std::vector<float> action(columns_.actions);
  for (std::size_t at = 0; at < drawn.size(); at += columns_.actions) {
    Actor::to_action(task_.spaces, std::span(drawn).subspan(at, columns_.actions), action);
    const Outcome outcome = player.step(action);
    if (outcome.terminated || outcome.truncated) return begin_episode(player, ticks_);
  }
}

bool Collector::restore(const ml::TensorFile& file) {
  ticks_ = file.integer(key_prefix + "steps_taken") / plan_.environments;
  const ml::Shape round_shape{std::uint64_t{filled()} * plan_.environments, columns_.width};
  std::ranges::copy(file.tensor("round.rows", round_shape).values, rows_.begin());

  const std::vector<float>& lengths = file.tensor("episodes.lengths", {plan_.environments}).values;
  std::uint64_t total = 0;
  for (const float length : lengths) {
    if (length < 0 || length != std::floor(length) ||
        length > static_cast<float>(std::min<std::uint64_t>(ticks_, 1 << 24)))
      fail(ErrorCode::bad_file, "{}: {} is not the length of an episode after {} steps", file.path, length, ticks_);
    total += static_cast<std::uint64_t>(length);
  }

  std::span<const float> drawn = file.tensor("episodes.actions", {total, columns_.actions}).values;
  const auto choices = static_cast<float>(task_.spaces.choices);
  if (choices != 0 && !std::ranges::all_of(drawn, [&](float choice) { return choice >= 0 && choice < choices; }))
    fail(ErrorCode::bad_file, "{}: it has an action that is none of the task's {} choices", file.path, choices);
  for (std::size_t i = 0; i < records_.size(); ++i) {
    const std::span<const float> own = drawn.first(static_cast<std::size_t>(lengths[i]) * columns_.actions);
    records_[i].drawn.assign(own.begin(), own.end());
    drawn = drawn.subspan(own.size());
  }
  const ml::Tensor& shown = file.tensor("episodes.observations", {plan_.environments, columns_.observations});

  players_.run([&](std::span<Player> players) {
    for (Player& player : players) {
      play_again(player);
      note_observation(player);
    }
  });

  for (std::size_t i = 0; i < records_.size(); ++i)
    if (!std::equal(records_[i].observation.begin(), records_[i].observation.end(),
                    &shown.values[i * columns_.observations]))
      return false;
  return true;
}

}  // namespace gimbal::rl::detail

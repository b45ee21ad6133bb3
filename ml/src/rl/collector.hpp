#pragma once

#include "players.hpp"
#include "rounds.hpp"

namespace gimbal::rl::detail {

/// Fills rounds of rows from many environments. Every random number follows from the seed, the environment and the
/// step, so no row depends on the threads.
class Collector {
public:
  /// The task must outlive it.
  Collector(const TaskDesc& task, const Plan& plan);

  /// Steps every environment `count` times, within the round, and adds the returns of episodes that end. Calls
  /// `meanwhile` on this thread.
  void collect(const Policy& policy, std::uint32_t count, std::vector<float>& returns,
               const std::function<void()>& meanwhile);
  /// The steps of each environment so far.
  std::uint64_t ticks() const { return ticks_; }
  /// Of all environments together.
  std::uint64_t steps() const { return ticks_ * plan_.environments; }
  /// Gives the rows of the round that has just ended, in exchange for memory to hold the next.
  void take_round(std::vector<float>& rows);

  /// The rows of the unfinished round, and the actions of the unfinished episodes.
  void add_to(ml::TensorFile& file) const;
  /// Plays those actions again. Returns whether each environment then shows what it did before.
  bool restore(const ml::TensorFile& file);

private:
  struct Ending {
    std::uint64_t tick;
    float total_reward;
  };
  struct Record {
    std::vector<float> drawn;  ///< The actions of the episode so far.
    std::vector<float> observation;
    std::vector<Ending> endings;
  };

  std::uint32_t filled() const { return static_cast<std::uint32_t>(ticks_ % plan_.horizon); }
  void begin_episode(Player& player, std::uint64_t tick);
  void step(Player& player, Policy& policy, std::uint64_t tick, std::span<float> action);
  void note_observation(const Player& player);
  void play_again(Player& player);

  const TaskDesc& task_;
  Plan plan_;
  Columns columns_;
  std::uint64_t ticks_ = 0;  // Steps of each environment.
  std::vector<float> rows_;
  std::vector<Record> records_;
  Players players_;
};

}  // namespace gimbal::rl::detail

#pragma once

#include <gimbal/ml/task.hpp>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

// The user's environments, and the threads that step them.
namespace gimbal::rl::detail {

/// One environment. It checks all that goes in and comes out, and ends an episode at the task's limit.
class Player {
public:
  Player(const TaskDesc& task, std::uint32_t index);

  void reset(std::uint64_t seed);
  Outcome step(std::span<const float> action);

  std::uint32_t index() const { return index_; }
  std::span<const float> observation() const { return observation_; }
  std::uint32_t episode_steps() const { return episode_steps_; }
  double episode_return() const { return episode_return_; }
  Figures figures() const { return environment_->figures(); }

  std::optional<std::uint64_t> training_step;  ///< For messages. Empty in an evaluation.

private:
  void check_observation() const;
  [[noreturn]] void stop(const std::string& fault) const;

  const TaskDesc& task_;
  std::uint32_t index_;
  std::unique_ptr<Environment> environment_;
  std::vector<float> observation_;
  std::uint64_t seed_ = 0;
  std::uint32_t episode_steps_ = 0;
  double episode_return_ = 0;
};

/// Players that each keep to one thread for life, as engines with thread-local state need.
class Players {
public:
  /// Runs on every thread, with that thread's players.
  using Job = std::function<void(std::span<Player>)>;

  /// The task must outlive them. `threads` of 0 is one a core.
  Players(const TaskDesc& task, std::uint32_t count, std::uint32_t threads);
  Players(const Players&) = delete;
  Players& operator=(const Players&) = delete;
  ~Players();

  /// Calls `meanwhile` on this thread, and waits for all. If the job throws, this throws what it did for the first
  /// player, whichever thread came first.
  void run(const Job& job, const std::function<void()>& meanwhile = {});

private:
  void serve(const TaskDesc& task, std::size_t thread, std::uint32_t first, std::uint32_t last);
  void wait_for_threads();
  void rethrow_first_failure();
  void stop_threads();

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  const Job* job_ = nullptr;  // Null tells the threads to end.
  std::uint64_t jobs_ = 0;
  std::size_t busy_ = 0;
  std::vector<std::exception_ptr> failures_;
  std::vector<std::thread> threads_;
};

}  // namespace gimbal::rl::detail

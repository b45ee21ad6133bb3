#include "players.hpp"

#include <gimbal/hal/trace.hpp>
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gimbal::rl::detail {
namespace {

constexpr std::uint32_t most_threads = 1024;

bool is_not_finite(float value) { return !std::isfinite(value); }

/// Engines set up and tear down global state with their worlds, so no two of those calls overlap.
std::mutex& lifetime_mutex() {
  static std::mutex mutex;
  return mutex;
}

template <class Action> std::exception_ptr failure_of(const Action& action) {
  try {
    action();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

Player::Player(const TaskDesc& task, std::uint32_t index)
    : task_(task), index_(index), environment_(task.make()), observation_(task.spaces.observations) {
  if (!environment_) fail(ErrorCode::invalid_argument, "task '{}' made a null environment", task.name);
}

void Player::stop(const std::string& fault) const {
  fail(ErrorCode::not_finite, "task '{}', environment {}, step {} of the episode with seed {}, {}: {}", task_.name,
       index_, episode_steps_, seed_,
       training_step ? fmt::format("at step {} of training", *training_step) : "in an evaluation", fault);
}

void Player::check_observation() const {
  const auto bad = std::ranges::find_if(observation_, is_not_finite);
  if (bad == observation_.end()) return;
  stop(fmt::format("observation {} is {}", bad - observation_.begin(),
                   std::isnan(*bad) ? "NaN or was not written" : "infinite"));
}

void Player::reset(std::uint64_t seed) {
  seed_ = seed;
  episode_steps_ = 0;
  episode_return_ = 0;
  std::ranges::fill(observation_, NAN);
  environment_->reset(seed, observation_);
  check_observation();
}

Outcome Player::step(std::span<const float> action) {
  ++episode_steps_;
  if (std::ranges::any_of(action, is_not_finite))
    stop("the policy's action is NaN; lower the learning rate, or scale the observations down");
  std::ranges::fill(observation_, NAN);

  Outcome outcome;
  try {
    outcome = environment_->step(action, observation_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_finite) throw;
    stop(error.what());
  }

  check_observation();
  if (is_not_finite(outcome.reward))
    stop(fmt::format("the reward is {}", std::isnan(outcome.reward) ? "NaN" : "infinite"));
  episode_return_ += outcome.reward;
  outcome.truncated |= episode_steps_ >= task_.episode_steps;
  return outcome;
}

Players::Players(const TaskDesc& task, std::uint32_t count, std::uint32_t threads) {
  const std::uint32_t wanted = threads != 0 ? threads : std::max(std::thread::hardware_concurrency(), 1U);
  const std::uint64_t total = std::min({wanted, count, most_threads});
  failures_.resize(total);
  threads_.reserve(total);
  busy_ = total;
  try {
    for (std::size_t i = 0; i < total; ++i) {
      threads_.emplace_back(&Players::serve, this, std::cref(task), i, static_cast<std::uint32_t>(i * count / total),
                            static_cast<std::uint32_t>((i + 1) * count / total));
    }
    wait_for_threads();
    rethrow_first_failure();
  } catch (...) {
    stop_threads();
    throw;
  }
}

Players::~Players() { stop_threads(); }

void Players::stop_threads() {
  {
    const std::lock_guard lock(mutex_);
    job_ = nullptr;
    ++jobs_;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Players::serve(const TaskDesc& task, std::size_t thread, std::uint32_t first, std::uint32_t last) {
  std::vector<Player> own;
  failures_[thread] = failure_of([&] {
    const std::lock_guard lock(lifetime_mutex());
    own.reserve(last - first);
    for (std::uint32_t index = first; index < last; ++index) own.emplace_back(task, index);
  });

  for (std::uint64_t done = 0;; ++done) {
    std::unique_lock lock(mutex_);
    if (--busy_ == 0) finished_.notify_one();
    started_.wait(lock, [&] { return jobs_ != done; });
    const Job* job = job_;
    lock.unlock();
    if (job == nullptr) break;
    failures_[thread] = failure_of([&] {
      const hal::Trace::Span span("step environments");
      (*job)(own);
    });
  }
  const std::lock_guard lock(lifetime_mutex());
  own.clear();
}

void Players::wait_for_threads() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return busy_ == 0; });
}

void Players::rethrow_first_failure() {
  for (const std::exception_ptr& failure : failures_)
    if (failure) std::rethrow_exception(failure);
}

void Players::run(const Job& job, const std::function<void()>& meanwhile) {
  {
    const std::lock_guard lock(mutex_);
    job_ = &job;
    busy_ = threads_.size();
    ++jobs_;
  }

  started_.notify_all();
  const std::exception_ptr own_failure = meanwhile ? failure_of(meanwhile) : nullptr;
  wait_for_threads();
  rethrow_first_failure();
  if (own_failure) std::rethrow_exception(own_failure);
}

}  // namespace gimbal::rl::detail

#include <gimbal/support/numbers.hpp>
#include <gimbal/support/parallel.hpp>
#include <gimbal/support/system.hpp>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace gimbal::detail {
namespace {

using RangeWork = std::function<void(std::size_t, std::size_t)>;

constexpr std::size_t shortest_shared_loop = 32768;
constexpr std::size_t range_length = 4096;

unsigned loop_threads() {
  static const unsigned usual = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  static const unsigned count =
      std::clamp(parse_number<unsigned>(environment("GIMBAL_THREADS")).value_or(usual), 1U, 64U);
  return in_browser ? 1 : count;
}

/// Helpers that sleep between loops. The caller takes ranges too, so it never waits for one that has not woken.
class LoopCrew {
public:
  LoopCrew() {
    for (unsigned i = 1; i < loop_threads(); ++i) std::thread([this] { help(); }).detach();
  }

  /// Returns false, having done nothing, if another loop has the crew.
  bool run(std::size_t count, const RangeWork& work) {
    std::unique_lock lock(mutex_);
    if (work_) return false;
    work_ = &work;
    count_ = count;
    next_ = 0;
    has_work_.notify_all();

    take_ranges(lock);
    is_done_.wait(lock, [this] { return running_ == 0; });
    work_ = nullptr;
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    return true;
  }

private:
  [[noreturn]] void help() {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [this] { return next_ < count_; });
      take_ranges(lock);
      if (running_ == 0) is_done_.notify_one();
    }
  }

  void take_ranges(std::unique_lock<std::mutex>& lock) {
    while (next_ < count_) {
      const std::size_t begin = std::exchange(next_, std::min(next_ + range_length, count_)), end = next_;
      std::exception_ptr error;
      ++running_;
      lock.unlock();
      try {
        (*work_)(begin, end);
      } catch (...) {
        error = std::current_exception();
      }

      lock.lock();
      --running_;
      if (!error_) error_ = std::move(error);
    }
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable is_done_;
  const RangeWork* work_ = nullptr;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  std::size_t running_ = 0;
  std::exception_ptr error_;
};

LoopCrew& loop_crew() {
  static LoopCrew& crew = *new LoopCrew;  // Never destroyed: a library cannot join threads while it is unloaded.
  return crew;
}

}  // namespace

bool is_shared_loop(std::size_t count) { return count >= shortest_shared_loop && loop_threads() > 1; }

void share_loop(std::size_t count, const RangeWork& work) {
  if (!is_shared_loop(count) || !loop_crew().run(count, work)) work(0, count);
}

}  // namespace gimbal::detail

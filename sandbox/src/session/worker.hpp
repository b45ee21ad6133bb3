#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace gimbal::sandbox::detail {

/// One thread that runs one job at a time. It stays the same thread, since engines keep data for each.
class Worker {
public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Waits for the job.
  ~Worker();

  void start(std::function<void()> job);
  /// Returns false if the job is still running after this long, which may be infinite. Throws what the job threw.
  bool wait(double seconds);

private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> job_;
  std::exception_ptr error_;
  bool closing_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace gimbal::sandbox::detail

#include "worker.hpp"

#include <cmath>
#include <utility>

namespace gimbal::sandbox::detail {

Worker::~Worker() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  lock.unlock();
  changed_.notify_all();
  thread_.join();
}

void Worker::start(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  job_ = std::move(job);
  changed_.notify_all();
}

bool Worker::wait(double seconds) {
  std::unique_lock lock(mutex_);
  const auto is_done = [this] { return !job_; };
  if (std::isinf(seconds))
    changed_.wait(lock, is_done);
  else if (!changed_.wait_for(lock, std::chrono::duration<double>(seconds), is_done))
    return false;

  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  return true;
}

void Worker::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return job_ || closing_; });
    if (!job_) return;

    lock.unlock();
    std::exception_ptr error;
    try {
      job_();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();

    error_ = std::move(error);
    job_ = nullptr;
    changed_.notify_all();
  }
}

}  // namespace gimbal::sandbox::detail

#include <gimbal/hal/detail/interrupt.hpp>

#include <atomic>

namespace gimbal::detail {
namespace {

std::atomic<bool> signalled = false;  // A signal may come to any thread.

void note_signal(int signal) {
  signalled = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

InterruptScope::InterruptScope() {
  signalled = false;
  for (std::size_t i = 0; i < signals.size(); ++i) previous_[i] = std::signal(signals[i], note_signal);
}

InterruptScope::~InterruptScope() {
  for (std::size_t i = 0; i < signals.size(); ++i) std::signal(signals[i], previous_[i]);
}

bool interrupted() { return signalled; }

}  // namespace gimbal::detail

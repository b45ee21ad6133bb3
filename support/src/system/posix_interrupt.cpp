#include <signal.h>
#include <gimbal/support/interrupt.hpp>

#include <array>
#include <atomic>

namespace gimbal::detail {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

std::atomic<bool> signalled = false;  // A signal may come to any thread.

void note_signal(int /*signal*/) { signalled = true; }

}  // namespace

struct InterruptScope::Previous {
  std::array<struct sigaction, ending_signals.size()> actions{};
};

InterruptScope::InterruptScope() : previous_(std::make_unique<Previous>()) {
  signalled = false;
  for (std::size_t i = 0; i < ending_signals.size(); ++i) {
    const int signal = ending_signals[i];
    const bool from_user = signal == SIGINT || signal == SIGTERM;
    sigaction(signal, nullptr, &previous_->actions[i]);
    // `nohup`, or a program with a use of its own for these, has its way.
    if (!from_user && previous_->actions[i].sa_handler != SIG_DFL) continue;

    // One hang-up or broken pipe sends its signal many times, so only a user's second signal is fatal.
    struct sigaction action {};
    action.sa_handler = note_signal;
    action.sa_flags = static_cast<int>(SA_RESTART | (from_user ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
}

InterruptScope::~InterruptScope() {
  for (std::size_t i = 0; i < ending_signals.size(); ++i) sigaction(ending_signals[i], &previous_->actions[i], nullptr);
}

bool interrupted() { return signalled; }

}  // namespace gimbal::detail

#pragma once

#include <array>
#include <csignal>

namespace gimbal::detail {

/// While it lives, Ctrl-C and SIGTERM ask for an orderly end. A second signal ends the program at once.
class InterruptScope {
public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

private:
  static constexpr std::array<int, 2> signals{SIGINT, SIGTERM};
  std::array<void (*)(int), signals.size()> previous_{};
};

/// Whether a signal has come since the last scope began.
bool interrupted();

}  // namespace gimbal::detail

#pragma once

#include <memory>

namespace gimbal::detail {

/// While it lives, Ctrl-C, SIGTERM, a terminal that closes and a pipe that breaks ask for an orderly end. A second
/// Ctrl-C or SIGTERM ends the program at once. The program's own handlers come back afterwards.
class InterruptScope {
public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

private:
  struct Previous;
  std::unique_ptr<Previous> previous_;
};

/// Whether an end has been asked for since the last scope began.
bool interrupted();

}  // namespace gimbal::detail

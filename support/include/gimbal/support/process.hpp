#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gimbal::detail {

/// Another program, started with no shell, so that its arguments stay text. What it prints is gathered in memory, where
/// a full disk cannot lose it.
class Process {
public:
  /// Whether Ctrl-C at the terminal reaches it too.
  enum class CtrlC { shared, withheld };

  struct Ending {
    std::string failure;  ///< Such as "it ended with status 1"; empty if it succeeded.
    std::string output;
    std::string errors;
  };

  /// The first word is the program, which is looked for on the PATH. Throws std::system_error if it does not start.
  Process(const std::vector<std::string>& words, CtrlC ctrl_c);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Calls `finish` if nobody has.
  ~Process();

  /// Sends bytes to its standard input. Returns false if it no longer reads.
  bool send(std::span<const std::byte> bytes);
  /// Closes its input and waits for it to end. Call it once.
  Ending finish();

private:
  struct Running;
  std::unique_ptr<Running> running_;
};

}  // namespace gimbal::detail

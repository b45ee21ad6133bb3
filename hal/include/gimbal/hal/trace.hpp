#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gimbal::hal {

/// While it lives, records what the host and every device do, for a JSON file that Perfetto opens. Commands then run
/// one at a time, each between two time stamps. There is at most one in a process.
class Trace {
public:
  /// An empty path traces nothing.
  explicit Trace(std::string path);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  /// Finishes, and reports a failure to standard error.
  ~Trace();
  /// Waits for the calling thread's devices, stops tracing and writes the file.
  void finish();

  /// Shows a scope of the host's on its thread's track. It does nothing while there is no trace.
  class Span {
  public:
    /// It lasts until the end of the scope.
    explicit Span(std::string_view name);
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span();

  private:
    std::string name_;
    std::int64_t start_ = 0;
  };

private:
  std::string path_;
};

}  // namespace gimbal::hal

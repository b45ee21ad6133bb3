#pragma once

#include <string_view>

// Standard output and standard error. A full disk or a closed terminal must not cost a run its files, so nothing here
// throws: a failure shows in the exit status.
namespace gimbal::detail {

/// Prints a line of the result on standard output, at once.
void print_line(std::string_view text);
/// Prints a line for the user on standard error.
void tell(std::string_view text);
/// `status`, or 1 in place of 0 if anything that was printed has been lost. A command returns through this.
int exit_status(int status);

/// A bar on standard error, if that is a terminal. It is wiped on scope exit.
class ProgressLine {
public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// `share` runs from 0 to 1.
  void show(double share, std::string_view text) const;

private:
  bool visible_;
};

}  // namespace gimbal::detail

#pragma once

#include <string_view>

namespace gimbal::detail {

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

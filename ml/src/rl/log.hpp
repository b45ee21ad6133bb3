#pragma once

#include "curves.hpp"
#include "report.hpp"

namespace gimbal::rl::detail {

/// A row for each evaluation, kept as a CSV file that is replaced whole each time.
class Log {
public:
  /// With an empty path the rows stay in memory. With `extend`, those of a file that is there come first.
  Log(std::string path, bool extend);

  /// If writing throws, the row is kept for the next try.
  void add(const Report& report);
  /// Every column that has a number, against the steps.
  std::vector<Chart> charts() const;

private:
  void adopt(std::string_view text);

  std::string path_;
  std::vector<std::string> rows_;
};

}  // namespace gimbal::rl::detail

#pragma once

#include <gimbal/hal/error.hpp>
#include <gimbal/support/settings.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace gimbal::sandbox::detail {

/// The user's mistake on the command line: exit status 2.
struct UsageError : Error {
  explicit UsageError(const std::string& message) : Error(ErrorCode::invalid_argument, message) {}
};

/// What the user has set, as text, by key. Keys that are not here take the demo's defaults.
using Values = gimbal::detail::Settings;

Values parse_assignments(const std::vector<std::string>& assignments);

/// One slider, toggle or choice of a demo.
struct Setting {
  enum class Kind : std::uint8_t { whole, real, toggle, choice };

  /// Takes the value from text, or returns false if that is not one of its values.
  bool parse(std::string_view text);
  std::string text() const;
  /// The key and what it takes, for an error message.
  std::string describe() const;
  bool live() const { return get != nullptr; }
  /// Writes the variable if the user has changed the value, and otherwise reads it.
  void sync();

  std::string key;
  Kind kind = Kind::real;
  double value = 0;
  double min = 0;
  double max = 1;
  std::vector<std::string> names;
  // Of one that changes with no restart.
  std::function<double()> get;
  std::function<void(double)> set;
  bool of_engine = false;
  bool changed = false;
};

}  // namespace gimbal::sandbox::detail

#pragma once

#include "session/settings.hpp"
#include "session/view_state.hpp"

namespace gimbal::sandbox::detail {

/// Each demo's values, by its name.
using DemoValues = std::map<std::string, Values>;

/// What the user changed in the window in earlier runs. What flags set is not kept.
class Preferences {
public:
  /// With no path it keeps nothing. A file that cannot be read is a warning, and is left as it is.
  explicit Preferences(std::string path);

  /// Values that no longer mean anything are passed over.
  void apply(ViewState& view, std::optional<render::Quality>& quality) const;
  const DemoValues& demo_values() const { return demos_; }

  /// Notes how things stand once the flags have been applied.
  void begin(const ViewState& view, const DemoValues& demos);
  /// Writes what has changed since, if anything has.
  void save(const ViewState& view, const DemoValues& demos) const;

private:
  std::string path_;
  Values view_;
  DemoValues demos_;
  Values first_view_;
  DemoValues first_demos_;
};

/// Where a program of this name keeps them, or empty if the user has no folder for that.
std::string preferences_path(std::string_view program);

}  // namespace gimbal::sandbox::detail

#include "settings.hpp"

#include <fmt/format.h>
#include <gimbal/support/numbers.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gimbal::sandbox::detail {

Values parse_assignments(const std::vector<std::string>& assignments) {
  try {
    return gimbal::detail::parse_settings(assignments);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

bool Setting::parse(std::string_view text) {
  if (kind == Kind::toggle) {
    const std::optional<bool> on = gimbal::detail::parse_switch(text);
    if (on) value = *on ? 1 : 0;
    return on.has_value();
  }

  if (kind == Kind::choice) {
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) return false;
    value = static_cast<double>(found - names.begin());
    return true;
  }

  const double number = parse_number<double>(text).value_or(NAN);
  if (kind == Kind::whole && number != std::floor(number)) return false;
  // A limit that the demo gave as a float is a little off the decimal that the user types.
  const double slack = kind == Kind::real ? 1e-7 : 0;
  if (!(number >= min - slack * std::abs(min) && number <= max + slack * std::abs(max))) return false;
  value = std::clamp(number, min, max);
  return true;
}

std::string Setting::text() const {
  if (kind == Kind::choice) return names[static_cast<std::size_t>(value)];
  return fmt::format("{}", value);
}

std::string Setting::describe() const {
  if (kind == Kind::toggle) return fmt::format("{} (on or off)", key);
  if (kind == Kind::whole) return fmt::format("{} (a whole number from {} to {})", key, min, max);
  if (kind == Kind::real) return fmt::format("{} (from {:g} to {:g})", key, min, max);
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return fmt::format("{} (one of {})", key, list);
}

void Setting::sync() {
  if (!live()) return;
  if (std::exchange(changed, false)) set(value);
  value = kind == Kind::choice ? std::clamp(get(), min, max) : get();
}

}  // namespace gimbal::sandbox::detail

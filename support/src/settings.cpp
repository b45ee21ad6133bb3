#include <gimbal/support/fail.hpp>
#include <gimbal/support/settings.hpp>

namespace gimbal::detail {

Settings parse_settings(const std::vector<std::string>& assignments) {
  Settings settings;
  for (const std::string& assignment : assignments) {
    const std::size_t sign = assignment.find('=');
    if (sign == 0 || sign == std::string::npos)
      fail(ErrorCode::invalid_argument, "--set takes KEY=VALUE, not '{:.100}'", assignment);
    settings[assignment.substr(0, sign)] = assignment.substr(sign + 1);
  }
  return settings;
}

std::optional<bool> parse_switch(std::string_view text) {
  if (text == "on" || text == "true" || text == "yes" || text == "1") return true;
  if (text == "off" || text == "false" || text == "no" || text == "0") return false;
  return std::nullopt;
}

}  // namespace gimbal::detail

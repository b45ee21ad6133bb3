#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// The text of `--set KEY=VALUE`, which every command reads in the same way.
namespace gimbal::detail {

using Settings = std::map<std::string, std::string, std::less<>>;

/// A later value replaces an earlier one. Throws ErrorCode::invalid_argument for text of another form.
Settings parse_settings(const std::vector<std::string>& assignments);
/// on, true, yes or 1; off, false, no or 0; and otherwise nothing.
std::optional<bool> parse_switch(std::string_view text);

}  // namespace gimbal::detail

#pragma once

#include <gimbal/ml/task.hpp>

#include <optional>
#include <string_view>
#include <variant>

// The members of SacDesc and PpoDesc as text, for `--set` and for checkpoints, and the limits on them.
namespace gimbal::rl::detail {

using Method = std::variant<SacDesc, PpoDesc>;

Method method_of(const TaskDesc& task, Algorithm algorithm);
std::string algorithm_name(const Method& method);
std::map<std::string, std::string> settings_of(Method method);

// These throw ErrorCode::invalid_argument.
void apply_setting(Method& method, std::string_view key, std::string_view text);
void check_method(Method method, const Spaces& spaces);
void check_task(const TaskDesc& task);

}  // namespace gimbal::rl::detail

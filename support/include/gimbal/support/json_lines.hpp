#pragma once

#include <gimbal/support/console.hpp>
#include <nlohmann/json.hpp>

// What `--json` prints: one object a line, with its keys in the order given.
namespace gimbal::detail {

using Json = nlohmann::ordered_json;

/// A driver's name, or a user's, need not be UTF-8, and is mended.
inline std::string json_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }
inline void print_json(const Json& object) { print_line(json_text(object)); }

}  // namespace gimbal::detail

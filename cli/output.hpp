#pragma once

#include <fmt/format.h>
#include <gimbal/hal/detail/console.hpp>

#include <nlohmann/json.hpp>

namespace gimbal::cli {

using detail::print_line;
using detail::tell;

/// Prints one line of a command's result.
inline void print_json(const nlohmann::ordered_json& object) {
  // A driver's text need not be UTF-8.
  print_line(object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace gimbal::cli

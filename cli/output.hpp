#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace gimbal::cli {

inline void print_json(const nlohmann::ordered_json& object) {
  // A driver's text need not be UTF-8.
  fmt::print("{}\n", object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  std::fflush(stdout);
}

}  // namespace gimbal::cli

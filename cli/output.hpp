#pragma once

#include <fmt/format.h>
#include <gimbal/support/json_lines.hpp>

namespace gimbal::cli {

using detail::print_json;
using detail::print_line;
using detail::tell;

}  // namespace gimbal::cli

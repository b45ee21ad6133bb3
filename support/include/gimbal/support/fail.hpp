#pragma once

#include <fmt/format.h>
#include <gimbal/hal/error.hpp>

// For Gimbal's own sources. No public header includes it, since it needs fmt.
namespace gimbal {

template <class... Values>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Values...> format, Values&&... values) {
  throw Error(code, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace gimbal

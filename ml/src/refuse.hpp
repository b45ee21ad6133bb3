#pragma once

#include <fmt/core.h>
#include <gimbal/hal/error.hpp>

namespace gimbal::ml {

template <class... Values>
[[noreturn]] void refuse(ErrorCode code, fmt::format_string<Values...> format, Values&&... values) {
  throw Error(code, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace gimbal::ml

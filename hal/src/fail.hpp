#pragma once

#include <fmt/core.h>
#include <gimbal/hal/error.hpp>

#include <cstdint>

namespace gimbal::hal::detail {

template <class... Values>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Values...> format, Values&&... values) {
  throw Error(code, fmt::format(format, std::forward<Values>(values)...));
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace gimbal::hal::detail

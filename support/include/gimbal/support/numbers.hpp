#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string_view>

// For Gimbal's own sources: numbers in users' text, read alike in every locale.
namespace gimbal {

/// The whole of `text` as a decimal number.
template <class T> std::optional<T> parse_number(std::string_view text) {
  T value{};
#ifdef _LIBCPP_VERSION
  // Apple's C++ library has from_chars only for integers.
  if constexpr (std::is_floating_point_v<T>) {
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    const bool decimal = !text.starts_with('+') && text.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
    return decimal && stream >> value && stream.eof() ? std::optional(value) : std::nullopt;
  } else
#endif
  {
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && stop == text.data() + text.size() ? std::optional(value) : std::nullopt;
  }
}

/// A whole number, written out or as in 2e6.
inline std::optional<std::uint64_t> parse_count(std::string_view text) {
  if (const auto digits = parse_number<std::uint64_t>(text)) return digits;
  const double value =
      text.find_first_of("eE") == std::string_view::npos ? -1 : parse_number<double>(text).value_or(-1);
  if (!(value >= 0 && value <= 1e15) || value != std::floor(value)) return std::nullopt;
  return static_cast<std::uint64_t>(value);
}

}  // namespace gimbal

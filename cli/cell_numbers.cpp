#include "cell_numbers.hpp"

#include <gimbal/support/numbers.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <string>

namespace gimbal::cli {
namespace {

constexpr std::array<std::string_view, 4> spaces{" ", "\t", "\xC2\xA0", "\xE2\x80\xAF"};
constexpr std::string_view digits = "0123456789";

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view run = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(run.size());
  return run;
}

bool take_separator(std::string_view& text, char mark) {
  return take(text, mark == '.' ? "," : ".") || take(text, "'") || take(text, "\xE2\x80\x99") ||
         std::ranges::any_of(spaces, [&](std::string_view space) { return take(text, space); });
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t size = 0; size != text.size();) {
    size = text.size();
    for (const std::string_view space : spaces) {
      take(text, space);
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::optional<float> cell_number(std::string_view text, char mark) {
  const bool percent = text.ends_with('%');
  if (percent) text = trimmed(text.substr(0, text.size() - 1));
  std::string plain = take(text, "-") || take(text, "\xE2\x88\x92") ? "-" : "";
  if (plain.empty()) take(text, "+");

  const std::string_view first = take_digits(text);
  plain += first;
  while (!first.empty() && first.size() <= 3 && first.front() != '0' && take_separator(text, mark)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }

  if (take(text, {&mark, 1})) plain.append(".").append(take_digits(text));
  if (!text.empty() && text.front() != 'e' && text.front() != 'E') return std::nullopt;
  const std::optional<double> value = parse_number<double>(plain.append(text));
  if (!value || !(std::abs(*value) <= std::numeric_limits<float>::max())) return std::nullopt;
  return static_cast<float>(percent ? *value / 100 : *value);
}

std::optional<float> cell_truth(std::string_view text) {
  const auto is = [&](std::string_view word) {
    return std::ranges::equal(text, word, [](char letter, char lower) { return (letter | 32) == lower; });
  };
  return is("true") ? std::optional(1.0F) : is("false") ? std::optional(0.0F) : std::nullopt;
}

}  // namespace gimbal::cli

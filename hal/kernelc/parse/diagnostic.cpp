#include "tokens.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

/// Lines end as they do for the lexer: in CR, LF or both.
std::string_view line_of(std::string_view text, std::uint32_t number) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (; number > 1; --number) {
    const std::size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

}  // namespace

std::string diagnostic(const Source& source, Place place, std::string_view severity, std::string_view message) {
  std::string text = fmt::format("{}:{}:{}: {}: {}", place.file, place.line, place.column, severity, message);
  const auto file = source.texts.find(place.file);
  const std::string_view line = file != source.texts.end() ? line_of(file->second, place.line) : "";
  if (place.column > line.size()) return text;

  // Of a very long line, only the part around the caret. Each byte takes one column, so that the caret lines up.
  constexpr std::size_t reach = 100;
  const std::size_t before = std::min<std::size_t>(place.column - 1, reach);
  std::string shown(line.substr(place.column - 1 - before, before + reach));
  for (char& letter : shown) letter = letter == '\t' ? ' ' : letter < ' ' || letter > '~' ? '?' : letter;
  return text + fmt::format("\n{:>5} | {}\n      | {:>{}}", place.line, shown, '^', before + 1);
}

}  // namespace gimbal::kernelc

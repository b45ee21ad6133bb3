// Model files as text.
#include <gimbal/support/files.hpp>

#include "import.hpp"

namespace gimbal::render::detail {
namespace {

constexpr std::string_view blanks = " \t\r\n\f\v";

}  // namespace

std::string read_whole(const std::string& path) {
  const std::vector<std::byte> bytes = gimbal::detail::read_file(path, max_model_bytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string without_mark(std::string file) {
  if (file.starts_with("\xef\xbb\xbf")) file.erase(0, 3);
  const bool big_endian = file.starts_with("\xfe\xff");
  if (!big_endian && !file.starts_with("\xff\xfe")) return file;

  require(file.size() % 2 == 0, "its UTF-16 text ends within a letter, so it is cut short");
  std::u16string units;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(file[at]); };
  for (std::size_t at = 2; at < file.size(); at += 2)
    units += static_cast<char16_t>(big_endian ? byte(at) << 8 | byte(at + 1) : byte(at + 1) << 8 | byte(at));
  return utf8_text(units);
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return trimmed(line);
}

std::string_view take_word(std::string_view& line) {
  const std::string_view word(line.begin(),
                              std::ranges::find_if(line, [](char c) { return static_cast<unsigned char>(c) <= ' '; }));
  line.remove_prefix(word.size());
  while (!line.empty() && static_cast<unsigned char>(line[0]) <= ' ') line.remove_prefix(1);
  return word;
}

}  // namespace gimbal::render::detail

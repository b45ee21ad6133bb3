#include "shader_tool.hpp"

#include <fmt/format.h>
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace gimbal::shader_tool {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_source_bytes = 4U << 20;
constexpr int max_include_depth = 64;

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

[[noreturn]] void refuse(const std::string& place, const std::string& reason) {
  fail(ErrorCode::compile_failed, "{}: error: {}", place, reason);
}

std::string read_text(const std::string& path) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  if (failure) refuse(path, failure.message());
  if (size > max_source_bytes) refuse(path, "a shader file may hold at most 4 MiB");

  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size)))
    refuse(path, "the file cannot be read");
  if (text.find('\0') != std::string::npos) refuse(path, "the file is not UTF-8 text; save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (std::size_t at = 0; at < text.size(); ++at)
    if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
  std::erase(text, '\r');
  return text;
}

/// Keeps every line's number. Some GL ES drivers refuse letters outside ASCII even in comments.
std::string without_comments(const std::string& text, const std::string& path) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    if (text.compare(at, 2, "//") == 0) {
      at = text.find('\n', at);
    } else if (text.compare(at, 2, "/*") == 0) {
      const std::size_t end = text.find("*/", at + 2);
      if (end == std::string::npos)
        refuse(fmt::format("{}:{}", path, std::ranges::count(result, '\n') + 1), "this comment never ends");
      result.append(1, ' ').append(std::count(&text[at], &text[end], '\n'), '\n');
      at = end + 2;
    } else {
      result += text[at++];
    }
  }
  return result;
}

/// Returns a preprocessor line's directive, and leaves in `line` what follows it.
std::string_view take_directive(std::string_view& line) {
  const auto skip_blanks = [&] { line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size())); };
  skip_blanks();
  if (!line.starts_with('#')) return {};
  line.remove_prefix(1);
  skip_blanks();
  const std::string_view name(line.begin(), std::ranges::find_if_not(line, is_word_letter));
  line.remove_prefix(name.size());
  skip_blanks();
  return name;
}

std::string find_include(std::string_view operand, const std::string& includer, std::vector<std::string> directories,
                         const std::string& place) {
  const bool local = operand.starts_with('"');
  const std::size_t end = operand.find(local ? '"' : '>', 1);
  if ((!local && !operand.starts_with('<')) || end == std::string_view::npos)
    refuse(place, "#include takes \"file\" or <file>");

  const std::string_view name = operand.substr(1, end - 1);
  if (local) directories.insert(directories.begin(), fs::path(includer).parent_path().string());
  for (const std::string& directory : directories) {
    const fs::path path = fs::path(directory) / name;
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) return fs::canonical(path).generic_string();
  }
  refuse(place, fmt::format("cannot find the included file {}", name));
}

void expand(Source& source, const std::string& path, const std::vector<std::string>& directories, int depth) {
  const std::size_t file = source.files.size();
  source.files.push_back(path);
  std::istringstream lines(without_comments(read_text(path), path));
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string place = fmt::format("{}:{}", path, ++number);
    std::string_view operand = line;
    const std::string_view directive = take_directive(operand);
    if (directive == "version" || directive == "extension" || directive == "line")
      refuse(place, fmt::format("remove #{}: each back end adds the lines that it needs", directive));
    if (directive == "include") {
      if (depth == max_include_depth) refuse(place, fmt::format("includes nest more than {} deep", max_include_depth));
      const std::string included = find_include(operand, path, directories, place);
      if (std::ranges::count(source.files, included) == 0) expand(source, included, directories, depth + 1);
    } else if (directive != "pragma" || !operand.starts_with("once")) {
      source.text.append(line).append(1, '\n');
      source.origins.push_back({file, number});
    }
  }
}

}  // namespace

std::string Source::place(std::size_t line) const {
  if (line == 0 || line > origins.size()) return files.front();
  return fmt::format("{}:{}", files[origins[line - 1].file], origins[line - 1].line);
}

std::size_t Source::find_word(std::string_view word, std::size_t from) const {
  for (std::size_t at = text.find(word, from); at < text.size(); at = text.find(word, at + 1))
    if ((at == 0 || !is_word_letter(text[at - 1])) && !is_word_letter(text[at + word.size()])) return at;
  return std::string::npos;
}

void Source::refuse_at(std::size_t offset, const std::string& reason) const {
  refuse(place(std::ranges::count(std::string_view(text).substr(0, offset), '\n') + 1), reason);
}

Source load(const std::string& path, const std::vector<std::string>& include_directories) {
  Source source;
  expand(source, fs::weakly_canonical(path).generic_string(), include_directories, 0);
  return source;
}

}  // namespace gimbal::shader_tool

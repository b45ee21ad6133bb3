#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gimbal::kernelc {

inline constexpr std::size_t max_file_bytes = 4U << 20;
inline constexpr std::size_t max_tokens = 1'000'000;  ///< In one file and its includes, with all expansions.
inline constexpr std::size_t max_nesting = 200;       ///< Of includes, macro arguments, statements and expressions.

struct Location {
  std::string_view file;
  std::uint32_t line = 1;
};

/// Throws Error(compile_failed) in the form that editors jump to.
[[noreturn]] void fail_at(Location at, const std::string& message);

template <class... Arguments>
[[noreturn]] void fail(Location at, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  fail_at(at, fmt::format(format, std::forward<Arguments>(arguments)...));
}

enum class TokenKind : std::uint8_t { word, number, symbol, path, end };

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;
  Location at;
  bool starts_line = false;
  bool after_space = false;
  bool expanded = false;  ///< A macro's name inside its own expansion, which stays as it is.
};

using Tokens = std::vector<Token>;

/// The tokens point into `text`.
Tokens lex(std::string_view text, Location start);

/// The contents of a file, or nothing if there is no such file.
std::optional<std::string> read_source(const std::string& path);

struct Input {
  std::string path;
  std::vector<std::string> include_directories;
  std::string root;  ///< Files under this folder are named relative to it.
  std::function<std::optional<std::string>(const std::string&)> read = read_source;
};

/// A file with its includes in place and its macros expanded.
struct Source {
  std::deque<std::string> storage;  ///< What the tokens and names point into.
  std::vector<std::string> paths;   ///< Every file that was read.
  std::string_view name;            ///< The main file's, as locations have it.
  Tokens tokens;
};

Source preprocess(const Input& input);

}  // namespace gimbal::kernelc

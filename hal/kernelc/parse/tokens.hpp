#pragma once

#include <fmt/format.h>
#include <gimbal/backend_kit/tree.hpp>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gimbal::kernelc {

inline constexpr std::size_t max_file_bytes = 4U << 20;
inline constexpr std::size_t max_tokens = 1'000'000;  ///< In one file and its includes, with all expansions.
inline constexpr std::size_t max_nesting = 200;       ///< Of includes, macro arguments, statements and expressions.

using Place = kit::Place;

/// What every stage throws at the first broken rule. `compile` turns it into an Error that shows the line.
struct Refusal {
  Place place;
  std::string message;
  std::string note;  ///< A further line, if any.
};

template <class... Arguments>
[[noreturn]] void fail(Place at, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Refusal{at, fmt::format(format, std::forward<Arguments>(arguments)...)};
}

enum class TokenKind : std::uint8_t { word, number, symbol, string, path, end };

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;
  Place at;
  bool starts_line = false;
  bool after_space = false;
  bool expanded = false;  ///< A macro's name inside its own expansion, which stays as it is.
};

using Tokens = std::vector<Token>;

/// The tokens point into `text`.
Tokens lex(std::string_view text, Place start);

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
  std::deque<std::string> storage;                     ///< What the tokens and names point into.
  std::vector<std::string> paths;                      ///< Every file that was read.
  std::map<std::string_view, std::string_view> texts;  ///< Of each, by its name in places.
  std::string_view name;                               ///< The main file's, as places have it.
  Tokens tokens;
};

/// Fills in `source`, which holds the files that were read even if this throws.
void preprocess(const Input& input, Source& source);

/// "FILE:LINE:COLUMN: SEVERITY: MESSAGE", as editors expect it, then that line of the source with a caret under it.
std::string diagnostic(const Source& source, Place place, std::string_view severity, std::string_view message);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

}  // namespace gimbal::kernelc

#include "tokens.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return ((letter | 32) >= 'a' && (letter | 32) <= 'z') || letter == '_'; }

class Lexer {
public:
  Lexer(std::string_view text, Place start) : rest_(text), at_(start) {}

  Tokens run() {
    if (rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) fail(at_, "this is UTF-16; save it as UTF-8");
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
    while (true) {
      const std::size_t before = rest_.size();
      while (skip_space()) continue;
      if (rest_.empty()) return std::move(tokens_);
      const auto [kind, size] = measure();
      tokens_.push_back({kind, rest_.substr(0, size), at_, starts_line_, before != rest_.size()});
      skip(size);
      starts_line_ = false;
    }
  }

private:
  char at(std::size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }
  bool ends_line(std::size_t index) const { return at(index) == '\n' || (at(index) == '\r' && at(index + 1) != '\n'); }

  bool skip(std::size_t size) {
    size = std::min(size, rest_.size());
    for (std::size_t index = 0; index < size; ++index)
      at_ = ends_line(index) ? Place{at_.file, at_.line + 1} : Place{at_.file, at_.line, at_.column + 1};
    rest_.remove_prefix(size);
    return true;
  }

  bool skip_space() {
    if (ends_line(0)) starts_line_ = true;
    if (at(0) == ' ' || (at(0) >= '\t' && at(0) <= '\r')) return skip(1);
    if (rest_.starts_with("//")) return skip(rest_.find_first_of("\r\n"));
    if (rest_.starts_with("/*")) {
      const std::size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) fail(at_, "this comment is never closed");
      return skip(end + 2);
    }

    if (at(0) != '\\') return false;
    std::size_t end = 1;
    while (at(end) == ' ' || at(end) == '\t' || (at(end) == '\r' && !ends_line(end))) ++end;
    return ends_line(end) && skip(end + 1);
  }

  bool after_include() const {
    const std::size_t count = tokens_.size();
    return !starts_line_ && count >= 2 && tokens_[count - 1].text == "include" && tokens_[count - 2].text == "#";
  }

  std::pair<TokenKind, std::size_t> measure() const {
    std::size_t size = 1;
    if (is_letter(at(0))) {
      while (is_letter(at(size)) || is_digit(at(size))) ++size;
      return {TokenKind::word, size};
    }

    if (is_digit(at(0)) || (at(0) == '.' && is_digit(at(1)))) return {TokenKind::number, number_size()};
    if (after_include() && (at(0) == '"' || at(0) == '<')) {
      size = rest_.find_first_of(at(0) == '"' ? "\"\n" : ">\n", 1);
      if (size == std::string_view::npos || at(size) == '\n') fail(at_, "this file name is never closed");
      return {TokenKind::path, size + 1};
    }
    if (at(0) == '"') return {TokenKind::string, string_size()};
    return {TokenKind::symbol, symbol_size()};
  }

  std::size_t string_size() const {
    const std::size_t end = rest_.find_first_of("\"\r\n", 1);
    if (end == std::string_view::npos || at(end) != '"') fail(at_, "this string is never closed");
    return end + 1;
  }

  std::size_t number_size() const {
    const bool hexadecimal = (at(1) | 32) == 'x';
    const auto exponent_sign = [&](std::size_t index) {
      return !hexadecimal && (at(index) == '+' || at(index) == '-') && (at(index - 1) | 32) == 'e';
    };
    std::size_t size = 1;
    while (is_letter(at(size)) || is_digit(at(size)) || at(size) == '.' || exponent_sign(size)) ++size;
    return size;
  }

  std::size_t symbol_size() const {
    for (const std::string_view symbol : {"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
                                          "--",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "::", "##"})
      if (rest_.starts_with(symbol)) return symbol.size();
    if (std::string_view("+-*/%&|^~!<>=?:;,.()[]{}#").find(at(0)) != std::string_view::npos) return 1;
    if (at(0) == '\'') fail(at_, "kernels have no characters");
    if (at(0) > ' ' && at(0) < 127) fail(at_, "unexpected character '{}'", at(0));
    fail(at_, "unexpected byte 0x{:02x}; outside comments a kernel is plain ASCII", static_cast<unsigned char>(at(0)));
  }

  std::string_view rest_;
  Place at_;
  bool starts_line_ = true;
  Tokens tokens_;
};

}  // namespace

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Tokens lex(std::string_view text, Place start) { return Lexer(text, start).run(); }

}  // namespace gimbal::kernelc

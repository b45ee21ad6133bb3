#pragma once

#include "tokens.hpp"

namespace gimbal::kernelc {

/// One piece of code in each of the three outputs.
struct Text {
  std::string device;   ///< Neutral text.
  std::string host;     ///< C++.
  std::string checked;  ///< C++ that reports its accesses.
};

/// For a piece that both kinds of C++ spell alike.
inline Text spelled(std::string device, const std::string& host) { return {std::move(device), host, host}; }

/// Walks the tokens of one definition. Each passes through to every output unless it is respelled.
class Rewriter {
public:
  /// `tokens` is not empty.
  explicit Rewriter(Tokens tokens);

  std::size_t position() const { return position_; }
  std::size_t last() const { return position_ - 1; }
  const Token& operator[](std::size_t index) const { return tokens_[std::min(index, tokens_.size() - 1)]; }
  const Token& peek(std::size_t ahead = 0) const { return (*this)[position_ + ahead]; }
  const Token& next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  const Token& expect_word(std::string_view what);
  [[noreturn]] void unexpected(std::string_view wanted) const;

  /// Ranges include both ends.
  void replace(std::size_t first, std::size_t last, Text text);
  void replace(std::size_t index, Text text) { replace(index, index, std::move(text)); }
  void wrap(std::size_t first, std::size_t last, const Text& before, const Text& after);
  void erase_on_devices(std::size_t first, std::size_t last);
  bool same_tokens(std::size_t first, std::size_t last, std::size_t other_first, std::size_t other_last) const;

  /// With `#line` directives that keep each statement on its line.
  Text render(std::size_t first, std::size_t last) const;
  Text render_on_one_line(std::size_t first, std::size_t last) const;

private:
  std::string render(std::size_t first, std::size_t last, std::string Text::*output, bool lines) const;

  Tokens tokens_;
  std::vector<Text> pieces_;
  std::size_t position_ = 0;
};

/// `text` as a C string literal.
std::string string_literal(std::string_view text);

}  // namespace gimbal::kernelc

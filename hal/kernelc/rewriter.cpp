#include "rewriter.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

bool needs_space(char left, char right) {
  return std::string_view("([.\n").find(left) == std::string_view::npos &&
         std::string_view("()[],;.").find(right) == std::string_view::npos;
}

void move_to(std::string& out, Location& current, Location wanted) {
  if (wanted.file == current.file && wanted.line >= current.line && wanted.line - current.line < 4) {
    out.append(wanted.line - current.line, '\n');
  } else {
    out += fmt::format("\n#line {} {}\n", wanted.line, string_literal(wanted.file));
  }
  current = wanted;
}

}  // namespace

Rewriter::Rewriter(Tokens tokens) : tokens_(std::move(tokens)) {
  tokens_.push_back({TokenKind::end, "", tokens_.back().at});
  pieces_.reserve(tokens_.size());
  for (const Token& token : tokens_) pieces_.push_back(spelled(std::string(token.text), std::string(token.text)));
}

const Token& Rewriter::next() {
  if (peek().kind == TokenKind::end) unexpected("more");
  return tokens_[position_++];
}

bool Rewriter::accept(std::string_view text) {
  if (peek().text != text) return false;
  ++position_;
  return true;
}

void Rewriter::expect(std::string_view text) {
  if (accept(text)) return;
  if (text == ";" && position_ > 0) fail(tokens_[last()].at, "expected ';' after '{}'", tokens_[last()].text);
  unexpected(fmt::format("'{}'", text));
}

const Token& Rewriter::expect_word(std::string_view what) {
  if (peek().kind != TokenKind::word) unexpected(what);
  return next();
}

void Rewriter::unexpected(std::string_view wanted) const {
  if (peek().kind == TokenKind::end) fail(peek().at, "expected {} before the end of the definition", wanted);
  fail(peek().at, "expected {}, not '{}'", wanted, peek().text);
}

void Rewriter::replace(std::size_t first, std::size_t last, Text text) {
  for (std::size_t index = first; index <= last; ++index) pieces_[index] = {};
  pieces_[first] = std::move(text);
}

void Rewriter::wrap(std::size_t first, std::size_t last, const Text& before, const Text& after) {
  for (const auto output : {&Text::device, &Text::host, &Text::checked}) {
    (pieces_[first].*output).insert(0, before.*output);
    pieces_[last].*output += after.*output;
  }
}

void Rewriter::erase_on_devices(std::size_t first, std::size_t last) {
  for (std::size_t index = first; index <= last; ++index) pieces_[index].device.clear();
}

bool Rewriter::same_tokens(std::size_t first, std::size_t last, std::size_t other_first, std::size_t other_last) const {
  return std::ranges::equal(&tokens_[first], &tokens_[last] + 1, &tokens_[other_first], &tokens_[other_last] + 1, {},
                            &Token::text, &Token::text);
}

Text Rewriter::render(std::size_t first, std::size_t last) const {
  return {render(first, last, &Text::device, true), render(first, last, &Text::host, true),
          render(first, last, &Text::checked, true)};
}

Text Rewriter::render_on_one_line(std::size_t first, std::size_t last) const {
  return spelled(render(first, last, &Text::device, false), render(first, last, &Text::host, false));
}

std::string Rewriter::render(std::size_t first, std::size_t last, std::string Text::*output, bool lines) const {
  std::string out;
  Location current;
  // Brackets may hold a macro's arguments, among which no directive can stand.
  std::ptrdiff_t open = 0;
  for (std::size_t index = first; index <= last; ++index) {
    const std::string& piece = pieces_[index].*output;
    if (piece.empty()) continue;
    if (piece[0] == '#') {
      const Location at = (*this)[index + 1].at;
      current = {};
      move_to(out, current, {at.file, std::max(at.line, 2U) - 1});
      out += piece + '\n';
      current = at;
      continue;
    }
    if (lines && open == 0) move_to(out, current, tokens_[index].at);
    if (!out.empty() && needs_space(out.back(), piece[0])) out += ' ';
    out += piece;
    open += std::ranges::count(piece, '(') - std::ranges::count(piece, ')');
  }
  return lines ? out + '\n' : out;
}

std::string string_literal(std::string_view text) {
  std::string out = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') out += '\\';
    if (letter == '\n') {
      out += "\\n";
    } else if (letter < ' ' || letter > '~' || letter == '?') {
      out += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    } else {
      out += letter;
    }
  }
  return out + '"';
}

}  // namespace gimbal::kernelc

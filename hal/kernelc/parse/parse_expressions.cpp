#include "check/types.hpp"
#include "operators.hpp"
#include "parser.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

using SyntaxKind = ExpressionSyntax::Kind;

void add_operand(ExpressionSyntax& parent, ExpressionSyntax operand) {
  // Each operator of a chain becomes a level above all that came before it.
  const bool stacks = parent.kind == SyntaxKind::chain;
  parent.depth = std::max(parent.depth + (stacks ? 1 : 0), operand.depth + 1);
  if (parent.depth > max_depth)
    fail(operand.start, "the code nests more than {} deep, counting each operator", max_depth);

  const bool in_a_row = stacks || parent.kind == SyntaxKind::sequence;
  if (in_a_row && parent.operands.size() > max_operators)
    fail(operand.start, "an expression has at most {} operators in a row", max_operators);
  parent.operands.push_back(std::move(operand));
}

/// Makes `first` the first operand of a new expression that takes its place.
void enclose(ExpressionSyntax& first, SyntaxKind kind, const Token& token) {
  ExpressionSyntax parent{kind, token, first.start};
  add_operand(parent, std::move(first));
  first = std::move(parent);
}

}  // namespace

ExpressionSyntax Parser::initialiser() {
  if (peek().text != "{") return assignment();

  const Deeper deeper(*this);
  ExpressionSyntax list{SyntaxKind::list, peek(), peek().at};
  next();
  while (!accept("}")) {
    add_operand(list, initialiser());
    if (peek().text != "}") expect(",");
  }
  return list;
}

ExpressionSyntax Parser::expression() {
  ExpressionSyntax made = assignment();
  if (peek().text == ",") enclose(made, SyntaxKind::sequence, peek());
  while (accept(",")) add_operand(made, assignment());
  return made;
}

ExpressionSyntax Parser::assignment() {
  ExpressionSyntax made = conditional();
  if (!is_one_of(peek().text, {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})) return made;

  const Deeper deeper(*this);
  enclose(made, SyntaxKind::assign, next());
  add_operand(made, assignment());
  return made;
}

ExpressionSyntax Parser::conditional() {
  ExpressionSyntax made = binary(1);
  if (peek().text != "?") return made;

  const Deeper deeper(*this);
  enclose(made, SyntaxKind::select, next());
  add_operand(made, expression());
  expect(":");
  add_operand(made, conditional());
  return made;
}

ExpressionSyntax Parser::binary(int least_precedence) {
  ExpressionSyntax made = unary();
  if (kit::binary_precedence(peek().text) >= least_precedence) enclose(made, SyntaxKind::chain, peek());
  while (kit::binary_precedence(peek().text) >= least_precedence) {
    const Token& symbol = made.operators.emplace_back(next());
    add_operand(made, binary(kit::binary_precedence(symbol.text) + 1));
  }
  return made;
}

ExpressionSyntax Parser::unary() {
  const Deeper deeper(*this);
  const Token& symbol = peek();
  if (is_one_of(symbol.text, {"*", "&"})) fail(symbol.at, "there are no pointers; use an `inout` parameter");
  if (!is_one_of(symbol.text, {"-", "+", "!", "~", "++", "--"})) return postfix();

  ExpressionSyntax made{SyntaxKind::prefix, next(), symbol.at};
  add_operand(made, unary());
  return made;
}

ExpressionSyntax Parser::postfix() {
  ExpressionSyntax made = primary();
  for (std::size_t count = 0; count < max_nesting; ++count) {
    if (peek().text == "[") {
      enclose(made, SyntaxKind::subscript, next());
      add_operand(made, assignment());
      expect("]");
    } else if (accept(".")) {
      enclose(made, SyntaxKind::member, expect_word("a member's name"));
    } else if (is_one_of(peek().text, {"++", "--"})) {
      enclose(made, SyntaxKind::postfix, next());
    } else {
      return made;
    }
  }
  fail(peek().at, "the code nests more than {} deep", max_nesting);
}

ExpressionSyntax Parser::primary() {
  const Token& token = peek();
  if (token.text == "(") {
    if (core_type(peek(1).text) && peek(2).text == ")")
      fail(token.at, "there are no C casts; write {}(...)", peek(1).text);
    return in_brackets();
  }
  if (token.kind == TokenKind::number) return {SyntaxKind::number, next(), token.at};
  if (token.kind == TokenKind::string) return {SyntaxKind::string, next(), token.at};

  ExpressionSyntax made{SyntaxKind::name, expect_word("a value"), token.at};
  if (!accept("(")) return made;
  made.kind = SyntaxKind::call;
  while (!accept(")")) {
    if (!made.operands.empty() && !accept(",")) unexpected("',' or ')'");
    add_operand(made, assignment());
  }
  return made;
}

}  // namespace gimbal::kernelc

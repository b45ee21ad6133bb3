#include "check/types.hpp"
#include "parser.hpp"

namespace gimbal::kernelc {

using StatementKind = kit::Statement::Kind;

// No expression starts with two words, so this needs no list of the structs.
bool Parser::starts_declaration() const {
  if (is_one_of(peek().text, {"const", "shared", "per_lane"})) return true;
  return peek().kind == TokenKind::word &&
         (peek(1).kind == TokenKind::word || (core_type(peek().text) && peek(1).text != "("));
}

StatementSyntax Parser::statement() {
  const Deeper deeper(*this);
  const Token& first = peek();
  if (first.text == "{") return block();
  if (first.text == "if") return if_statement();
  if (first.text == "switch") return switch_statement();
  if (is_one_of(first.text, {"for", "while", "do"})) return loop();
  if (is_one_of(first.text, {"return", "break", "continue"})) return jump();
  if (!is_one_of(first.text, {"unroll", "lanes"})) return simple_statement();

  next();
  if (first.text == "unroll" && peek().text != "for") unexpected("`for` after `unroll`");
  StatementSyntax made = first.text == "unroll" ? loop() : block();
  made.unroll = first.text == "unroll";
  if (first.text == "lanes") made.kind = StatementKind::lanes;
  made.token = first;
  return made;
}

/// A declaration, an expression or nothing, and its semicolon.
StatementSyntax Parser::simple_statement() {
  StatementSyntax made{.token = peek()};
  if (starts_declaration()) {
    made.kind = StatementKind::declare;
    made.declaration = declaration();
  } else if (!accept(";")) {
    made.kind = StatementKind::evaluate;
    made.values.push_back(expression());
    expect(";");
  }
  return made;
}

StatementSyntax Parser::block() {
  StatementSyntax made{.token = peek()};
  expect("{");
  while (peek().text != "}") {
    if (peek().kind == TokenKind::end) unexpected("'}'");
    made.body.push_back(statement());
  }
  made.end = next().at;
  return made;
}

ExpressionSyntax Parser::in_brackets() {
  expect("(");
  ExpressionSyntax inner = expression();
  expect(")");
  return inner;
}

StatementSyntax Parser::if_statement() {
  StatementSyntax made{StatementKind::if_, peek()};
  do {
    expect("if");
    made.values.push_back(in_brackets());
    made.body.push_back(statement());
  } while (peek(1).text == "if" && accept("else"));

  if (accept("else")) made.body.push_back(statement());
  return made;
}

StatementSyntax Parser::switch_statement() {
  StatementSyntax made{StatementKind::switch_, next()};
  made.values.push_back(in_brackets());
  expect("{");

  do {
    StatementSyntax label{StatementKind::label, peek()};
    if (!accept("default")) {
      expect("case");
      label.values.push_back(conditional());
    }
    expect(":");
    made.body.push_back(std::move(label));
    while (!is_one_of(peek().text, {"case", "default", "}"})) made.body.push_back(statement());
  } while (!accept("}"));
  return made;
}

StatementSyntax Parser::loop() {
  StatementSyntax made{StatementKind::for_, next()};
  if (made.token.text == "do") {
    made.kind = StatementKind::do_;
    made.body.push_back(statement());
    expect("while");
    made.values.push_back(in_brackets());
    expect(";");
    return made;
  }

  if (made.token.text == "while") {
    made.body.push_back({.token = made.token});
    made.values.push_back(in_brackets());
  } else {
    expect("(");
    made.body.push_back(simple_statement());
    const Token always{TokenKind::word, "true", peek().at};
    made.values.push_back(peek().text != ";" ? expression() : ExpressionSyntax{.token = always, .start = always.at});
    expect(";");
    if (peek().text != ")") made.values.push_back(expression());
    expect(")");
  }
  made.body.push_back(statement());
  return made;
}

StatementSyntax Parser::jump() {
  StatementSyntax made{.token = next()};
  made.kind = made.token.text == "return"  ? StatementKind::return_
              : made.token.text == "break" ? StatementKind::break_
                                           : StatementKind::continue_;
  if (made.kind == StatementKind::return_ && peek().text != ";") made.values.push_back(expression());
  expect(";");
  return made;
}

}  // namespace gimbal::kernelc

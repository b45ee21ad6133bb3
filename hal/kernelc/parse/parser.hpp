#pragma once

#include "syntax.hpp"

#include <span>

namespace gimbal::kernelc {

/// A position among the tokens of one definition.
class Cursor {
public:
  /// `tokens` is not empty.
  explicit Cursor(std::span<const Token> tokens) : tokens_(tokens), end_{TokenKind::end, "", tokens.back().at} {}

  const Token& peek(std::size_t ahead = 0) const {
    return position_ + ahead < tokens_.size() ? tokens_[position_ + ahead] : end_;
  }
  std::span<const Token> rest() const { return tokens_.subspan(position_); }
  const Token& next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  const Token& expect_word(std::string_view what);
  [[noreturn]] void unexpected(std::string_view wanted) const;

private:
  std::span<const Token> tokens_;
  Token end_;
  std::size_t position_ = 0;
};

/// Parses one definition, by recursive descent.
class Parser : private Cursor {
public:
  using Cursor::Cursor;
  DefinitionSyntax definition();

private:
  /// Counts one level of recursion for as long as it lives.
  class Deeper {
  public:
    explicit Deeper(Parser& parser);
    Deeper(const Deeper&) = delete;
    Deeper& operator=(const Deeper&) = delete;
    ~Deeper() { --nesting_; }

  private:
    std::size_t& nesting_;
  };

  // parse_definitions.cpp
  void structure(DefinitionSyntax& made);
  void function(DefinitionSyntax& made);
  void kernel(DefinitionSyntax& made);
  std::vector<DeclarationSyntax> parameters();
  DeclarationSyntax declaration();
  DeclaratorSyntax declarator();
  const Token& new_name();

  // parse_statements.cpp
  bool starts_declaration() const;
  StatementSyntax statement();
  StatementSyntax simple_statement();
  StatementSyntax block();
  StatementSyntax if_statement();
  StatementSyntax switch_statement();
  StatementSyntax loop();
  StatementSyntax jump();
  ExpressionSyntax in_brackets();

  // parse_expressions.cpp
  ExpressionSyntax initialiser();
  ExpressionSyntax expression();
  ExpressionSyntax assignment();
  ExpressionSyntax conditional();
  ExpressionSyntax binary(int least_precedence);
  ExpressionSyntax unary();
  ExpressionSyntax postfix();
  ExpressionSyntax primary();

  std::size_t nesting_ = 0;
};

}  // namespace gimbal::kernelc

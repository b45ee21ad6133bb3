#pragma once

#include "tokens.hpp"

// What the parser makes of tokens: the shape of the code, with no types and no names looked up.
namespace gimbal::kernelc {

inline constexpr std::size_t max_operators = 2000;  ///< In a row.
/// Of a tree, with the functions that it calls. Every stage, and every driver's compiler, recurses on it.
inline constexpr std::size_t max_depth = 3000;

struct ExpressionSyntax {
  enum class Kind : std::uint8_t {
    number,
    string,
    name,
    call,       ///< `token` is the name.
    subscript,  ///< What is subscripted, then the index.
    member,     ///< `token` is the name after the dot.
    prefix,
    postfix,
    chain,  ///< Binary operators, applied from the left. `operators[i]` stands before `operands[i + 1]`.
    select,
    assign,
    sequence,
    list,
  };

  Kind kind = Kind::name;
  Token token;  ///< The operator, or the word or number itself.
  Place start;
  std::vector<ExpressionSyntax> operands;
  std::vector<Token> operators;
  std::size_t depth = 1;
};

struct DeclaratorSyntax {
  Token name;
  std::vector<ExpressionSyntax> extents;
  std::optional<ExpressionSyntax> value;
};

/// Of variables, of a struct's members or of one parameter.
struct DeclarationSyntax {
  Token qualifier;  ///< const, inout, shared or per_lane, or no text.
  kit::Access access = kit::Access::plain;
  Token type;
  std::vector<DeclaratorSyntax> declarators;
};

/// It has the shape of a kit::Statement. A `while` is a `for_`, and an empty statement an empty block.
struct StatementSyntax {
  kit::Statement::Kind kind = kit::Statement::Kind::block;
  Token token;  ///< The first.
  Place end;    ///< Of a block: its closing brace.
  std::vector<ExpressionSyntax> values;
  std::vector<StatementSyntax> body;
  std::optional<DeclarationSyntax> declaration;
  bool unroll = false;
};

struct DefinitionSyntax {
  enum class Kind : std::uint8_t { structure, constants, function, kernel };

  Kind kind = Kind::function;
  Place start;
  Token name;
  Token result;
  std::vector<DeclarationSyntax> declarations;  ///< The members, the constants or the parameters.
  StatementSyntax body;
  std::optional<ExpressionSyntax> lanes;
  bool fast_math = false;
  std::string note;  ///< For any message about it: which variant it is.
};

struct FileSyntax {
  std::map<std::string_view, std::string> namespaces;  ///< By file.
  std::vector<DefinitionSyntax> definitions;           ///< Only the main file's kernels are among them.
};

/// Fills in templates, and parses each definition.
FileSyntax parse_file(const Source& source);

}  // namespace gimbal::kernelc

#pragma once

#include <utility>
#include "compiler.hpp"
#include "constants.hpp"
#include "parse/syntax.hpp"

namespace gimbal::kernelc {

inline constexpr std::uint32_t max_lanes = 1024;
inline constexpr std::uint64_t max_variable_bytes = 256U << 10;

/// Adds the file's definitions to the program, each checked and taken through the passes.
void check_file(const FileSyntax& file, Program& program);

/// What a name at file level stands for: exactly one of these.
struct Global {
  Place place;
  const Struct* structure = nullptr;
  const Function* function = nullptr;
  std::optional<Expression> constant;  ///< What takes its place: a literal, a vector of them, or a table.
};

/// The names of one file, or those of the library. A file's own come first, so new built-ins break no kernel.
struct Globals {
  std::map<std::string_view, Global> names;
  bool is_library = false;
};

/// The functions and structs that are written in the kernel language, in hal/kernelc/library. Each is checked when a
/// program first uses it.
class Library {
public:
  explicit Library(Program& program) : program_(program) {}

  const Struct* find_struct(std::string_view name);
  /// Empty if there is no such function.
  std::vector<const DefinitionSyntax*> overloads(std::string_view name);
  const Function& checked(const DefinitionSyntax& function);
  /// The function that `text` defines, for what depends on a swizzle or an operator.
  const Function& generated(const std::string& text);

  Globals globals{.is_library = true};

private:
  const FileSyntax& parse(const std::string& text);
  void load();

  Program& program_;
  std::deque<FileSyntax> files_;
  std::multimap<std::string_view, const DefinitionSyntax*> definitions_;
  std::map<const DefinitionSyntax*, const Function*> checked_;
  std::map<std::string, const Function*> generated_;
};

/// Turns the syntax of one definition into a typed tree.
class Checker {
public:
  Checker(Program& program, Globals& globals, Library& library)
      : program_(program), globals_(globals), library_(library), scopes_(1) {}

  // check_definitions.cpp
  const Struct& structure(const DefinitionSyntax& syntax, std::string cpp_namespace);
  void constants(const DeclarationSyntax& syntax);
  const Function& function(const DefinitionSyntax& syntax);
  void kernel(const DefinitionSyntax& syntax);

private:
  using Arguments = std::vector<Expression>;

  // check_definitions.cpp
  std::string emitted_name(const Token& name, std::size_t serial) const;
  void define(const Token& name, Global meaning);
  Expression constant_value(const Token& name, Expression value);
  const Variable& function_parameter(const DeclarationSyntax& syntax);
  const Variable& kernel_parameter(const DeclarationSyntax& syntax);

  // check_declarations.cpp
  void check_name(const Token& name) const;
  const Variable* find_variable(std::string_view name) const;
  const Global* find_global(std::string_view name) const;
  Variable& declare(const Token& name, Type type, Storage storage);
  std::optional<Type> find_type(std::string_view name);
  Type type_of(const Token& name, const std::vector<ExpressionSyntax>& extents = {});
  std::int64_t known_integer(const ExpressionSyntax& syntax, std::string_view what);
  Expression initialiser(const ExpressionSyntax& syntax, const Type& type);
  void declaration(const DeclarationSyntax& syntax, std::vector<Statement>& into, bool whole_statement);
  void check_group_declaration(const DeclarationSyntax& syntax);
  void require_group(const Token& word, bool between_blocks);

  // check_statements.cpp
  void statement(const StatementSyntax& syntax, std::vector<Statement>& into);
  Statement statements(const StatementSyntax& syntax);
  Statement branch(const StatementSyntax& syntax);
  Statement evaluation(const StatementSyntax& syntax);
  Statement print(const ExpressionSyntax& call);
  Statement switch_statement(const StatementSyntax& syntax);
  Statement loop(const StatementSyntax& syntax);
  Statement jump(const StatementSyntax& syntax);
  Statement lanes_block(const StatementSyntax& syntax);

  // check_expressions.cpp
  /// May give an array or a view.
  Expression expression(const ExpressionSyntax& syntax);
  /// Gives neither.
  Expression value(const ExpressionSyntax& syntax);
  Expression value(const ExpressionSyntax& syntax, const Type& type, std::string_view what);
  static void require_value(const Expression& expression);
  static void require(Expression& expression, const Type& type, std::string_view what);
  Expression name(const Token& word);
  Expression index_word(const Token& word);
  Expression prefix(const ExpressionSyntax& syntax);
  Expression chain(const ExpressionSyntax& syntax);
  Expression operate(const Token& symbol, std::string_view operation, Expression left, Expression right);
  Expression select(const ExpressionSyntax& syntax);

  // check_places.cpp
  Expression subscript(const ExpressionSyntax& syntax, Expression array);
  Expression member(const ExpressionSyntax& syntax, Expression whole);
  Expression axes(const Token& word, Expression index);
  Expression assignment(const ExpressionSyntax& syntax);
  Expression assign_to_part(const ExpressionSyntax& syntax, Expression vector);
  void note_change(const Expression& place);

  // check_calls.cpp
  Expression call(const ExpressionSyntax& syntax);
  Arguments values(const ExpressionSyntax& call);
  Expression call_function(const Function& function, const Token& name, Arguments arguments);
  void pass(const Variable& parameter, const Function& function, const Token& name, Expression& argument);
  Expression call_library(const Token& name, std::string_view function, Arguments arguments);
  Expression call_generated(const std::string& text, const Token& at, Arguments arguments);
  Expression on_each_component(const Token& name, const Type& vector, Arguments arguments);

  // check_built_ins.cpp
  std::optional<Expression> core_call(const ExpressionSyntax& syntax);
  Expression cast(const Token& name, const Type& type, Arguments arguments);
  Expression construct(const Token& name, const Type& type, Arguments arguments);
  Expression convert_vector(const Token& name, const Type& type, Arguments arguments);
  Expression built_in(const Token& name, Arguments arguments);
  Expression atomic(const Token& name, Arguments arguments);
  Expression collective(const ExpressionSyntax& syntax);

  Program& program_;
  Globals& globals_;
  Library& library_;
  Kernel* kernel_ = nullptr;
  Function* function_ = nullptr;
  std::deque<std::map<std::string_view, const Variable*>> scopes_;

  const Variable* being_initialised_ = nullptr;
  const ExpressionSyntax* whole_value_ = nullptr;  ///< The one expression that may be a collective now.
  std::size_t loops_ = 0;                          ///< Enclosing ones that `break` and `continue` may reach.
  std::size_t switches_ = 0;
  std::size_t effects_ = 0;  ///< Counts assignments, and calls that may hold one.
  bool in_block_ = false;
};

/// Whether the name is one that no file may define: that of a function in the core of the language.
bool is_core_function(std::string_view name);
/// Refuses a call with another number of arguments.
void require_count(const Token& name, std::size_t wanted, std::size_t given);
/// Whether every path through it ends in `return`.
bool always_returns(const Statement& statement);

/// An expression of this kind with these operands.
template <class... Operands>
Expression make(Expression::Kind kind, Type type, Place place, std::string_view text, Operands... operands) {
  Expression made{kind, std::move(type), place, std::string(text)};
  made.operands.reserve(sizeof...(operands));
  (made.operands.push_back(std::move(operands)), ...);
  return made;
}

inline Expression use_of(const Variable& variable, Place place) {
  return {.kind = Expression::Kind::variable, .type = variable.type, .place = place, .variable = &variable};
}

/// Whether it is a whole view, and not one of its elements.
inline bool is_view(const Expression& expression) {
  return expression.variable && expression.variable->storage == Storage::view;
}

}  // namespace gimbal::kernelc

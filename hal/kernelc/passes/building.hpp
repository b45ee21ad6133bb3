#pragma once

#include "check/checker.hpp"

// Small pieces of tree, for the code that inlines.
namespace gimbal::kernelc {

using Statements = std::vector<Statement>;

inline Expression truth(bool value, Place place) { return literal_of({Scalar::boolean}, {value}, place); }

inline Expression negation(Expression test) {
  const Place place = test.place;
  return make(Expression::Kind::prefix, {Scalar::boolean}, place, "!", std::move(test));
}

inline Statement statement_of(Statement::Kind kind, Expression value, const Variable* variable = nullptr) {
  Statement made{.kind = kind, .place = value.place, .variable = variable};
  made.values.push_back(std::move(value));
  return made;
}

inline Expression assignment_of(const Variable& variable, Expression value) {
  const Place place = value.place;
  return make(Expression::Kind::assign, variable.type, place, "=", use_of(variable, place), std::move(value));
}

/// Assigns the value or, if there is no variable for it, only evaluates it.
inline Statement keeping(const Variable* variable, Expression value) {
  return statement_of(Statement::Kind::evaluate,
                      variable ? assignment_of(*variable, std::move(value)) : std::move(value));
}

inline Statement block_of(Statements body, Place place) { return {.place = place, .body = std::move(body)}; }

inline Statement if_of(Expression test, Statements then) {
  Statement made = statement_of(Statement::Kind::if_, std::move(test));
  made.body.push_back(block_of(std::move(then), made.place));
  return made;
}

inline Statement break_if(Expression test) {
  const Place place = test.place;
  return if_of(std::move(test), {{Statement::Kind::break_, place}});
}

/// A local with a name that no other has.
inline Variable& fresh_variable(Program& program, std::string_view name, const Type& type) {
  return program.variables.emplace_back(Variable{fmt::format("{}_{}", program.variables.size(), name), type});
}

/// Declares a new local that holds the value, and returns its use.
inline Expression stored(Program& program, std::string_view name, Expression value, Statements& into) {
  const Variable& variable = fresh_variable(program, name, value.type);
  into.push_back(statement_of(Statement::Kind::declare, std::move(value), &variable));
  return use_of(variable, into.back().place);
}

/// Adds the statements of an inlined function to `into`, and returns its result. The arguments hold no such calls.
Expression expand_call(Expression call, Statements& into, Program& program);

}  // namespace gimbal::kernelc

#pragma once

#include "parse/tokens.hpp"
#include "types.hpp"

// Values that are known at build time.
namespace gimbal::kernelc {

Expression literal_of(const Type& type, Number number, Place place);
/// The literal that a number in the source stands for.
Expression read_literal(const Token& token);

/// The value of a scalar that is built from literals, operators, casts and `const` variables. An operation with no
/// defined result, such as a division by zero, has none.
std::optional<Number> evaluate(const Expression& expression);
/// The literal that an operation on literals comes to, or else the expression itself.
Expression folded(Expression expression);

/// Turns an int literal, or a choice between such, into that scalar if it keeps its value there. Returns whether it
/// did.
bool convert_literal(Expression& expression, Scalar to);

}  // namespace gimbal::kernelc

// Parts of values, and assignments. A swizzle or a computed component is no place in the typed tree, so reading or
// writing one becomes a call to a small function that is written here, in the kernel language.
#include "checker.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

constexpr std::string_view components = "xyzw";

bool is_swizzle(std::string_view letters, const Type& vector) {
  return letters.size() <= 4 && letters.find_first_not_of(components.substr(0, vector.width)) == std::string_view::npos;
}

Type part_of(const Type& vector, std::size_t width) { return {vector.scalar, static_cast<std::uint32_t>(width)}; }

/// `v[i]`, by comparisons, which leave the vector in registers.
std::string chosen_component(const Type& vector) {
  std::string text;
  for (std::uint32_t i = 0; i + 1 < vector.width; ++i) text += fmt::format("i == {} ? v.{} : ", i, components[i]);
  return text + fmt::format("v.{}", components[vector.width - 1]);
}

/// `v[i] = part`, likewise.
std::string chosen_component_set(const Type& vector) {
  std::string text;
  for (std::uint32_t i = 0; i + 1 < vector.width; ++i)
    text += fmt::format("if (i == {}) v.{} = part; else ", i, components[i]);
  return text + fmt::format("v.{} = part;", components[vector.width - 1]);
}

std::string swizzle_set(const Token& letters) {
  std::string text;
  for (std::size_t i = 0; i < letters.text.size(); ++i) {
    if (letters.text.find(letters.text[i]) != i)
      fail(letters.at, "'{}' names a component twice, so it cannot be assigned", letters.text);
    text += fmt::format("v.{} = part.{}; ", letters.text[i], components[i]);
  }
  return text;
}

}  // namespace

Expression Checker::subscript(const ExpressionSyntax& syntax, Expression array) {
  const Place start = syntax.start;
  Expression index = value(syntax.operands[1]);
  if (!is_index(index.type)) fail(index.place, "an index is an int or a uint, not {}", describe(index.type));

  if (!is_view(array) && array.type.is_vector()) {
    const Type vector = array.type;
    if (index.kind != Expression::Kind::literal) {
      const std::string code = fmt::format("{} component({} v, {} i) {{ return {}; }}", part_of(vector, 1).name(),
                                           vector.name(), index.type.name(), chosen_component(vector));
      return call_generated(code, syntax.token, {std::move(array), std::move(index)});
    }
    const auto at = static_cast<std::uint64_t>(index.number.integer);
    if (at >= vector.width) fail(index.place, "{} has no component {}", vector.name(), index.number.integer);
    return make(Expression::Kind::member, part_of(vector, 1), start, components.substr(at, 1), std::move(array));
  }

  if (!is_view(array) && is_matrix(array.type)) {
    const kit::Member& columns = array.type.structure->members[0];
    array = make(Expression::Kind::member, columns.type, start, columns.name, std::move(array));
  }
  if (!is_view(array) && !array.type.is_array())
    fail(syntax.token.at, "{} cannot be subscripted", describe(array.type));

  Type element = array.type;
  if (element.is_array()) element.extents.erase(element.extents.begin());
  return make(Expression::Kind::subscript, element, start, "", std::move(array), std::move(index));
}

/// `item` or one of its kin as a uint3. The size of the dispatch becomes the kernel's last parameter.
Expression Checker::axes(const Token& word, Expression index) {
  if (!kernel_) fail(word.at, "the axes of '{}' exist only in a kernel; pass them to the function", index.text);
  if (!std::exchange(kernel_->has_axes, true))
    kernel_->parameters.push_back(&program_.variables.emplace_back(
        Variable{"0size", {Scalar::uint32, 4}, Storage::argument, Access::plain, true}));

  Expression size = use_of(*kernel_->parameters.back(), word.at);
  if (index.text.ends_with("_count"))
    return make(Expression::Kind::built_in, {Scalar::uint32, 3}, word.at, "xyz", std::move(size));
  return call_library(word, "_axes", {std::move(index), std::move(size)});
}

Expression Checker::member(const ExpressionSyntax& syntax, Expression whole) {
  const Token& name = syntax.token;
  if (is_view(whole)) require_value(whole);
  if (whole.kind == Expression::Kind::index && whole.text != "lane") whole = axes(name, std::move(whole));
  const Type type = whole.type;

  if (type.structure && !type.is_array()) {
    const auto found = std::ranges::find(type.structure->members, name.text, &kit::Member::name);
    if (found != type.structure->members.end())
      return make(Expression::Kind::member, found->type, syntax.start, name.text, std::move(whole));
  }
  if (!type.is_vector() || !is_swizzle(name.text, type))
    fail(name.at, "{} has no member '{}'", describe(type), name.text);

  const Type part = part_of(type, name.text.size());
  if (part.width == 1) return make(Expression::Kind::member, part, syntax.start, name.text, std::move(whole));
  if (name.text == "xyz" && type.width == 4)
    return make(Expression::Kind::built_in, part, syntax.start, "xyz", std::move(whole));

  std::string picked;
  for (const char letter : name.text) picked += fmt::format("{}v.{}", picked.empty() ? "" : ", ", letter);
  return call_generated(fmt::format("{0} swizzle({1} v) {{ return {0}({2}); }}", part.name(), type.name(), picked),
                        name, {std::move(whole)});
}

void Checker::note_change(const Expression& place) {
  const Variable* variable = kit::root_of(place);
  if (!variable) fail(place.place, "this is not a variable, so it cannot be changed");
  if (variable->access == Access::read)
    fail(place.place, "'{}' is an In view, which is never written; make it InOut", variable->name);
  if (variable->read_only) fail(place.place, "'{}' is read-only; copy it to a local variable", variable->name);

  if (function_) function_->changed.insert(variable);
  ++effects_;
}

/// An assignment, an increment or a decrement.
Expression Checker::assignment(const ExpressionSyntax& syntax) {
  using Syntax = ExpressionSyntax::Kind;
  const Token& symbol = syntax.token;
  const ExpressionSyntax& left = syntax.operands[0];

  Expression target;
  if (left.kind == Syntax::member || left.kind == Syntax::subscript) {
    Expression whole = expression(left.operands[0]);
    const bool is_place =
        left.kind == Syntax::member ? left.token.text.size() == 1 : left.operands[1].kind == Syntax::number;
    if (!is_view(whole) && whole.type.is_vector() && !is_place) return assign_to_part(syntax, std::move(whole));
    target = left.kind == Syntax::member ? member(left, std::move(whole)) : subscript(left, std::move(whole));
  } else {
    target = expression(left);
  }

  require_value(target);
  note_change(target);
  const Type type = target.type;

  if (syntax.kind != Syntax::assign) {
    if (!is_integer(type)) fail(symbol.at, "'{}' takes an integer, not {}", symbol.text, describe(type));
    const auto kind = syntax.kind == Syntax::prefix ? Expression::Kind::prefix : Expression::Kind::postfix;
    return make(kind, type, syntax.start, symbol.text, std::move(target));
  }

  Expression operand = value(syntax.operands[1]);
  if (symbol.text == "=") {
    require(operand, type, "the assigned value");
    return make(Expression::Kind::assign, type, syntax.start, "=", std::move(target), std::move(operand));
  }

  const std::string_view operation = symbol.text.substr(0, symbol.text.size() - 1);
  Expression result = operate(symbol, operation, std::move(target), std::move(operand));
  require(result, type, "the assigned value");
  if (result.kind == Expression::Kind::call) {
    const std::string text =
        fmt::format("{0} update(inout {0} m, {1} by) {{ {0} result = m {2} by; m = result; return result; }}",
                    describe(type), describe(result.operands[1].type), operation);
    return call_generated(text, symbol, std::move(result.operands));
  }

  result.kind = Expression::Kind::assign;
  result.text = symbol.text;
  return result;
}

/// The same, to a swizzle or a computed component of `vector`.
Expression Checker::assign_to_part(const ExpressionSyntax& syntax, Expression vector) {
  const Token& symbol = syntax.token;
  const ExpressionSyntax& left = syntax.operands[0];
  const Type type = vector.type;
  const bool swizzles = left.kind == ExpressionSyntax::Kind::member;
  if (swizzles && !is_swizzle(left.token.text, type))
    fail(left.token.at, "{} has no member '{}'", type.name(), left.token.text);
  const Type part = part_of(type, swizzles ? left.token.text.size() : 1);

  Expression index = swizzles ? literal_of({Scalar::int32}, {}, symbol.at) : value(left.operands[1]);
  if (!is_index(index.type)) fail(index.place, "an index is an int or a uint, not {}", describe(index.type));

  const bool steps = syntax.kind != ExpressionSyntax::Kind::assign;
  if (steps && !is_integer(part)) fail(symbol.at, "'{}' takes an integer, not {}", symbol.text, part.name());
  Expression operand = steps ? literal_of(part, {1}, symbol.at) : value(syntax.operands[1]);

  // The operator is tried here, so that a mistake is reported at this line.
  const std::string_view operation = symbol.text.substr(0, symbol.text.size() - 1);
  if (!operation.empty()) {
    Expression trial =
        operate(symbol, operation, make(Expression::Kind::index, part, left.start, ""), std::move(operand));
    require(trial, part, "the assigned value");
    operand = std::move(trial.operands[1]);
  } else {
    require(operand, part, "the assigned value");
  }

  const std::string old = swizzles ? fmt::format("v.{}", left.token.text) : "v[i]";
  const std::string start = operation.empty()
                                ? fmt::format("{} part = by;", part.name())
                                : fmt::format("{0} old = {1}; {0} part = old {2} by;", part.name(), old, operation);
  const std::string text =
      fmt::format("{} set(inout {} v, {} i, {} by) {{ {} {} return {}; }}", part.name(), type.name(), index.type.name(),
                  operand.type.name(), start, swizzles ? swizzle_set(left.token) : chosen_component_set(type),
                  syntax.kind == ExpressionSyntax::Kind::postfix ? "old" : "part");
  return call_generated(text, symbol, {std::move(vector), std::move(index), std::move(operand)});
}

}  // namespace gimbal::kernelc

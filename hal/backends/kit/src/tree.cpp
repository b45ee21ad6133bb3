#include "descriptor.hpp"

#include <algorithm>

namespace gimbal::kit {
namespace {

/// In the order of Scalar.
constexpr std::array<std::string_view, 8> scalar_names{"void",  "bool", "int",   "uint",
                                                       "float", "long", "ulong", "double"};

void visit_expression(const Expression& expression, const std::function<void(const Expression&)>& visit) {
  visit(expression);
  for (const Expression& operand : expression.operands) visit_expression(operand, visit);
}

}  // namespace

std::uint32_t Type::alignment() const {
  if (structure) return structure->alignment;
  const bool wide = scalar == Scalar::int64 || scalar == Scalar::uint64 || scalar == Scalar::float64;
  return (wide ? 8 : 4) * width;
}

std::uint64_t Type::size() const {
  std::uint64_t bytes = structure ? structure->size : alignment();
  for (const std::uint32_t extent : extents) bytes *= extent;
  return bytes;
}

std::string Type::name() const {
  if (structure) return structure->name;
  return std::string(scalar_names.at(static_cast<std::size_t>(scalar))) + (width > 1 ? std::to_string(width) : "");
}

std::string Type::extents_text() const {
  std::string text;
  for (const std::uint32_t extent : extents) text.append("[").append(std::to_string(extent)).append("]");
  return text;
}

void for_each_statement(const Statement& root, const std::function<void(const Statement&)>& visit) {
  visit(root);
  for (const Statement& inner : root.body) for_each_statement(inner, visit);
}

void for_each_expression(const Statement& root, const std::function<void(const Expression&)>& visit) {
  for_each_statement(root, [&](const Statement& statement) {
    for (const Expression& value : statement.values) visit_expression(value, visit);
  });
}

const Variable* root_of(const Expression& place) {
  const Expression* part = &place;
  while (part->kind == Expression::Kind::subscript || part->kind == Expression::Kind::member) part = &part->operands[0];
  return part->variable;
}

void NeedsFinder::add(const Type& type) {
  needs.doubles |= type.scalar == Scalar::float64;
  needs.int64 |= type.scalar == Scalar::int64 || type.scalar == Scalar::uint64;
  if (!type.structure || !seen_.insert(type.structure).second) return;

  for (const Member& member : type.structure->members) add(member.type);
  needs.structs.push_back(type.structure);
}

void NeedsFinder::add(const Expression& expression) {
  add(expression.type);
  if (expression.kind == Expression::Kind::collective)
    needs.collectives.emplace(expression.text, expression.type.scalar);

  const Variable* variable = expression.variable;
  if (variable && variable->storage == Storage::table && seen_.insert(variable).second)
    needs.tables.push_back(variable);

  if (const Function* function = expression.function; function && seen_.insert(function).second) {
    for (const Variable* parameter : function->parameters) add(parameter->type);
    add(function->body);
    needs.functions.push_back(function);
  }
}

void NeedsFinder::add(const Statement& root) {
  for_each_statement(root, [&](const Statement& statement) {
    if (statement.variable) add(statement.variable->type);
    needs.barrier = std::max({needs.barrier, statement.before, statement.after});
  });
  for_each_expression(root, [&](const Expression& expression) { add(expression); });
}

void NeedsFinder::add(const Kernel& kernel) {
  for (const Variable* parameter : kernel.parameters) add(parameter->type);
  add(kernel.body);
}

Needs needs_of(const Kernel& kernel) {
  NeedsFinder finder;
  finder.add(kernel);
  return std::move(finder.needs);
}

}  // namespace gimbal::kit

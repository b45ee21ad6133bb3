#include "passes.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

using UseVisitor = std::function<void(const Expression&, Use)>;

void visit_place(const Expression& place, Use use, const UseVisitor& visit) {
  for (const Expression* part = &place; !part->operands.empty(); part = &part->operands[0])
    if (part->kind == Expression::Kind::subscript) for_each_use(part->operands[1], visit);
  visit(place, use);
}

/// How an expression uses one of its operands, if that is a place.
Use use_of_operand(const Expression& expression, std::size_t operand) {
  using Kind = Expression::Kind;
  if (expression.kind == Kind::call)
    return expression.function->parameters[operand]->storage == Storage::reference ? Use::update : Use::read;
  if (operand > 0) return Use::read;

  if (expression.kind == Kind::assign) return expression.text == "=" ? Use::write : Use::update;
  if (expression.kind == Kind::atomic) return Use::atomic;
  if (expression.kind == Kind::collective) return Use::collective;
  return expression.text == "++" || expression.text == "--" ? Use::update : Use::read;
}

void find_per_item(const Expression& expression, std::set<const Variable*>& found) {
  using Kind = Expression::Kind;
  const std::vector<Expression>& operands = expression.operands;
  if (expression.kind == Kind::subscript && operands[1].kind == Kind::index && operands[1].text == "item") {
    const Variable* array = operands[0].variable;
    if (array && array->storage == Storage::view) found.insert(array);
  }

  for (const Expression& operand : std::span(operands).first(may_skip_operands(expression) ? 1 : operands.size()))
    find_per_item(operand, found);
}

/// Returns whether every item goes on to the next statement.
bool find_per_item(const Statement& statement, std::set<const Variable*>& found) {
  using Kind = Statement::Kind;
  if (statement.kind == Kind::block)
    return std::ranges::all_of(statement.body, [&](const Statement& inner) { return find_per_item(inner, found); });

  const bool is_loop = statement.kind == Kind::for_ || statement.kind == Kind::do_;
  if (!is_loop && statement.kind != Kind::print && !statement.values.empty()) find_per_item(statement.values[0], found);

  bool returns = false;
  kit::for_each_statement(statement, [&](const Statement& inner) { returns |= inner.kind == Kind::return_; });
  return !returns;
}

}  // namespace

void for_each_use(const Expression& expression, const UseVisitor& visit) {
  if (kit::root_of(expression)) return visit_place(expression, Use::read, visit);

  const std::vector<Expression>& operands = expression.operands;
  for (std::size_t i = 0; i < operands.size(); ++i)
    if (use_of_operand(expression, i) == Use::read) for_each_use(operands[i], visit);
  for (std::size_t i = 0; i < operands.size(); ++i)
    if (const Use use = use_of_operand(expression, i); use != Use::read) visit_place(operands[i], use, visit);
}

std::set<const Variable*> find_per_item_views(const Statement& body) {
  std::set<const Variable*> found;
  find_per_item(body, found);
  return found;
}

// A function that is inlined is checked again in each caller, where more is known.
void run_passes(Function& function, Program& program) {
  function.depth = inline_calls(function.body, program);
  if (function.built_in) return;

  check_memory_rules(function.body, function.has_blocks ? 1 : 0);
  warn_of_unset_variables(function.body, program);
}

void run_passes(Kernel& kernel, Program& program) {
  inline_calls(kernel.body, program);
  check_memory_rules(kernel.body, kernel.lanes);
  place_barriers(kernel.body);
  kernel.per_item = find_per_item_views(kernel.body);
  warn_of_unset_variables(kernel.body, program);
}

std::string_view written_name(const Variable& variable) {
  const std::string_view name = variable.name;
  return name.substr(std::min(name.find_first_not_of("0123456789_"), name.size()));
}

}  // namespace gimbal::kernelc

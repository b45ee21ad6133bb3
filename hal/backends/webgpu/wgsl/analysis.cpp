#include "analysis.hpp"

#include <algorithm>

namespace gimbal::wgsl {
namespace {

using Kind = Expression::Kind;

/// Calls `visit` on each place that the expression itself changes, and not its operands.
template <class Visit> void for_each_target(const Expression& expression, Visit visit) {
  const bool steps = expression.text == "++" || expression.text == "--";
  if (steps || expression.kind == Kind::assign || expression.kind == Kind::atomic ||
      expression.kind == Kind::collective)
    visit(expression.operands[0]);
  if (expression.kind != Kind::call) return;
  for (std::size_t i = 0; i < expression.operands.size(); ++i)
    if (expression.function->parameters[i]->storage == kit::Storage::reference) visit(expression.operands[i]);
}

void add_targets(const Expression& expression, Variables& targets) {
  for_each_target(expression, [&](const Expression& place) { targets.insert(kit::root_of(place)); });
  for (const Expression& operand : expression.operands) add_targets(operand, targets);
}

void spread(const Statement& statement, Variables& reached) {
  if (statement.kind == Statement::Kind::lanes) return;
  for (const Expression& value : statement.values) {
    if (!depends_on(value, reached)) continue;
    add_targets(value, reached);
    if (statement.variable) reached.insert(statement.variable);
  }
  for (const Statement& inner : statement.body) spread(inner, reached);
}

bool jumps_out(const Statement& statement) {
  using Is = Statement::Kind;
  if (statement.kind == Is::break_ || statement.kind == Is::continue_) return true;
  return statement.kind != Is::for_ && statement.kind != Is::do_ && std::ranges::any_of(statement.body, jumps_out);
}

std::optional<bool> compare(std::string_view symbol, std::int64_t a, std::int64_t b) {
  if (symbol == "<") return a < b;
  if (symbol == "<=") return a <= b;
  if (symbol == ">") return a > b;
  if (symbol == ">=") return a >= b;
  return symbol == "!=" ? std::optional(a != b) : std::nullopt;
}

std::optional<std::int64_t> stepped(const Expression& step, std::int64_t value) {
  if (step.text == "++") return value + 1;
  if (step.text == "--") return value - 1;
  if (step.kind != Kind::assign || step.operands[1].kind != Kind::literal) return std::nullopt;

  const std::int64_t by = step.operands[1].number.integer;
  if (step.text == "+=") return value + by;
  if (step.text == "-=") return value - by;
  if (step.text == "*=") return value * by;
  if (step.text == "/=" && by > 0) return value / by;
  if (by < 0 || by > 31) return std::nullopt;
  if (step.text == "<<=") return value << by;
  return step.text == ">>=" ? std::optional(value >> by) : std::nullopt;
}

}  // namespace

bool has_effects(const Expression& expression) {
  bool changes = false;
  for_each_target(expression, [&](const Expression&) { changes = true; });
  return changes || std::ranges::any_of(expression.operands, has_effects);
}

bool is_constant(const Expression& expression) {
  if (expression.kind == Kind::variable) return expression.variable->storage == kit::Storage::table;
  // From the right, since a long sum is deep on its left.
  return expression.kind != Kind::index && expression.kind != Kind::call &&
         std::all_of(expression.operands.rbegin(), expression.operands.rend(), is_constant);
}

bool depends_on(const Expression& expression, const Variables& variables) {
  return expression.kind == Kind::collective || variables.contains(expression.variable) ||
         std::ranges::any_of(expression.operands, [&](const Expression& each) { return depends_on(each, variables); });
}

Variables reached_from(Variables sources, const Statement& body) {
  for (std::size_t known = 0; known != sources.size() + 1;) {
    known = sources.size() + 1;
    spread(body, sources);
  }
  return sources;
}

std::optional<std::vector<std::int64_t>> known_turns(const Statement& loop) {
  constexpr std::size_t most_turns = 64;
  const std::vector<Statement>& start = loop.body[0].body;
  if (start.empty() || !start[0].variable || start[0].values.empty() || loop.values.size() < 2) return std::nullopt;

  const Variable* counter = start[0].variable;
  const Expression &first = start[0].values[0], &test = loop.values[0], &step = loop.values[1];
  if (counter->type.is_real() || first.kind != Kind::literal || test.kind != Kind::binary ||
      test.operands[0].variable != counter || test.operands[1].kind != Kind::literal || step.operands.empty() ||
      step.operands[0].variable != counter || jumps_out(loop.body[1]))
    return std::nullopt;

  Variables changed;
  kit::for_each_statement(loop.body[1], [&](const Statement& statement) {
    for (const Expression& value : statement.values) add_targets(value, changed);
  });
  if (changed.contains(counter)) return std::nullopt;

  // A counter that would wrap round stays in a loop.
  const std::int64_t lowest = counter->type.is(kit::Scalar::int32) ? INT32_MIN : 0;
  std::vector<std::int64_t> turns;
  for (std::optional value = first.number.integer; value && *value >= lowest && *value <= INT32_MAX;
       value = stepped(step, *value)) {
    const std::optional<bool> goes_on = compare(test.text, *value, test.operands[1].number.integer);
    if (!goes_on || turns.size() > most_turns) break;
    if (!*goes_on) return turns;
    turns.push_back(*value);
  }
  return std::nullopt;
}

}  // namespace gimbal::wgsl

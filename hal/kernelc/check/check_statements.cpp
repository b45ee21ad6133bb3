#include "checker.hpp"

#include <algorithm>
#include <utility>

namespace gimbal::kernelc {

bool always_returns(const Statement& statement) {
  using Kind = Statement::Kind;
  const auto& body = statement.body;
  const auto is_default = [](const Statement& each) { return each.kind == Kind::label && each.values.empty(); };
  const auto is_true = [](const Expression& test) {
    return test.kind == Expression::Kind::literal && test.number.integer != 0;
  };

  // clang-format off
  switch (statement.kind) {
    case Kind::return_: return true;
    case Kind::block: return std::ranges::any_of(body, always_returns);
    case Kind::if_: return body.size() > statement.values.size() && std::ranges::all_of(body, always_returns);
    case Kind::switch_: return std::ranges::any_of(body, is_default) && always_returns(body.back());
    case Kind::for_: case Kind::do_: return is_true(statement.values[0]);
    default: return false;
  }
  // clang-format on
}

/// The statements of a block, in the scope that is open.
Statement Checker::statements(const StatementSyntax& syntax) {
  Statement block{.place = syntax.token.at};
  for (const StatementSyntax& inner : syntax.body) statement(inner, block.body);
  return block;
}

/// Any statement as a block, in a scope of its own.
Statement Checker::branch(const StatementSyntax& syntax) {
  scopes_.emplace_back();
  Statement block{.place = syntax.token.at};
  if (syntax.kind == Statement::Kind::block)
    block = statements(syntax);
  else
    statement(syntax, block.body);
  scopes_.pop_back();
  return block;
}

void Checker::statement(const StatementSyntax& syntax, std::vector<Statement>& into) {
  using Kind = Statement::Kind;

  // clang-format off
  switch (syntax.kind) {
    case Kind::declare: return declaration(syntax.declaration.value(), into, true);
    case Kind::block: return into.push_back(branch(syntax));
    case Kind::evaluate: return into.push_back(evaluation(syntax));
    case Kind::switch_: return into.push_back(switch_statement(syntax));
    case Kind::for_: case Kind::do_: return into.push_back(loop(syntax));
    case Kind::lanes: return into.push_back(lanes_block(syntax));
    case Kind::if_: break;
    default: return into.push_back(jump(syntax));
  }
  // clang-format on

  Statement made{Kind::if_, syntax.token.at};
  for (std::size_t i = 0; i < syntax.body.size(); ++i) {
    if (i < syntax.values.size()) made.values.push_back(value(syntax.values[i], {Scalar::boolean}, "a condition"));
    made.body.push_back(branch(syntax.body[i]));
  }
  into.push_back(std::move(made));
}

Statement Checker::evaluation(const StatementSyntax& syntax) {
  const ExpressionSyntax& whole = syntax.values[0];
  if (whole.kind == ExpressionSyntax::Kind::call && whole.token.text == "print") {
    const Global* own = find_global("print");
    if (!own || !own->function) return print(whole);
  }

  const ExpressionSyntax& first = whole.kind == ExpressionSyntax::Kind::sequence ? whole.operands[0] : whole;
  whole_value_ = first.kind == ExpressionSyntax::Kind::assign ? &first.operands[1] : &first;
  Statement made{Statement::Kind::evaluate, syntax.token.at};
  made.values.push_back(value(whole));
  return made;
}

Statement Checker::print(const ExpressionSyntax& call) {
  if (call.operands.empty() || call.operands[0].kind != ExpressionSyntax::Kind::string)
    fail(call.start, "'print' takes a string, and then a value for each {{}} in it");
  const std::string_view quoted = call.operands[0].token.text;
  Statement made{
      .kind = Statement::Kind::print, .place = call.start, .text = std::string(quoted.substr(1, quoted.size() - 2))};

  std::size_t gaps = 0;
  for (std::size_t at = made.text.find("{}"); at != std::string::npos; at = made.text.find("{}", at + 2)) ++gaps;
  if (gaps + 1 != call.operands.size())
    fail(call.start, "this string has {} of {{}}, but {} values follow", gaps, call.operands.size() - 1);

  const std::size_t effects_before = effects_;
  for (const ExpressionSyntax& operand : std::span(call.operands).subspan(1)) {
    const Type& type = made.values.emplace_back(value(operand)).type;
    if (!is_number(type) && !type.is(Scalar::boolean))
      fail(operand.start, "'print' takes scalars and vectors, not {}", describe(type));
    if (effects_ != effects_before)
      fail(operand.start, "a printed value may change nothing, since a GPU leaves the line out");
  }
  return made;
}

Statement Checker::switch_statement(const StatementSyntax& syntax) {
  Statement made{Statement::Kind::switch_, syntax.token.at};
  const Type type = made.values.emplace_back(value(syntax.values[0])).type;
  if (!is_index(type)) fail(syntax.values[0].start, "`switch` takes an int or a uint, not {}", describe(type));

  ++switches_;
  scopes_.emplace_back();
  for (const StatementSyntax& inner : syntax.body) {
    if (inner.kind != Statement::Kind::label) {
      statement(inner, made.body);
      continue;
    }
    Statement& label = made.body.emplace_back(Statement{Statement::Kind::label, inner.token.at});
    if (inner.values.empty()) continue;
    const Expression number = literal_of({Scalar::int64}, {known_integer(inner.values[0], "a case")}, inner.token.at);
    label.values.push_back(folded(make(Expression::Kind::convert, type, inner.token.at, "", number)));
  }

  scopes_.pop_back();
  --switches_;
  return made;
}

Statement Checker::loop(const StatementSyntax& syntax) {
  Statement made{.kind = syntax.kind, .place = syntax.token.at, .unroll = syntax.unroll};
  const auto check_test = [&] { made.values.push_back(value(syntax.values[0], {Scalar::boolean}, "a condition")); };
  scopes_.emplace_back();
  ++loops_;

  if (syntax.kind == Statement::Kind::for_) {
    const StatementSyntax& start = syntax.body[0];
    std::vector<Statement>& first = made.body.emplace_back(Statement{.place = made.place}).body;
    if (start.declaration && !is_one_of(start.token.text, {"shared", "per_lane"}))
      declaration(*start.declaration, first, false);
    else if (start.declaration)
      fail(start.token.at, "a loop's own variable cannot be `{}`", start.token.text);
    if (!start.values.empty()) first.push_back({Statement::Kind::evaluate, made.place, {value(start.values[0])}});
    check_test();
    if (syntax.values.size() > 1) made.values.push_back(value(syntax.values[1]));
  }
  made.body.push_back(branch(syntax.body.back()));
  if (syntax.kind == Statement::Kind::do_) check_test();

  --loops_;
  scopes_.pop_back();
  return made;
}

Statement Checker::jump(const StatementSyntax& syntax) {
  const Token& word = syntax.token;
  const bool returns = syntax.kind == Statement::Kind::return_;
  const bool has_target = !returns && (loops_ > 0 || (syntax.kind == Statement::Kind::break_ && switches_ > 0));
  if (in_block_ && !has_target)
    fail(word.at, "`{}` cannot leave a `lanes` block; put the rest under an `if`", word.text);
  if (!returns && !has_target) fail(word.at, "`{}` is outside any loop", word.text);

  Statement made{syntax.kind, word.at};
  const Type result = returns && function_ ? function_->result : Type{};
  if (syntax.values.empty() != (result.scalar == Scalar::none))
    fail(word.at, "this `return` needs {} value", syntax.values.empty() ? "a" : "no");
  if (!syntax.values.empty()) made.values.push_back(value(syntax.values[0], result, "the result"));
  return made;
}

Statement Checker::lanes_block(const StatementSyntax& syntax) {
  require_group(syntax.token, true);
  if (in_block_) fail(syntax.token.at, "`lanes` blocks do not nest");

  const std::size_t outer_loops = std::exchange(loops_, 0);
  const std::size_t outer_switches = std::exchange(switches_, 0);
  in_block_ = true;
  scopes_.emplace_back();
  Statement made = statements(syntax);
  made.kind = Statement::Kind::lanes;

  scopes_.pop_back();
  in_block_ = false;
  loops_ = outer_loops;
  switches_ = outer_switches;
  return made;
}

}  // namespace gimbal::kernelc

// Not every language lets a function take a view or hold a barrier, so such a function's statements go before the
// statement that calls it. Where the call may be skipped or repeated, the code around it is rearranged to keep that.
#include "building.hpp"
#include "passes.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

void append(Statements& into, Statements more) { std::ranges::move(more, std::back_inserter(into)); }

std::size_t depth_of(const Expression& expression) {
  std::size_t depth = expression.function ? static_cast<const Function*>(expression.function)->depth : 0;
  for (const Expression& operand : expression.operands) depth = std::max(depth, depth_of(operand));
  return depth + 1;
}

/// A statement takes more of the stack than an operator does.
std::size_t depth_of(const Statement& statement) {
  constexpr std::size_t statement_depth = 3;
  std::size_t depth = 0;
  for (const Expression& value : statement.values) depth = std::max(depth, depth_of(value));
  for (const Statement& inner : statement.body) depth = std::max(depth, depth_of(inner));
  if (depth > max_depth)
    fail(statement.place, "with the functions that it calls, this code nests more than {} deep", max_depth);
  return depth + statement_depth;
}

class Inliner {
public:
  explicit Inliner(Program& program) : program_(program) {}

  void rewrite_block(Statement& block) {
    Statements rewritten;
    for (Statement& statement : block.body) rewrite(std::move(statement), rewritten);
    block.body = std::move(rewritten);
  }

private:
  /// Replaces the inlined calls in an expression with their results, and adds their statements to `into`.
  void hoist(Expression& expression, Statements& into) {
    using Kind = Expression::Kind;
    if (may_skip_operands(expression)) return hoist_from_choice(expression, into);
    if (expression.kind == Kind::sequence) return hoist_from_sequence(expression, into);

    for (Expression& operand : expression.operands) hoist(operand, into);
    if (!expression.function) return;
    if (static_cast<const Function*>(expression.function)->inlined) return expand(expression, into);

    // NVIDIA's OpenGL refuses a struct that is passed straight from a read-only view.
    for (Expression& argument : expression.operands) {
      const Variable* root = argument.type.structure ? kit::root_of(argument) : nullptr;
      if (root && root->storage == Storage::view) argument = stored(program_, "copy", std::move(argument), into);
    }
  }

  void expand(Expression& call, Statements& into) { call = expand_call(std::move(call), into, program_); }

  void hoist_from_choice(Expression& choice, Statements& into) {
    std::vector<Expression>& operands = choice.operands;
    std::array<Statements, 2> branches;
    hoist(operands[0], into);
    for (std::size_t i = 1; i < operands.size(); ++i) hoist(operands[i], branches[i - 1]);
    if (!branches[0].empty() || !branches[1].empty()) turn_into_if(choice, branches, into);
  }

  void turn_into_if(Expression& choice, std::array<Statements, 2>& branches, Statements& into) {
    std::vector<Expression>& operands = choice.operands;
    const Place place = choice.place;
    if (choice.kind == Expression::Kind::binary) {
      Expression result = stored(program_, "test", std::move(operands[0]), into);
      branches[0].push_back(keeping(result.variable, std::move(operands[1])));
      into.push_back(if_of(choice.text == "&&" ? result : negation(result), std::move(branches[0])));
      choice = std::move(result);
      return;
    }

    const Variable* result =
        choice.type.scalar != Scalar::none ? &fresh_variable(program_, "choice", choice.type) : nullptr;
    if (result) into.push_back({.kind = Statement::Kind::declare, .place = place, .variable = result});
    branches[0].push_back(keeping(result, std::move(operands[1])));
    branches[1].push_back(keeping(result, std::move(operands[2])));
    into.push_back(if_of(std::move(operands[0]), std::move(branches[0])));
    into.back().body.push_back(block_of(std::move(branches[1]), place));
    choice = result ? use_of(*result, place) : truth(true, place);
  }

  void hoist_from_sequence(Expression& sequence, Statements& into) {
    std::vector<Statements> before(sequence.operands.size());
    for (std::size_t i = 0; i < before.size(); ++i) hoist(sequence.operands[i], before[i]);
    if (std::ranges::all_of(before, [](const Statements& each) { return each.empty(); })) return;

    for (std::size_t i = 0; i < before.size(); ++i) {
      append(into, std::move(before[i]));
      if (i + 1 < before.size()) into.push_back(keeping(nullptr, std::move(sequence.operands[i])));
    }
    Expression last = std::move(sequence.operands.back());
    sequence = std::move(last);
  }

  void rewrite(Statement statement, Statements& into) {
    using Kind = Statement::Kind;
    Statements before;
    if (statement.kind == Kind::for_ || statement.kind == Kind::do_) {
      rewrite_loop(statement, before);
    } else if (statement.kind == Kind::if_) {
      rewrite_if(statement, before);
    } else {
      for (Expression& value : statement.values) hoist(value, before);
      rewrite_block(statement);
    }

    // A declaration stays in its scope. Anything else gets one, since C++ lets no `case` jump over a new variable.
    const bool needs_scope = !before.empty() && statement.kind != Kind::declare;
    const bool is_spent = needs_scope && statement.kind == Kind::evaluate && statement.values[0].operands.empty() &&
                          !statement.values[0].function;
    const Place place = statement.place;
    if (!is_spent) before.push_back(std::move(statement));
    if (needs_scope)
      into.push_back(block_of(std::move(before), place));
    else
      append(into, std::move(before));
  }

  /// From the last test back, each `else if` that needs statements moves into an `else`, with all that follows it.
  void rewrite_if(Statement& branches, Statements& before) {
    std::vector<Statements> before_test(branches.values.size());
    for (std::size_t i = 0; i < branches.body.size(); ++i) {
      if (i < before_test.size()) hoist(branches.values[i], before_test[i]);
      rewrite_block(branches.body[i]);
    }

    std::size_t nesting = 0;
    for (std::size_t i = before_test.size(); i-- > 1;) {
      if (before_test[i].empty()) continue;
      Statement rest{Statement::Kind::if_, branches.values[i].place};
      if (++nesting > max_nesting) fail(rest.place, "the code nests more than {} deep", max_nesting);
      std::ranges::move(std::span(branches.values).subspan(i), std::back_inserter(rest.values));
      std::ranges::move(std::span(branches.body).subspan(i), std::back_inserter(rest.body));
      branches.values.resize(i);
      branches.body.resize(i);

      before_test[i].push_back(std::move(rest));
      branches.body.push_back(block_of(std::move(before_test[i]), branches.place));
    }
    before = std::move(before_test[0]);
  }

  void rewrite_loop(Statement& loop, Statements& before) {
    for (Statement& block : loop.body) rewrite_block(block);
    const bool tests_first = loop.kind == Statement::Kind::for_;
    Statements testing;
    Statements stepping;
    hoist(loop.values[0], testing);
    if (loop.values.size() > 1) hoist(loop.values[1], stepping);

    // A header holds one plain statement.
    const bool moves_header = !testing.empty() || !stepping.empty();
    if (tests_first) {
      Statements& start = loop.body[0].body;
      if (moves_header || start.size() > 1 || (!start.empty() && start[0].kind == Statement::Kind::block))
        before = std::exchange(start, {});
    }
    if (moves_header) move_header_inside(loop, std::move(testing), std::move(stepping), before);
  }

  /// `for (; true; again = true) { if (again) STEP; if (!TEST) break; BODY }`, where `continue` still reaches both. In
  /// a `do`, the test too waits for the second turn.
  void move_header_inside(Statement& loop, Statements testing, Statements stepping, Statements& before) {
    const Place place = loop.place;
    const Expression again = stored(program_, "again", truth(false, place), before);
    testing.push_back(break_if(negation(std::move(loop.values[0]))));
    if (loop.values.size() > 1) stepping.push_back(keeping(nullptr, std::move(loop.values[1])));

    Statements body;
    if (loop.kind == Statement::Kind::do_) {
      body.push_back(if_of(again, std::move(testing)));
    } else {
      body.push_back(if_of(again, std::move(stepping)));
      append(body, std::move(testing));
    }
    body.push_back(std::move(loop.body.back()));

    loop = {Statement::Kind::for_, place, {truth(true, place), assignment_of(*again.variable, truth(true, place))}};
    loop.body.push_back(block_of({}, place));
    loop.body.push_back(block_of(std::move(body), place));
  }

  Program& program_;
};

}  // namespace

std::size_t inline_calls(Statement& body, Program& program) {
  Inliner(program).rewrite_block(body);
  return depth_of(body);
}

}  // namespace gimbal::kernelc

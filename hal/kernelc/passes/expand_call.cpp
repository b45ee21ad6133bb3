// Copies the body of one function to the place of one call.
#include "building.hpp"
#include "passes.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

/// Functions that each call the one before twice would otherwise double the code for as long as there is memory.
constexpr std::size_t max_inlined_nodes = 1'000'000;

std::size_t count_returns(const Statement& root) {
  std::size_t count = 0;
  kit::for_each_statement(root, [&](const Statement& each) { count += each.kind == Statement::Kind::return_ ? 1 : 0; });
  return count;
}

class CallExpander {
public:
  CallExpander(const Function& function, Place call, Program& program)
      : function_(function), call_(call), program_(program) {}

  /// A value goes into a new local. Anything else takes the parameter's place, with its indices computed once.
  void bind(const Variable& parameter, Expression argument, Statements& into) {
    if (parameter.storage != Storage::local) {
      for (Expression* part = &argument; !part->operands.empty(); part = &part->operands[0]) {
        if (part->kind != Expression::Kind::subscript) continue;
        Expression& index = part->operands[1];
        if (index.kind != Expression::Kind::literal && index.kind != Expression::Kind::index)
          index = stored(program_, "index", std::move(index), into);
      }
      meanings_[&parameter] = std::move(argument);
      return;
    }

    Variable& copy = copy_of(parameter);
    copy.read_only = !function_.changed.contains(&parameter);
    into.push_back(statement_of(Statement::Kind::declare, std::move(argument), &copy));
    note_constant(copy, into.back());
  }

  Expression expand(Statements& into) {
    const Statements& body = function_.body.body;
    const bool has_result = function_.result.scalar != Scalar::none;
    const bool ends_in_return = !body.empty() && body.back().kind == Statement::Kind::return_;

    if (count_returns(function_.body) == (ends_in_return ? 1 : 0)) {
      for (const Statement& statement : std::span(body).first(body.size() - (ends_in_return ? 1 : 0)))
        copy(statement, into, 0);
      if (has_result && ends_in_return) return stored(program_, "result", copy(body.back().values[0]), into);
    } else {
      expand_with_early_returns(into);
    }
    if (has_result && !result_) declare_result(into);
    return has_result ? use_of(*result_, call_) : truth(true, call_);
  }

private:
  void declare_result(Statements& into) {
    result_ = &fresh_variable(program_, "result", function_.result);
    into.push_back({.kind = Statement::Kind::declare, .place = call_, .variable = result_});
  }

  /// The body goes in a loop of one turn, which a `return` breaks out of. From an inner loop that takes a flag.
  void expand_with_early_returns(Statements& into) {
    if (function_.result.scalar != Scalar::none) declare_result(into);
    returned_ = stored(program_, "returned", truth(false, call_), into).variable;

    Statement once = statement_of(Statement::Kind::do_, truth(false, call_));
    copy(function_.body, once.body, 0);
    into.push_back(std::move(once));
  }

  /// The library's statements are reported at the call.
  Place place_of(Place place) {
    if (++program_.inlined_nodes > max_inlined_nodes)
      fail(call_, "with its functions in place of their calls, this file has more than {} operations",
           max_inlined_nodes);
    return function_.built_in ? call_ : place;
  }

  Variable& copy_of(const Variable& variable) {
    Variable& copy = fresh_variable(program_, written_name(variable), variable.type);
    copy.storage = variable.storage;
    copy.read_only = variable.read_only;
    meanings_[&variable] = use_of(copy, call_);
    return copy;
  }

  /// The host's emitter unrolls by what is known.
  static void note_constant(Variable& variable, const Statement& declaration) {
    if (const auto known = variable.read_only ? evaluate(declaration.values[0]) : std::nullopt)
      variable.value.push_back(literal_of(variable.type, *known, declaration.place));
  }

  Expression copy(const Expression& original) {
    const auto meaning = meanings_.find(original.variable);
    if (meaning != meanings_.end()) {
      Expression made = meaning->second;
      made.place = place_of(original.place);
      return made;
    }

    Expression made{original.kind,     original.type,     place_of(original.place), original.text, {},
                    original.variable, original.function, original.number};
    for (const Expression& operand : original.operands) made.operands.push_back(copy(operand));
    return made;
  }

  /// `breakable` counts the loops and switches of the function that lie around the statement.
  void copy(const Statement& original, Statements& into, std::size_t breakable) {
    using Kind = Statement::Kind;
    const Place place = place_of(original.place);
    if (original.kind == Kind::return_) {
      if (result_) into.push_back(keeping(result_, copy(original.values[0])));
      if (breakable > 0) into.push_back(keeping(returned_, truth(true, place)));
      return into.push_back({Kind::break_, place});
    }

    Variable* const variable = original.variable ? &copy_of(*original.variable) : nullptr;
    Statement made{original.kind, place, {}, {}, variable, original.text, original.unroll};
    const bool breaks = original.kind == Kind::for_ || original.kind == Kind::do_ || original.kind == Kind::switch_;
    for (const Statement& inner : original.body) copy(inner, made.body, breakable + (breaks ? 1 : 0));
    for (const Expression& value : original.values) made.values.push_back(copy(value));
    if (variable) note_constant(*variable, made);

    into.push_back(std::move(made));
    if (breaks && count_returns(original) > 0) into.push_back(break_if(use_of(*returned_, place)));
  }

  const Function& function_;
  Place call_;
  Program& program_;
  std::map<const Variable*, Expression> meanings_;  ///< What takes the place of each of the function's variables.
  const Variable* result_ = nullptr;
  const Variable* returned_ = nullptr;
};

}  // namespace

Expression expand_call(Expression call, Statements& into, Program& program) {
  const auto& function = static_cast<const Function&>(*call.function);
  CallExpander expander(function, call.place, program);
  for (std::size_t i = 0; i < call.operands.size(); ++i)
    expander.bind(*function.parameters[i], std::move(call.operands[i]), into);
  return expander.expand(into);
}

}  // namespace gimbal::kernelc

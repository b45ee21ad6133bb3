// The warning is given only where it is certain, so a variable that some path sets, even in part, gets none.
#include "passes.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

constexpr std::size_t max_warnings = 100;

class UnsetFinder {
public:
  explicit UnsetFinder(Program& program) : program_(program) {}

  void check(const Statement& statement) {
    using Kind = Statement::Kind;
    const bool has_start = statement.kind == Kind::for_;
    if (has_start) check(statement.body[0]);

    // What a later turn of a loop reads, an earlier one may have set.
    if (has_start || statement.kind == Kind::do_) {
      kit::for_each_statement(statement, [&](const Statement& inner) {
        for (const Expression& value : inner.values) note_writes(value);
      });
    }

    for (const Expression& value : statement.values) {
      note_writes(value);
      for_each_use(value, [&](const Expression& place, Use /*use*/) { warn_if_unset(place); });
    }
    if (statement.variable && statement.values.empty()) unset_.insert(statement.variable);
    for (const Statement& inner : std::span(statement.body).subspan(has_start ? 1 : 0)) check(inner);
  }

private:
  /// `sum += x` does not set `sum`, but a function may set its `inout` argument.
  void note_writes(const Expression& expression) {
    for (std::size_t i = 0; i < expression.operands.size(); ++i) {
      const bool assigned = expression.kind == Expression::Kind::assign && expression.text == "=" && i == 0;
      const bool exchanged = expression.text == "atomic_exchange" && i == 0;
      const bool lent = expression.function && expression.function->parameters[i]->storage == Storage::reference;
      if (assigned || exchanged || lent) unset_.erase(kit::root_of(expression.operands[i]));
      note_writes(expression.operands[i]);
    }
  }

  void warn_if_unset(const Expression& place) {
    const Variable* variable = kit::root_of(place);
    if (unset_.erase(variable) == 0 || program_.warnings.size() == max_warnings) return;

    // Each variant of a template, and each copy of an inlined function, comes to the same line.
    std::string warning = diagnostic(program_.source(), place.place, "warning",
                                     fmt::format("'{}' is read here, but has never been set", written_name(*variable)));
    if (std::ranges::count(program_.warnings, warning) == 0) program_.warnings.push_back(std::move(warning));
  }

  Program& program_;
  std::set<const Variable*> unset_;
};

}  // namespace

void warn_of_unset_variables(const Statement& body, Program& program) { UnsetFinder(program).check(body); }

}  // namespace gimbal::kernelc

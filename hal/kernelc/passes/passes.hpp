#pragma once

#include "compiler.hpp"

// What is done to a typed tree once it is checked. `run_passes` does these in the order below.
namespace gimbal::kernelc {

/// On the CPU, a group's variables lie on one thread's stack.
inline constexpr std::uint64_t max_group_bytes = 1U << 20;

void run_passes(Function& function, Program& program);
void run_passes(Kernel& kernel, Program& program);

/// Puts the body of each function that is `inlined` in place of its calls. Returns the depth of the tree.
std::size_t inline_calls(Statement& body, Program& program);
/// Refuses what breaks a rule for views, shared memory or lanes. `lanes` is 0 where there are no blocks.
void check_memory_rules(const Statement& body, std::uint32_t lanes);
/// Sets the fewest barriers on the blocks that keep every lane from noticing that there are others.
void place_barriers(Statement& body);
/// The views that every item indexes with `item`, whose sizes the hal can therefore check.
std::set<const Variable*> find_per_item_views(const Statement& body);
/// Adds a warning for each variable that is read where nothing can have set it.
void warn_of_unset_variables(const Statement& body, Program& program);

/// For messages. The copy of an inlined function's variable has a number before this name.
std::string_view written_name(const Variable& variable);

/// What is done to a place.
enum class Use : std::uint8_t { read, write, update, atomic, collective };

/// Calls `visit` for each place that an expression uses, in the order of evaluation.
void for_each_use(const Expression& expression, const std::function<void(const Expression& place, Use)>& visit);

/// Whether only the first operand is sure to be evaluated.
inline bool may_skip_operands(const Expression& expression) {
  return expression.kind == Expression::Kind::select || expression.text == "&&" || expression.text == "||";
}

}  // namespace gimbal::kernelc

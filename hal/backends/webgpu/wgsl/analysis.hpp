#pragma once

#include <gimbal/backend_kit/tree.hpp>

#include <optional>

// What the writer must know of a tree before it writes.
namespace gimbal::wgsl {

using kit::Expression;
using kit::Statement;
using kit::Variable;
using Variables = std::set<const Variable*>;

/// Whether evaluating it changes anything.
bool has_effects(const Expression& expression);
/// Whether WGSL would work it out when it compiles. It then refuses an overflow, an infinity or a NaN.
bool is_constant(const Expression& expression);

/// Whether the value depends on one of the variables, or on a collective.
bool depends_on(const Expression& expression, const Variables& variables);
/// `sources`, and every variable outside the blocks of lanes that they reach.
Variables reached_from(Variables sources, const Statement& body);

/// The values that the counter of a `for` takes, if they are few and known, and nothing leaves the loop early.
std::optional<std::vector<std::int64_t>> known_turns(const Statement& loop);

}  // namespace gimbal::wgsl

#include "check/constants.hpp"
#include "host_emitter.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

/// The host unrolls only short nests of a known length: more would cost build time and gain nothing.
constexpr std::int64_t most_unrolled_copies = 64;

/// The known right side of the last `<` or `<=` in a loop's test.
std::optional<Number> bound_of(const Expression& test) {
  if (test.text == "<" || test.text == "<=")
    return is_index(test.operands[1].type) ? evaluate(test.operands[1]) : std::nullopt;
  const auto compares = [](const Expression& each) {
    return each.type.is(Scalar::boolean) && is_one_of(each.text, {"<", "<=", "&&", "||"});
  };
  const auto last = std::find_if(test.operands.rbegin(), test.operands.rend(), compares);
  return last != test.operands.rend() ? bound_of(*last) : std::nullopt;
}

struct Unrolling {
  std::int64_t copies = 1;  ///< The most of any statement.
  bool has_blocks = false;
  bool unrolled = false;
};

Unrolling unrolling_of(const Statement& statement) {
  Unrolling whole{.has_blocks = statement.kind == Statement::Kind::lanes};
  for (const Statement& inner : statement.body) {
    const Unrolling part = unrolling_of(inner);
    whole = {std::max(whole.copies, part.copies), whole.has_blocks || part.has_blocks};
  }

  const std::optional<Number> bound = statement.unroll ? bound_of(statement.values[0]) : std::nullopt;
  if (!bound || whole.has_blocks) return whole;
  const std::int64_t copies = std::max<std::int64_t>(bound->integer, 1) * whole.copies;
  return copies <= most_unrolled_copies ? Unrolling{.copies = copies, .unrolled = true} : whole;
}

/// A matrix stays in registers, unless a column is chosen at run time.
bool chooses_a_column(const Expression& expression) {
  if (expression.kind != Expression::Kind::subscript || evaluate(expression.operands[1])) return false;
  const Expression& array = expression.operands[0];
  return array.kind == Expression::Kind::member && is_matrix(array.operands[0].type);
}

}  // namespace

void FastEmitter::write_unroll(const Statement& loop) {
  if (unrolling_of(loop).unrolled) write("GIMBAL_HOST_UNROLL ");
}

// Turns may not be run at once if they share a scratch array or an atomic's target, or if they print.
bool FastEmitter::turns_are_independent(const Statement& body) {
  bool independent = true;
  kit::for_each_statement(body, [&](const Statement& each) {
    const Variable* declared = each.variable;
    independent &=
        each.kind != Statement::Kind::print && !(declared && holds_array(declared->type) && !declared->read_only);
  });

  kit::for_each_expression(body, [&](const Expression& each) {
    independent &= each.kind != Expression::Kind::atomic && !chooses_a_column(each);
    if (!each.function) return;
    if (!independent_.contains(each.function)) independent_[each.function] = turns_are_independent(each.function->body);
    independent &= independent_[each.function];
  });
  return independent;
}

std::string FastEmitter::before_items() {
  return turns_are_independent(kernel_->body) ? "GIMBAL_HOST_INDEPENDENT " : "";
}

void FastEmitter::write_lanes(const Statement& block) {
  write(fmt::format("{{ {}{}", turns_are_independent(block) ? "GIMBAL_HOST_INDEPENDENT " : "", loop_over_lanes()));
  in_block_ = true;
  write_block(block);
  in_block_ = false;
  write(" }");
}

void FastEmitter::write_declaration(const Statement& declaration) {
  const bool varies =
      kernel_ && (kernel_->lanes == 0 || in_block_ || declaration.variable->storage == Storage::per_lane);
  if (varies) slopes_[declaration.variable] = declaration.values.empty() ? Slope() : slope_of(declaration.values[0]);
  HostEmitter::write_declaration(declaration);
}

FastEmitter::Slope FastEmitter::slope_of(const Expression& expression) const {
  using Kind = Expression::Kind;
  constexpr std::int64_t steepest = 16;
  const std::vector<Expression>& parts = expression.operands;

  // clang-format off
  switch (expression.kind) {
    case Kind::literal: return 0;
    case Kind::index: return expression.text == "item" || expression.text == "lane" ? 1 : 0;
    case Kind::variable: return slopes_.contains(expression.variable) ? slopes_.at(expression.variable) : 0;
    case Kind::member: return slope_of(parts[0]);
    case Kind::convert: return is_index(expression.type) && is_index(parts[0].type) ? slope_of(parts[0]) : Slope();
    case Kind::prefix: return expression.text.size() == 1 && slope_of(parts[0]) == 0 ? 0 : Slope();
    case Kind::subscript: return slope_of(parts[1]) == 0 && slope_of(parts[0]) == 0 ? 0 : Slope();
    case Kind::binary: break;
    default: return {};
  }
  // clang-format on

  const Slope right = slope_of(parts[1]);
  const Slope left = right ? slope_of(parts[0]) : Slope();
  if (!left || !right) return {};
  if (left == 0 && right == 0) return 0;

  std::int64_t slope = -1;
  if (expression.text == "+") slope = *left + *right;
  if (expression.text == "-") slope = *left - *right;
  if (expression.text == "*" && is_index(expression.type))
    if (const std::optional<Number> factor = evaluate(parts[left == 0 ? 0 : 1]))
      slope = factor->integer * (*left + *right);
  return slope >= 0 && slope <= steepest ? slope : Slope();
}

// A C++ compiler vectorises an access only if it can see that the 32-bit index does not wrap from lane to lane.
std::string FastEmitter::subscript(const Expression& element) {
  const Expression& index = element.operands[1];
  const std::int64_t slope = index.kind == Expression::Kind::index ? 0 : slope_of(index).value_or(0);
  if (slope == 0 || (!in_block_ && slope != 1)) return Emitter::subscript(element);

  const std::string step = in_block_ ? fmt::format("{}u * lane", slope) : "std::ptrdiff_t(item) - _first";
  return fmt::format("{}[host::strided({}, {})]", bare(element.operands[0]), value(index), step);
}

}  // namespace gimbal::kernelc

// The half of the Emitter that writes expressions.
#include <fmt/format.h>
#include <gimbal/backend_kit/emitter.hpp>

#include "operators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gimbal::kit {
namespace {

// The binary operators lie between these.
constexpr int sequence_level = -2;
constexpr int assignment_level = -1;
constexpr int select_level = 0;
constexpr int prefix_level = 11;
constexpr int call_level = 12;

int precedence_of(const Expression& expression) {
  switch (expression.kind) {
    case Expression::Kind::sequence:
      return sequence_level;
    case Expression::Kind::assign:
      return assignment_level;
    case Expression::Kind::select:
      return select_level;
    case Expression::Kind::binary:
      return binary_precedence(expression.text);
    case Expression::Kind::prefix:
    case Expression::Kind::postfix:
      return prefix_level;
    default:
      return call_level;
  }
}

/// The fewest digits that give the same value back, in a form that no language takes for an integer.
template <class Real> std::string real_digits(Real value) {
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

std::string Emitter::type_name(const Type& type) { return type.structure ? "u_" + type.name() : type.name(); }
std::string Emitter::name_of(const Function& function) { return "f_" + function.name; }
std::string Emitter::name_of(const Member& member) { return "u_" + member.name; }

std::string Emitter::name_of(const Variable& variable) {
  return (variable.storage == Storage::shared  ? "s_"
          : variable.storage == Storage::table ? "c_"
                                               : "u_") +
         variable.name;
}

// A double has no suffix here, and a 64-bit integer the suffix of a system whose long is that wide.
std::string Emitter::literal(const Type& type, Number number) {
  std::string text;
  switch (type.scalar) {
    case Scalar::boolean:
      return number.integer != 0 ? "true" : "false";
    case Scalar::uint32:
      return fmt::format("{}u", number.integer);
    case Scalar::uint64:
      return fmt::format("{}ul", static_cast<std::uint64_t>(number.integer));
    case Scalar::float32:
      text = real_digits(static_cast<float>(number.real)) + "f";
      break;
    case Scalar::float64:
      text = real_digits(number.real);
      break;
    default:
      // The lowest value has no positive twin to negate.
      const bool wide = type.scalar == Scalar::int64;
      const bool lowest = number.integer == (wide ? INT64_MIN : INT32_MIN);
      text = fmt::format("{}{}{}", number.integer + (lowest ? 1 : 0), wide ? "l" : "",
                         !lowest ? ""
                         : wide  ? " - 1l"
                                 : " - 1");
  }
  return text[0] == '-' ? fmt::format("({})", text) : text;
}

std::string Emitter::index(const Expression& word) { return "k_" + word.text; }
std::string Emitter::variable(const Variable& variable) { return name_of(variable); }
std::string Emitter::access(const Expression& /*place*/, Use /*use*/, std::string text) { return text; }
std::string Emitter::divisor(const Expression& /*operand*/, std::string text) { return text; }
std::string Emitter::reference(std::string place) { return place; }

std::string Emitter::subscript(const Expression& element) {
  std::string array = bare(element.operands[0]);
  return fmt::format("{}[{}]", array, value(element.operands[1]));
}

std::string Emitter::convert(const Expression& conversion) {
  return fmt::format("{}({})", type_name(conversion.type), operands(conversion));
}

std::string Emitter::construct(const Expression& vector) {
  return fmt::format("{}({})", type_name(vector.type), operands(vector));
}

std::string Emitter::list(const Expression& values) { return fmt::format("{{{}}}", operands(values)); }
std::string Emitter::built_in(const Expression& call) { return fmt::format("{}({})", call.text, operands(call)); }

std::string Emitter::value(const Expression& expression) { return within(expression, assignment_level); }
std::string Emitter::used(const Expression& place, Use use) { return access(place, use, bare(place)); }

std::string Emitter::operands(const Expression& expression, std::size_t first) {
  std::string text;
  for (std::size_t i = first; i < expression.operands.size(); ++i)
    text.append(i > first ? ", " : "").append(value(expression.operands[i]));
  return text;
}

std::string Emitter::bare(const Expression& expression) {
  const std::string text = unwrapped(expression);
  return precedence_of(expression) < call_level ? fmt::format("({})", text) : text;
}

std::string Emitter::within(const Expression& expression, int least_precedence) {
  if (root_of(expression)) return used(expression, Use::read);
  const std::string text = unwrapped(expression);
  return precedence_of(expression) < least_precedence ? fmt::format("({})", text) : text;
}

// A long sum is a deep tree, so its left side is followed in a loop.
std::string Emitter::binary(const Expression& expression) {
  std::vector<const Expression*> chain{&expression};
  while (chain.back()->operands[0].kind == Expression::Kind::binary &&
         precedence_of(chain.back()->operands[0]) >= precedence_of(*chain.back()))
    chain.push_back(&chain.back()->operands[0]);

  std::string text = within(chain.back()->operands[0], precedence_of(*chain.back()));
  for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
    const Expression& right = (*link)->operands[1];
    const std::string& symbol = (*link)->text;
    const std::string operand = within(right, precedence_of(**link) + 1);
    text += fmt::format(" {} {}", symbol, symbol == "/" || symbol == "%" ? divisor(right, operand) : operand);
  }
  return text;
}

std::string Emitter::call(const Expression& expression) {
  std::string arguments;
  for (std::size_t i = 0; i < expression.operands.size(); ++i) {
    const Expression& argument = expression.operands[i];
    const bool by_reference = expression.function->parameters[i]->storage == Storage::reference;
    arguments.append(i > 0 ? ", " : "").append(by_reference ? reference(used(argument, Use::update)) : value(argument));
  }
  return fmt::format("{}({})", name_of(*expression.function), arguments);
}

// Operands are written in the order of the source, since an override may number what it sees.
std::string Emitter::unwrapped(const Expression& expression) {
  using Kind = Expression::Kind;
  const std::string& symbol = expression.text;
  const std::vector<Expression>& parts = expression.operands;
  std::string text;

  // clang-format off
  switch (expression.kind) {
    case Kind::literal: return literal(expression.type, expression.number);
    case Kind::variable: return variable(*expression.variable);
    case Kind::index: return index(expression);
    case Kind::subscript: return subscript(expression);
    case Kind::binary: return binary(expression);
    case Kind::sequence: return operands(expression);
    case Kind::convert: return convert(expression);
    case Kind::construct: return construct(expression);
    case Kind::list: return list(expression);
    case Kind::built_in: return built_in(expression);
    case Kind::atomic: return atomic(expression);
    case Kind::collective: return collective(expression);
    case Kind::call: return call(expression);
    case Kind::postfix: return used(parts[0], Use::update) + symbol;
    case Kind::prefix: return symbol + (symbol.size() == 2 ? used(parts[0], Use::update) : within(parts[0], call_level));
    // clang-format on
    case Kind::member:
      text = bare(parts[0]) + ".";
      if (const Struct* structure = parts[0].type.structure)
        return text + name_of(*std::ranges::find(structure->members, symbol, &Member::name));
      return text + symbol;
    case Kind::assign:
      text = fmt::format("{} {} ", used(parts[0], symbol == "=" ? Use::write : Use::update), symbol);
      return text + (symbol == "/=" || symbol == "%=" ? divisor(parts[1], value(parts[1])) : value(parts[1]));
    case Kind::select:
      text = within(parts[0], select_level + 1);
      text.append(" ? ").append(within(parts[1], select_level));
      return text.append(" : ").append(within(parts[2], select_level));
  }
  return text;
}

}  // namespace gimbal::kit

#include "constants.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace gimbal::kernelc {
namespace {

using Known = std::optional<Number>;

/// Without a decimal point, which the C library would expect in the form of the program's locale: 1.5e3 is 15e2.
std::string without_point(std::string digits) {
  const std::size_t mark = std::min(digits.find('e'), digits.size());
  const std::size_t point = digits.find('.');
  if (point >= mark) return digits;

  char* end = digits.data() + digits.size();
  const long exponent = mark < digits.size() ? std::strtol(&digits[mark + 1], &end, 10) : 0;
  if (*end != 0 || mark + 1 == digits.size()) return "malformed";
  const auto decimals = static_cast<long>(mark - point - 1);
  return fmt::format("{}e{}", digits.substr(0, mark).erase(point, 1),
                     std::clamp(exponent, -99'999'999L, 99'999'999L) - decimals);
}

Expression real_literal(const Token& token, const std::string& text) {
  const std::size_t length = std::min(text.find_first_not_of("0123456789.e+-"), text.size());
  const std::string_view suffix = std::string_view(text).substr(length);
  if (suffix.empty())
    fail(token.at, "{0} would be a double on some devices only; write {0}f, or {0}lf for a double", text);

  const std::string digits = without_point(text.substr(0, length));
  char* end = nullptr;
  const double value = suffix == "f" ? std::strtof(digits.c_str(), &end) : std::strtod(digits.c_str(), &end);
  if (*end != 0 || !is_one_of(suffix, {"f", "lf"})) fail(token.at, "'{}' is not a number", token.text);
  if (std::isinf(value)) fail(token.at, "{} is too large", text);
  return literal_of({suffix == "f" ? Scalar::float32 : Scalar::float64}, {.real = value}, token.at);
}

Expression integer_literal(const Token& token, const std::string& text) {
  char* end = nullptr;
  errno = 0;
  const std::uint64_t value = std::strtoull(text.c_str(), &end, 0);
  const std::string_view suffix = end;
  if (suffix == "f") fail(token.at, "write {}.0f for a float", value);
  if (!is_one_of(suffix, {"", "u", "l", "ul"}) || text.starts_with("0b"))
    fail(token.at, "'{}' is not a number", token.text);

  const Type type{suffix.empty()  ? Scalar::int32
                  : suffix == "u" ? Scalar::uint32
                  : suffix == "l" ? Scalar::int64
                                  : Scalar::uint64};
  const std::uint64_t spare_bits = 64 - 8 * type.size() + (suffix.starts_with('u') ? 0 : 1);
  if (errno != 0 || value > std::numeric_limits<std::uint64_t>::max() >> spare_bits)
    fail(token.at, "{} is too large for {}; the suffixes u, l and ul give larger types", token.text, type.name());
  return literal_of(type, {static_cast<std::int64_t>(value)}, token.at);
}

Known integer_of(Scalar scalar, std::uint64_t bits) {
  if (scalar == Scalar::int32) return Number{static_cast<std::int32_t>(bits)};
  if (scalar == Scalar::uint32) return Number{static_cast<std::uint32_t>(bits)};
  return Number{scalar == Scalar::boolean ? bits != 0 : static_cast<std::int64_t>(bits)};
}

// One operation on doubles, rounded to a float, is the same as that operation on floats.
Known real_of(Scalar scalar, double value) {
  const double largest =
      scalar == Scalar::float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  if (!(std::abs(value) <= largest)) return std::nullopt;
  return Number{.real = scalar == Scalar::float32 ? static_cast<float>(value) : value};
}

template <class T> Known compare(std::string_view symbol, T left, T right) {
  if (symbol == "<" || symbol == ">=") return Number{(left < right) == (symbol == "<")};
  if (symbol == ">" || symbol == "<=") return Number{(left > right) == (symbol == ">")};
  return Number{(left == right) == (symbol == "==")};
}

Known operate_on_reals(std::string_view symbol, Scalar scalar, double left, double right) {
  if (symbol == "+") return real_of(scalar, left + right);
  if (symbol == "-") return real_of(scalar, left - right);
  if (symbol == "*") return real_of(scalar, left * right);
  if (symbol == "/") return right != 0 ? real_of(scalar, left / right) : std::nullopt;
  return compare(symbol, left, right);
}

Known operate_on_integers(std::string_view symbol, const Type& type, std::int64_t left, std::int64_t right) {
  const Scalar scalar = type.scalar;
  const bool is_signed = scalar == Scalar::int32 || scalar == Scalar::int64;
  const auto a = static_cast<std::uint64_t>(left), b = static_cast<std::uint64_t>(right);

  if (symbol == "+") return integer_of(scalar, a + b);
  if (symbol == "-") return integer_of(scalar, a - b);
  if (symbol == "*") return integer_of(scalar, a * b);
  if (symbol == "&" || symbol == "&&") return integer_of(scalar, a & b);
  if (symbol == "|" || symbol == "||") return integer_of(scalar, a | b);
  if (symbol == "^") return integer_of(scalar, a ^ b);

  if (symbol == "/" || symbol == "%") {
    if (right == 0) return std::nullopt;
    if (!is_signed) return integer_of(scalar, symbol == "/" ? a / b : a % b);
    return integer_of(scalar, right == -1 ? 0 - a : static_cast<std::uint64_t>(left / right));
  }

  if (symbol == "<<" || symbol == ">>") {
    if (b >= 8 * type.size()) return std::nullopt;
    return integer_of(scalar, symbol == "<<" ? a << b : is_signed ? static_cast<std::uint64_t>(left >> b) : a >> b);
  }
  return is_signed ? compare(symbol, left, right) : compare(symbol, a, b);
}

Known operate_on_one(std::string_view symbol, const Type& type, Number operand) {
  const auto bits = static_cast<std::uint64_t>(operand.integer);
  if (symbol == "+") return operand;
  if (type.is_real()) return Number{.real = -operand.real};
  return integer_of(type.scalar, symbol == "-" ? 0 - bits : symbol == "~" ? ~bits : bits ^ 1);
}

Known cast(const Type& from, const Type& to, Number number) {
  if (!from.is_real()) {
    const auto bits = static_cast<std::uint64_t>(number.integer);
    if (!to.is_real()) return integer_of(to.scalar, bits);
    if (to.scalar == Scalar::float32)
      return Number{.real =
                        from.scalar == Scalar::uint64 ? static_cast<float>(bits) : static_cast<float>(number.integer)};
    return Number{.real =
                      from.scalar == Scalar::uint64 ? static_cast<double>(bits) : static_cast<double>(number.integer)};
  }
  if (to.is_real()) return real_of(to.scalar, number.real);
  if (to.scalar == Scalar::boolean) return Number{number.real != 0};

  const bool is_signed = to.scalar == Scalar::int32 || to.scalar == Scalar::int64;
  const double limit = std::ldexp(1.0, static_cast<int>(8 * to.size()) - (is_signed ? 1 : 0));
  const double whole = std::trunc(number.real);
  if (whole >= limit || whole < (is_signed ? -limit : 0)) return std::nullopt;
  return is_signed ? Number{static_cast<std::int64_t>(whole)}
                   : integer_of(to.scalar, static_cast<std::uint64_t>(whole));
}

bool keeps_its_value(const Expression& expression, Scalar to) {
  if (!expression.type.is(Scalar::int32)) return false;
  if (expression.kind == Expression::Kind::select)
    return keeps_its_value(expression.operands[1], to) && keeps_its_value(expression.operands[2], to);
  if (expression.kind != Expression::Kind::literal) return false;

  const std::int64_t value = expression.number.integer;
  if (to == Scalar::float32) return static_cast<std::int64_t>(static_cast<float>(value)) == value;
  return to == Scalar::int64 || to == Scalar::float64 || ((to == Scalar::uint32 || to == Scalar::uint64) && value >= 0);
}

}  // namespace

Expression literal_of(const Type& type, Number number, Place place) {
  return {.type = type, .place = place, .number = number};
}

Expression read_literal(const Token& token) {
  std::string text(token.text);
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 32) : letter;
  const bool real = !text.starts_with("0x") && text.find_first_of(".e") != std::string::npos;
  return real ? real_literal(token, text) : integer_literal(token, text);
}

std::optional<Number> evaluate(const Expression& expression) {
  using Kind = Expression::Kind;
  const Kind kind = expression.kind;
  if (kind == Kind::literal) return expression.number;
  if (expression.type.width != 1 || expression.type.structure || expression.type.is_array()) return std::nullopt;
  if (kind == Kind::variable)
    return expression.variable->value.empty() ? std::nullopt : evaluate(expression.variable->value[0]);
  if (kind != Kind::binary && kind != Kind::select && kind != Kind::convert &&
      (kind != Kind::prefix || expression.text.size() != 1))
    return std::nullopt;

  // From the right, which is the shallow side of a chain.
  std::array<Number, 3> known;
  for (std::size_t i = expression.operands.size(); i-- > 0;) {
    const Known operand = evaluate(expression.operands[i]);
    if (!operand) return std::nullopt;
    known[i] = *operand;
  }

  const Type& first = expression.operands[0].type;
  if (kind == Kind::select) return known[known[0].integer != 0 ? 1 : 2];
  if (kind == Kind::convert) return cast(first, expression.type, known[0]);
  if (kind == Kind::prefix) return operate_on_one(expression.text, first, known[0]);
  return first.is_real() ? operate_on_reals(expression.text, first.scalar, known[0].real, known[1].real)
                         : operate_on_integers(expression.text, first, known[0].integer, known[1].integer);
}

// A `const` local is left as it is. As a literal it could make a driver refuse an index in code that never runs.
Expression folded(Expression expression) {
  const auto is_literal = [](const Expression& operand) { return operand.kind == Expression::Kind::literal; };
  const Known known = std::ranges::all_of(expression.operands, is_literal) ? evaluate(expression) : std::nullopt;
  return known ? literal_of(expression.type, *known, expression.place) : std::move(expression);
}

bool convert_literal(Expression& expression, Scalar to) {
  if (!keeps_its_value(expression, to)) return false;
  if (expression.kind == Expression::Kind::select) {
    convert_literal(expression.operands[1], to);
    convert_literal(expression.operands[2], to);
  } else {
    expression.number = cast(expression.type, {to}, expression.number).value_or(Number{});
  }
  expression.type = {to};
  return true;
}

}  // namespace gimbal::kernelc

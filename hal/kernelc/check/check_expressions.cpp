// Names and operators.
#include "checker.hpp"

namespace gimbal::kernelc {
namespace {

std::optional<Type> result_of(std::string_view operation, const Type& left, const Type& right) {
  const Type truth{Scalar::boolean};
  const bool same = left == right;
  if (is_one_of(operation, {"+", "-", "*", "/"})) {
    if (is_number(left) && is_number(right) && left.scalar == right.scalar &&
        (same || left.width == 1 || right.width == 1))
      return left.width > 1 ? left : right;
  } else if (is_one_of(operation, {"<<", ">>"})) {
    if (is_integer(left) && is_integer(right)) return left;
  } else if (is_one_of(operation, {"%", "&", "|", "^"})) {
    if (same && is_integer(left)) return left;
  } else if (same && left == truth) {
    if (is_one_of(operation, {"&&", "||", "==", "!="})) return truth;
  } else if (same && is_number(left) && !left.is_vector() && !is_one_of(operation, {"&&", "||"})) {
    return truth;
  }
  return std::nullopt;
}

/// Lets an integer literal on either side take the other's scalar type.
void match_literals(Expression& a, Expression& b) {
  if (!convert_literal(a, b.type.scalar)) convert_literal(b, a.type.scalar);
}

}  // namespace

Expression Checker::expression(const ExpressionSyntax& syntax) {
  using Kind = ExpressionSyntax::Kind;

  // clang-format off
  switch (syntax.kind) {
    case Kind::number: return read_literal(syntax.token);
    case Kind::name: return name(syntax.token);
    case Kind::call: return call(syntax);
    case Kind::subscript: return subscript(syntax, expression(syntax.operands[0]));
    case Kind::member: return member(syntax, expression(syntax.operands[0]));
    case Kind::prefix: return syntax.token.text.size() == 1 ? prefix(syntax) : assignment(syntax);
    case Kind::postfix: case Kind::assign: return assignment(syntax);
    case Kind::chain: return chain(syntax);
    case Kind::select: return select(syntax);
    case Kind::sequence: break;
    default: fail(syntax.start, "a string stands only at the start of a `print` statement");
  }
  // clang-format on

  Expression sequence = make(Expression::Kind::sequence, {}, syntax.start, "");
  for (const ExpressionSyntax& operand : syntax.operands)
    sequence.type = sequence.operands.emplace_back(value(operand)).type;
  return sequence;
}

void Checker::require_value(const Expression& expression) {
  if (is_view(expression))
    fail(expression.place, "view '{}' can only be subscripted, or passed to a function that takes a view",
         expression.variable->name);
  if (expression.type.is_array()) fail(expression.place, "an array is only subscripted, or passed to a function");
}

Expression Checker::value(const ExpressionSyntax& syntax) {
  Expression made = expression(syntax);
  require_value(made);
  return made;
}

void Checker::require(Expression& expression, const Type& type, std::string_view what) {
  if (expression.type == type || (type.is(type.scalar) && convert_literal(expression, type.scalar))) return;
  const bool castable = is_number(expression.type) && is_number(type) && expression.type.width == 1 && type.width == 1;
  fail(expression.place, "{} must be {}, not {}{}", what, describe(type), describe(expression.type),
       castable ? fmt::format("; only an integer literal that fits converts by itself, so write {}(...)", type.name())
                : "");
}

Expression Checker::value(const ExpressionSyntax& syntax, const Type& type, std::string_view what) {
  Expression made = value(syntax);
  require(made, type, what);
  return made;
}

Expression Checker::name(const Token& word) {
  if (is_one_of(word.text, {"true", "false"})) return literal_of({Scalar::boolean}, {word.text == "true"}, word.at);
  if (is_one_of(word.text, {"item", "item_count", "group", "group_count", "lane"})) return index_word(word);

  if (const Variable* variable = find_variable(word.text)) {
    if (variable == being_initialised_) fail(word.at, "'{}' is used in its own initial value", word.text);
    return use_of(*variable, word.at);
  }

  const Global* global = find_global(word.text);
  if (!global || !global->constant) fail(word.at, "'{}' is not a variable here", word.text);
  Expression constant = *global->constant;
  constant.place = word.at;
  return constant;
}

Expression Checker::index_word(const Token& word) {
  if (word.text.starts_with("item")) {
    if (!kernel_) fail(word.at, "'{}' exists only in a kernel; pass it to the function", word.text);
    if (kernel_->lanes != 0) fail(word.at, "'{}' exists only in a kernel without lanes", word.text);
  } else {
    require_group(word, false);
  }

  if (word.text == "lane" && !in_block_) fail(word.at, "'lane' exists only inside a `lanes` block");
  return make(Expression::Kind::index, {Scalar::uint32}, word.at, word.text);
}

Expression Checker::prefix(const ExpressionSyntax& syntax) {
  const Token& symbol = syntax.token;
  Expression operand = value(syntax.operands[0]);
  const Type type = operand.type;
  if (symbol.text == "-" && is_matrix(type))
    return operate(symbol, "*", std::move(operand), literal_of({Scalar::float32}, {.real = -1}, symbol.at));

  if (!(symbol.text == "!" ? type.is(Scalar::boolean) : symbol.text == "~" ? is_integer(type) : is_number(type)))
    fail(symbol.at, "'{}' does not take {}", symbol.text, describe(type));
  return folded(make(Expression::Kind::prefix, type, symbol.at, symbol.text, std::move(operand)));
}

Expression Checker::chain(const ExpressionSyntax& syntax) {
  Expression left = value(syntax.operands[0]);
  for (std::size_t i = 0; i < syntax.operators.size(); ++i) {
    const Token& symbol = syntax.operators[i];
    Expression right = value(syntax.operands[i + 1]);
    left = operate(symbol, symbol.text, std::move(left), std::move(right));
  }
  return left;
}

Expression Checker::operate(const Token& symbol, std::string_view operation, Expression left, Expression right) {
  if ((is_matrix(left.type) || is_matrix(right.type)) && is_one_of(operation, {"*", "+", "-"})) {
    Arguments both;
    both.push_back(std::move(left));
    both.push_back(std::move(right));
    return call_library(symbol,
                        operation == "*"   ? "_multiply"
                        : operation == "+" ? "_add"
                                           : "_subtract",
                        std::move(both));
  }

  if (!is_one_of(operation, {"<<", ">>"})) match_literals(left, right);
  const auto is_signed = [](const Expression& each) {
    return each.type.is(Scalar::int32) || each.type.is(Scalar::int64);
  };
  if (operation == "%" && (is_signed(left) || is_signed(right)))
    fail(symbol.at, "'%' takes unsigned operands only, since devices disagree on negative ones");

  const std::optional<Type> type = result_of(operation, left.type, right.type);
  if (!type) {
    const bool mixed = is_number(left.type) && is_number(right.type) && left.type.scalar != right.type.scalar;
    fail(symbol.at, "'{}' does not take {} and {}{}", symbol.text, describe(left.type), describe(right.type),
         mixed ? "; only an integer literal that fits converts by itself, so cast one" : "");
  }
  const Place start = left.place;
  return folded(make(Expression::Kind::binary, *type, start, operation, std::move(left), std::move(right)));
}

Expression Checker::select(const ExpressionSyntax& syntax) {
  Expression test = value(syntax.operands[0], {Scalar::boolean}, "a condition");
  Expression yes = value(syntax.operands[1]);
  Expression no = value(syntax.operands[2]);
  match_literals(yes, no);
  require(no, yes.type, "the value after ':'");

  const Type type = yes.type;
  return folded(make(Expression::Kind::select, type, syntax.start, "", std::move(test), std::move(yes), std::move(no)));
}

}  // namespace gimbal::kernelc

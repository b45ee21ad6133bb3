// The part of the Writer that writes expressions.
#include "writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace gimbal::wgsl {
namespace {

/// A longer text gets a name, since compilers limit how deeply brackets nest.
constexpr std::size_t longest_operation = 240;

std::string applied(std::string_view function, const std::vector<std::string>& arguments) {
  return fmt::format("{}({})", function, fmt::join(arguments, ", "));
}

/// Whether it costs so little that it may be evaluated for nothing.
bool is_cheap(const Expression& expression) {
  using Is = Expression::Kind;
  return expression.kind != Is::subscript && expression.kind != Is::call && expression.kind != Is::built_in &&
         std::ranges::all_of(expression.operands, is_cheap);
}

}  // namespace

std::string Writer::value(const Expression& expression) {
  using Is = Expression::Kind;
  // clang-format off
  switch (expression.kind) {
    case Is::literal: return literal(expression.type, expression.number);
    case Is::index: return "k_" + expression.text;
    case Is::variable: case Is::subscript: case Is::member: return load(locate(expression, false), expression.type);
    case Is::prefix: return prefix(expression);
    case Is::postfix: case Is::assign: return change(expression, true);
    case Is::binary: return binary(expression);
    case Is::select: return select(expression);
    case Is::convert: return applied(type_name(expression.type), operands_at_run_time(expression));
    case Is::construct: case Is::list: return applied(type_name(expression.type), values(expression.operands));
    case Is::built_in: return built_in(expression);
    case Is::atomic: return atomic(expression);
    case Is::collective: return collective(expression);
    case Is::call: return call(expression);
    case Is::sequence: break;
  }
  // clang-format on
  for (std::size_t i = 0; i + 1 < expression.operands.size(); ++i) write_effect(expression.operands[i]);
  return value(expression.operands.back());
}

std::vector<std::string> Writer::values(std::span<const Expression> expressions) {
  std::size_t before_effects = 0;
  for (std::size_t i = 1; i < expressions.size(); ++i)
    if (has_effects(expressions[i])) before_effects = i;

  std::vector<std::string> texts;
  for (const Expression& each : expressions)
    texts.push_back(texts.size() < before_effects ? pin(value(each)) : value(each));
  return texts;
}

std::vector<std::string> Writer::operands_at_run_time(const Expression& operation) {
  std::vector<std::string> texts = values(operation.operands);
  if (is_constant(operation)) texts[0] = pin(texts[0]);
  return texts;
}

std::string Writer::pin(const std::string& text) {
  std::string name = fmt::format("k{}", temporaries_++);
  line("let {} = {};", name, text);
  return name;
}

std::string Writer::literal(const Type& type, kit::Number number) {
  if (type.scalar == Scalar::boolean) return number.integer != 0 ? "true" : "false";
  if (type.scalar == Scalar::uint32) return fmt::format("{}u", number.integer);
  if (type.scalar == Scalar::int32) return fmt::format("i32({})", number.integer);

  // With a double's digits, since a float's shortest form can lie beyond the largest float.
  const std::string digits = fmt::format("{}f", double{static_cast<float>(number.real)});
  return digits[0] == '-' ? fmt::format("({})", digits) : digits;
}

/// `text` is that of `right`.
std::string Writer::operation(std::string_view symbol, const std::string& left, const Expression& right,
                              std::string text) {
  const bool shifts = symbol == "<<" || symbol == ">>";
  const bool divides = (symbol == "/" || symbol == "%") && !right.type.is_real();
  const std::int64_t number = right.number.integer;
  const bool harmless = right.kind == Expression::Kind::literal && number > 0 && (divides || number < 32);
  if ((shifts || divides) && !harmless && is_constant(right)) text = pin(text);
  if (shifts && right.type.scalar != Scalar::uint32) text = fmt::format("u32({})", text);

  text = fmt::format("({} {} {})", left, symbol, text);
  return text.size() > longest_operation ? pin(text) : text;
}

std::string Writer::binary(const Expression& expression) {
  const std::string& symbol = expression.text;
  const Expression& right = expression.operands[1];
  if (symbol != "&&" && symbol != "||") {
    const std::vector<std::string> texts = operands_at_run_time(expression);
    return operation(symbol, texts[0], right, texts[1]);
  }

  const std::string left = value(expression.operands[0]);
  std::string last;
  const std::string steps = captured([&] { last = value(right); });
  if (steps.empty()) return operation(symbol, left, right, last);

  std::string name = fmt::format("k{}", temporaries_++);
  line("var {0} = {1};\nif {2}{0} {{\n{3}{0} = {4};\n}}", name, left, symbol == "||" ? "!" : "", steps, last);
  return name;
}

std::string Writer::prefix(const Expression& expression) {
  if (expression.text.size() == 2) return change(expression, true);
  std::string operand = operands_at_run_time(expression)[0];
  if (expression.text == "+") return operand;

  const bool from_zero = expression.text == "-" && expression.type.scalar == Scalar::uint32;
  return fmt::format("({}{}{})", from_zero ? "0u " : "", expression.text, operand);
}

std::string Writer::select(const Expression& expression) {
  const std::string test = value(expression.operands[0]);
  std::string yes, no;
  const std::string yes_steps = captured([&] { yes = value(expression.operands[1]); });
  const std::string no_steps = captured([&] { no = value(expression.operands[2]); });
  if (yes_steps.empty() && no_steps.empty() && !expression.type.structure && !expression.type.is_array() &&
      is_cheap(expression.operands[1]) && is_cheap(expression.operands[2]))
    return pin(fmt::format("select({}, {}, {})", no, yes, test));

  std::string name = fmt::format("k{}", temporaries_++);
  line("var {0}: {1};\nif {2} {{\n{3}{0} = {4};\n}} else {{\n{5}{0} = {6};\n}}", name, type_name(expression.type), test,
       yes_steps, yes, no_steps, no);
  return name;
}

/// An assignment, `++` or `--`.
std::string Writer::change(const Expression& expression, bool wants_value) {
  const Expression& target = expression.operands[0];
  const Type& type = target.type;
  const Expression one{.type = {type.scalar}, .number = {1, 1}};
  const bool assigns = expression.kind == Expression::Kind::assign;
  const Expression& right = assigns ? expression.operands[1] : one;

  // As in C++, the right side comes first.
  std::string text = has_effects(target) ? pin(value(right)) : value(right);
  const Location location = locate(target, expression.text != "=");
  std::string result;
  if (expression.text != "=") {
    result = load(location, type);
    if (wants_value) result = pin(result);
    text = operation(expression.text.substr(0, expression.text.size() - 1), result, right, text);
  }

  if (wants_value && expression.kind != Expression::Kind::postfix) result = text = pin(text);
  store(location, type, text);
  return result;
}

std::string Writer::built_in(const Expression& call) {
  static const std::map<std::string_view, std::string_view> renamed{
      {"rsqrt", "inverseSqrt"},       {"tanh", "k_tanh"},
      {"is_nan", "k_is_nan"},         {"is_inf", "k_is_inf"},
      {"float_bits", "bitcast<u32>"}, {"bits_float", "bitcast<f32>"},
      {"popcount", "countOneBits"},   {"leading_zeros", "countLeadingZeros"},
      {"mul_hi", "k_mul_hi"}};
  std::vector<std::string> texts = operands_at_run_time(call);
  if (call.text == "xyz") return texts[0] + ".xyz";
  if (call.text == "clamp" && is_constant(call.operands[1]))
    texts[1] = pin(texts[1]);  // Its bounds may be in any order.

  const auto found = renamed.find(call.text);
  return applied(found != renamed.end() ? found->second : call.text, texts);
}

// No two pointers may lead into one variable, so any argument but a whole one is copied in and out.
std::string Writer::call(const Expression& call) {
  const std::string name = "f_" + call.function->name;
  const bool gives = call.type.scalar != Scalar::none;
  if (gives && !has_effects(call)) return applied(name, values(call.operands));

  struct Copied {
    Location from;
    const Type& type;
    std::string name;
  };
  std::vector<Copied> copies;
  std::vector<std::string> arguments;
  Variables pointed_to;
  for (const Expression& argument : call.operands) {
    if (call.function->parameters[arguments.size()]->storage != kit::Storage::reference) {
      arguments.push_back(pin(value(argument)));
    } else if (argument.variable && pointed_to.insert(argument.variable).second) {
      arguments.push_back("&" + value(argument));
    } else {
      copies.push_back({locate(argument, true), argument.type, fmt::format("k{}", temporaries_++)});
      line("var {} = {};", copies.back().name, load(copies.back().from, argument.type));
      arguments.push_back("&" + copies.back().name);
    }
  }

  std::string result = gives ? pin(applied(name, arguments)) : "";
  if (!gives) line("{};", applied(name, arguments));
  for (const Copied& copy : copies) store(copy.from, copy.type, copy.name);
  return result;
}

}  // namespace gimbal::wgsl

// The functions in the core of the language, which every emitter spells for itself.
#include "checker.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

enum class Takes : std::uint8_t { numbers, reals, real_scalars, one_float, one_uint, float_vectors, float3s, any_four };

struct BuiltIn {
  std::size_t arguments;
  Takes takes;
  Scalar result = Scalar::none;  ///< `none` stands for the type of the arguments.
};

const std::map<std::string_view, BuiltIn>& built_ins() {
  static const auto table = [] {
    std::map<std::string_view, BuiltIn> all;
    const auto add = [&](std::initializer_list<std::string_view> names, BuiltIn signature) {
      for (const std::string_view name : names) all.emplace(name, signature);
    };
    add({"abs"}, {1, Takes::numbers});
    add({"min", "max"}, {2, Takes::numbers});
    add({"clamp"}, {3, Takes::numbers});
    add({"floor", "ceil", "sqrt"}, {1, Takes::reals});
    add({"mix", "fma"}, {3, Takes::reals});
    add({"round", "trunc", "sign", "rsqrt"}, {1, Takes::real_scalars});
    add({"is_nan", "is_inf"}, {1, Takes::real_scalars, Scalar::boolean});
    add({"exp", "exp2", "log", "log2", "sin", "cos", "tan", "asin", "acos", "atan", "tanh"}, {1, Takes::one_float});
    add({"pow", "atan2"}, {2, Takes::one_float});
    add({"dot"}, {2, Takes::float_vectors, Scalar::float32});
    add({"length"}, {1, Takes::float_vectors, Scalar::float32});
    add({"normalize"}, {1, Takes::float_vectors});
    add({"cross"}, {2, Takes::float3s});
    add({"xyz"}, {1, Takes::any_four});
    add({"float_bits"}, {1, Takes::one_float, Scalar::uint32});
    add({"bits_float"}, {1, Takes::one_uint, Scalar::float32});
    add({"popcount", "leading_zeros"}, {1, Takes::one_uint});
    add({"mul_hi"}, {2, Takes::one_uint});
    return all;
  }();
  return table;
}

/// What the function takes, or null if `type` is that.
const char* unmet(Takes takes, const Type& type) {
  const bool real = is_number(type) && type.is_real();

  // clang-format off
  switch (takes) {
    case Takes::numbers: return is_number(type) ? nullptr : "numbers or vectors";
    case Takes::reals: return real ? nullptr : "floats, doubles or float vectors";
    case Takes::real_scalars: return real && type.width == 1 ? nullptr : "a float or a double";
    case Takes::one_float: return type.is(Scalar::float32) ? nullptr : "float";
    case Takes::one_uint: return type.is(Scalar::uint32) ? nullptr : "uint";
    case Takes::float_vectors: return real && type.is_vector() ? nullptr : "float vectors";
    case Takes::float3s: return type == Type{Scalar::float32, 3} ? nullptr : "float3";
    case Takes::any_four: return type.is_vector() && type.width == 4 ? nullptr : "a four-component vector";
  }
  // clang-format on
  return nullptr;
}

/// Lets integer literals take the type of the other arguments or, if there are none, the type that the function needs.
void convert_literals(std::vector<Expression>& arguments, Takes takes) {
  const auto other =
      std::ranges::find_if(arguments, [](const Expression& each) { return !each.type.is(Scalar::int32); });
  const Scalar needed = takes == Takes::numbers    ? Scalar::int32
                        : takes == Takes::one_uint ? Scalar::uint32
                                                   : Scalar::float32;
  const Scalar scalar = other != arguments.end() ? other->type.scalar : needed;
  for (Expression& argument : arguments) convert_literal(argument, scalar);
}

bool is_atomic(std::string_view name) {
  return is_one_of(name, {"atomic_add", "atomic_min", "atomic_max", "atomic_and", "atomic_or", "atomic_xor",
                          "atomic_exchange", "atomic_compare_exchange"});
}

bool is_collective(std::string_view name) {
  return is_one_of(name, {"group_sum", "group_min", "group_max", "group_scan", "group_rank"});
}

std::optional<Type> conversion_target(std::string_view name) {
  const std::optional<Type> type = name.starts_with("to_") ? core_type(name.substr(3)) : std::nullopt;
  return type && type->is_vector() ? type : std::nullopt;
}

Expression with_operands(Expression::Kind kind, const Type& type, const Token& name, std::vector<Expression> operands) {
  const bool named = kind != Expression::Kind::convert && kind != Expression::Kind::construct;
  return {kind, type, name.at, std::string(named ? name.text : ""), std::move(operands)};
}

}  // namespace

bool is_core_function(std::string_view name) {
  return built_ins().contains(name) || is_atomic(name) || is_collective(name) || conversion_target(name);
}

std::optional<Expression> Checker::core_call(const ExpressionSyntax& syntax) {
  const Token& name = syntax.token;
  if (const std::optional<Type> type = core_type(name.text))
    return type->is_vector() ? construct(name, *type, values(syntax)) : cast(name, *type, values(syntax));
  if (const std::optional<Type> type = conversion_target(name.text)) return convert_vector(name, *type, values(syntax));
  if (built_ins().contains(name.text)) return built_in(name, values(syntax));
  if (is_atomic(name.text)) return atomic(name, values(syntax));
  if (is_collective(name.text)) return collective(syntax);
  return std::nullopt;
}

Expression Checker::cast(const Token& name, const Type& type, Arguments arguments) {
  require_count(name, 1, arguments.size());
  const Type& from = arguments[0].type;
  if (type.is(Scalar::float32) && is_built_in(from, "fixed_sum"))
    return call_library(name, "_read_sum", std::move(arguments));

  if (type.scalar == Scalar::none || (!from.is(Scalar::boolean) && (!is_number(from) || from.is_vector())))
    fail(name.at, "{} cannot be converted to {}", describe(from), name.text);
  return folded(with_operands(Expression::Kind::convert, type, name, std::move(arguments)));
}

Expression Checker::construct(const Token& name, const Type& type, Arguments arguments) {
  if (arguments.size() == 1 && (arguments[0].type.is_vector() || arguments[0].type.structure))
    fail(name.at, "convert a vector with to_{}(v), or shorten it with a swizzle such as v.xyz", name.text);

  std::uint32_t count = 0;
  std::string parameters;
  std::string parts;
  for (Expression& argument : arguments) {
    require(argument, {type.scalar, argument.type.width}, "this part of the vector");
    parameters += fmt::format("{}{} a{}", count > 0 ? ", " : "", argument.type.name(), count);
    for (std::uint32_t i = 0; i < argument.type.width; ++i)
      parts += fmt::format("{}a{}{}", parts.empty() ? "" : ", ", count,
                           argument.type.is_vector() ? fmt::format("[{}]", i) : "");
    count += argument.type.width;
  }
  if (count != 1 && count != type.width)
    fail(name.at, "'{}' takes {} components, or one for all, not {}", name.text, type.width, count);

  const bool in_core = count == arguments.size() || arguments[0].type.width == 3;
  if (in_core) return with_operands(Expression::Kind::construct, type, name, std::move(arguments));
  return call_generated(fmt::format("{0} joined({1}) {{ return {0}({2}); }}", name.text, parameters, parts), name,
                        std::move(arguments));
}

Expression Checker::convert_vector(const Token& name, const Type& type, Arguments arguments) {
  require_count(name, 1, arguments.size());
  const Type& from = arguments[0].type;
  if (from.structure) return call_library(name, fmt::format("_{}", name.text), std::move(arguments));

  if (from.width != type.width)
    fail(name.at, "'{}' takes a vector of {} components, not {}", name.text, type.width, describe(from));
  return with_operands(Expression::Kind::convert, type, name, std::move(arguments));
}

Expression Checker::built_in(const Token& name, Arguments arguments) {
  const auto [count, takes, result] = built_ins().at(name.text);
  require_count(name, count, arguments.size());
  convert_literals(arguments, takes);
  Type type = std::ranges::max_element(arguments, {}, [](const Expression& each) { return each.type.width; })->type;

  const bool on_scalars = takes == Takes::one_float || takes == Takes::real_scalars;
  if (on_scalars && result == Scalar::none && type.is_vector() && type.is_real())
    return on_each_component(name, type, std::move(arguments));
  if (const char* wanted = unmet(takes, type))
    fail(name.at, "'{}' takes {}, not {}", name.text, wanted, describe(type));
  if (name.text == "abs" && (type.scalar == Scalar::uint32 || type.scalar == Scalar::uint64))
    fail(name.at, "'abs' of a {} changes nothing", type.name());

  for (Expression& argument : arguments) {
    const bool spreads =
        type.is_vector() && argument.type.is(type.scalar) && (takes == Takes::numbers || takes == Takes::reals);
    if (spreads) argument = make(Expression::Kind::construct, type, name.at, "", std::move(argument));
    require(argument, type, fmt::format("this argument of '{}'", name.text));
  }

  if (takes == Takes::any_four) type.width = 3;
  return with_operands(Expression::Kind::built_in, result == Scalar::none ? type : Type{result}, name,
                       std::move(arguments));
}

// That the target is in memory is checked later, once functions have taken the place of their calls.
Expression Checker::atomic(const Token& name, Arguments arguments) {
  require_count(name, name.text == "atomic_compare_exchange" ? 3 : 2, arguments.size());
  const Expression& target = arguments[0];
  const Type type = target.type;
  if (name.text == "atomic_add" && is_built_in(type, "fixed_sum"))
    return call_library(name, "_add_to_sum", std::move(arguments));

  const bool is_component = target.kind == Expression::Kind::member && target.operands[0].type.is_vector();
  if (!kit::root_of(target) || !is_index(type) || is_component)
    fail(name.at, "'{}' works on an int or uint in a view or in shared memory, but not on a vector's component{}",
         name.text, type.is_real() ? "; to add floats, make the element a fixed_sum" : "");
  note_change(target);

  for (Expression& operand : std::span(arguments).subspan(1)) require(operand, type, "the atomic's operand");
  return with_operands(Expression::Kind::atomic, type, name, std::move(arguments));
}

Expression Checker::collective(const ExpressionSyntax& syntax) {
  const Token& name = syntax.token;
  if (in_block_ || (kernel_ && kernel_->lanes == 0))
    fail(name.at, "'{}' stands between the blocks of a kernel with lanes", name.text);
  require_group(name, true);
  if (&syntax != whole_value_)
    fail(name.at, "'{}' must be a statement, or the whole right side of an assignment or declaration", name.text);
  require_count(name, 1, syntax.operands.size());

  const std::size_t effects_before = effects_;
  Expression operand = expression(syntax.operands[0]);
  const Variable* root = kit::root_of(operand);
  const Type type = operand.type;
  const bool ranks = name.text == "group_rank";
  const bool changes = ranks || name.text == "group_scan";
  const bool right_type = type.is(Scalar::uint32) || (!ranks && (type.is(Scalar::int32) || type.is(Scalar::float32)));
  const bool is_component = operand.kind == Expression::Kind::member && operand.operands[0].type.is_vector();
  if (!root || root->storage != Storage::per_lane || !right_type || (changes && is_component) ||
      effects_ != effects_before)
    fail(name.at, "'{}' takes a `per_lane` {}, or one element of such an array", name.text,
         ranks ? "uint" : "float, int or uint");

  return make(Expression::Kind::collective, type, name.at, name.text, std::move(operand));
}

}  // namespace gimbal::kernelc

#include "parser.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

enum class Takes : std::uint8_t { numbers, reals, real_scalars, one_float, one_uint, float_vectors, float3s, any_four };

struct BuiltIn {
  std::size_t arguments;
  Takes takes;
  Base result = Base::none;  ///< `none` stands for the type of the arguments.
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
    add({"is_nan", "is_inf"}, {1, Takes::real_scalars, Base::boolean});
    add({"exp", "exp2", "log", "log2", "sin", "cos", "tan", "asin", "acos", "atan", "tanh"}, {1, Takes::one_float});
    add({"pow", "atan2"}, {2, Takes::one_float});
    add({"dot"}, {2, Takes::float_vectors, Base::float32});
    add({"length"}, {1, Takes::float_vectors, Base::float32});
    add({"normalize"}, {1, Takes::float_vectors});
    add({"cross"}, {2, Takes::float3s});
    add({"xyz"}, {1, Takes::any_four});
    add({"float_bits"}, {1, Takes::one_float, Base::uint32});
    add({"bits_float"}, {1, Takes::one_uint, Base::float32});
    add({"popcount", "leading_zeros"}, {1, Takes::one_uint});
    add({"mul_hi"}, {2, Takes::one_uint});
    return all;
  }();
  return table;
}

bool is_real(const Type& type) {
  return type.is_number() && (type.base == Base::float32 || type.base == Base::float64);
}

/// What the function takes, or null if `type` is that.
const char* unmet(Takes takes, const Type& type) {
  switch (takes) {
    case Takes::numbers:
      return type.is_number() ? nullptr : "numbers or vectors";
    case Takes::reals:
      return is_real(type) ? nullptr : "floats, doubles or float vectors";
    case Takes::real_scalars:
      return is_real(type) && type.width == 1 ? nullptr : "a float or a double";
    case Takes::one_float:
      return type.is(Base::float32) ? nullptr : "float";
    case Takes::one_uint:
      return type.is(Base::uint32) ? nullptr : "uint";
    case Takes::float_vectors:
      return is_real(type) && type.is_vector() ? nullptr : "float vectors";
    case Takes::float3s:
      return type == Type{Base::float32, 3} ? nullptr : "float3";
    case Takes::any_four:
      return type.is_vector() && type.width == 4 ? nullptr : "a four-component vector";
  }
  return nullptr;
}

bool is_atomic(std::string_view name) {
  return is_one_of(name, {"atomic_add", "atomic_min", "atomic_max", "atomic_and", "atomic_or", "atomic_xor",
                          "atomic_exchange", "atomic_compare_exchange"});
}

bool is_collective(std::string_view name) {
  return is_one_of(name, {"group_sum", "group_min", "group_max", "group_scan", "group_rank"});
}

std::optional<Type> conversion_target(std::string_view name) {
  const std::optional<Type> type = name.starts_with("to_") ? built_in_type(name.substr(3)) : std::nullopt;
  return type && type->is_vector() ? type : std::nullopt;
}

void require_count(const Token& name, std::size_t wanted, std::size_t given) {
  if (given != wanted)
    fail(name.at, "'{}' takes {} argument{}, not {}", name.text, wanted, wanted == 1 ? "" : "s", given);
}

}  // namespace

bool is_built_in_function(std::string_view name) {
  return built_ins().contains(name) || is_atomic(name) || is_collective(name) || conversion_target(name);
}

Value Parser::call() {
  const Token& name = code_.peek();
  if (built_in_type(name.text)) return construct();
  if (const std::optional<Type> type = conversion_target(name.text)) return convert_vector(*type);
  if (built_ins().contains(name.text)) return built_in();
  if (is_atomic(name.text)) return atomic();
  if (is_collective(name.text)) return collective();
  const Symbol* symbol = find(name.text);
  if (!symbol || symbol->kind != Symbol::Kind::function)
    fail(name.at, "'{}' is not a built-in function, nor one defined before this line", name.text);
  if (!symbol->defined) fail(name.at, "'{}' calls itself, and there is no recursion", name.text);
  return call_function(*symbol);
}

// Takes the function's name too.
std::vector<Value> Parser::arguments() {
  code_.next();
  code_.expect("(");
  std::vector<Value> values;
  while (!code_.accept(")")) {
    if (!values.empty() && !code_.accept(",")) code_.unexpected("',' or ')'");
    values.push_back(assignment());
  }
  return values;
}

std::vector<Value> Parser::loaded_arguments(const Token& name, std::size_t count) {
  std::vector<Value> values = arguments();
  require_count(name, count, values.size());
  for (Value& value : values) value = load(value);
  return values;
}

Value Parser::construct() {
  const std::size_t first = code_.position();
  const Token& name = code_.peek();
  const Type type = *built_in_type(name.text);
  note_type(type);
  std::vector<Value> values = arguments();
  for (Value& each : values) each = load(each);
  Value value = since(first, type);
  if (type.is_vector()) {
    const bool extends = type.width == 4 && values.size() == 2;
    if (values.size() == 1 && values[0].type.is_vector())
      fail(name.at, "convert a vector with to_{}(v), or shorten it with xyz(v)", name.text);
    if (!extends && values.size() != 1) require_count(name, type.width, values.size());
    for (const Value& each : values)
      require(each, {type.base, extends && &each == values.data() ? 3U : 1U}, "this part of the vector");
  } else {
    require_count(name, 1, values.size());
    const Type& from = values[0].type;
    if (type.base == Base::none || (!from.is(Base::boolean) && (!from.is_number() || from.is_vector())))
      fail(name.at, "{} cannot be converted to {}", from.describe(), name.text);
    value.constant = values[0].constant;
    if (from.is_index() && type.is_index()) value.slope = values[0].slope;
    if (const auto number = values[0].number; number && type.is_index())
      value.number =
          type.is(Base::int32) ? std::int64_t{static_cast<std::int32_t>(*number)} : static_cast<std::uint32_t>(*number);
  }
  code_.replace(
      first, spelled(fmt::format("(k_{}", name.text), type.is_vector() ? fmt::format("host::make<{}>", name.text)
                                                                       : fmt::format("host::to<{}>", type.cpp_name())));
  code_.wrap(first, value.last, {}, {")"});
  return value;
}

Value Parser::convert_vector(const Type& type) {
  const std::size_t first = code_.position();
  const Token& name = code_.peek();
  const Type from = loaded_arguments(name, 1)[0].type;
  if (from.width != type.width)
    fail(name.at, "'{}' takes a vector of {} components, not {}", name.text, type.width, from.describe());
  code_.replace(first, spelled(fmt::format("k_{}", name.text), fmt::format("host::convert<{}>", type.name())));
  return since(first, type);
}

Value Parser::built_in() {
  const std::size_t first = code_.position();
  const Token& name = code_.peek();
  const BuiltIn& signature = built_ins().at(name.text);
  const std::vector<Value> values = loaded_arguments(name, signature.arguments);
  Type type = std::ranges::max(values, {}, [](const Value& each) { return each.type.width; }).type;
  if (const char* wanted = unmet(signature.takes, type))
    fail(name.at, "'{}' takes {}, not {}", name.text, wanted, type.describe());
  for (const Value& each : values) {
    if (type.is_vector() && each.type.is(type.base) &&
        (signature.takes == Takes::numbers || signature.takes == Takes::reals)) {
      code_.wrap(each.first, each.last,
                 spelled(fmt::format("(k_{}(", type.name()), fmt::format("host::make<{}>(", type.name())),
                 spelled("))", ")"));
    } else {
      require(each, type, fmt::format("this argument of '{}'", name.text));
    }
  }

  const bool on_integers = signature.takes == Takes::numbers && !is_real(type);
  const bool tests_double = signature.result == Base::boolean && type.is(Base::float64);
  code_.replace(first, spelled(fmt::format("k_{}{}",
                                           on_integers    ? "i"
                                           : tests_double ? "double_"
                                                          : "",
                                           name.text),
                               fmt::format("host::{}", name.text)));
  if (on_integers && name.text == "abs") {
    if (type.base == Base::uint32 || type.base == Base::uint64)
      fail(name.at, "'abs' of a {} changes nothing", type.name());
    code_.wrap(first, code_.last(), {fmt::format("(k_{}{}(", type.is_vector() ? "to_" : "", type.name())}, {"))"});
  }
  if (signature.takes == Takes::any_four) type.width = 3;
  return since(first, signature.result == Base::none ? type : Type{signature.result});
}

Value Parser::atomic() {
  const std::size_t first = code_.position();
  const Token& name = code_.peek();
  const std::vector<Value> values = arguments();
  require_count(name, name.text == "atomic_compare_exchange" ? 3 : 2, values.size());
  const Value& target = values[0];
  const bool shared = target.place && target.place->kind == Symbol::Kind::shared;
  if (!(shared || (target.place && target.place->kind == Symbol::Kind::view)) || !target.type.is_index() ||
      target.component)
    fail(name.at, "'{}' works on an int or uint in a view or in shared memory, but not on a vector's component",
         name.text);
  for (std::size_t index = 1; index < values.size(); ++index)
    require(load(values[index]), target.type, "the atomic's operand");
  access(target, Use::atomic);
  forbid_vectorising();
  // One thread runs a whole group, so on the host shared memory needs no lock.
  code_.replace(first, spelled(fmt::format("k_{}", name.text),
                               fmt::format("host::{}<{}>", name.text, shared ? "Plain" : "Locked")));
  return since(first, target.type);
}

Value Parser::collective() {
  const std::size_t first = code_.position();
  const Token& name = code_.peek();
  if (!kernel_ || kernel_->lanes == 0 || block_)
    fail(name.at, "'{}' stands between the blocks of a kernel with lanes", name.text);
  const bool may_start_here = first == collective_token_;
  const std::size_t effects_before = side_effects_;
  per_lane_token_ = first + 2;
  const std::vector<Value> values = arguments();
  if (!may_start_here || !is_one_of(code_.peek().text, {";", ","}))
    fail(name.at, "'{}' must be a statement, or the whole right side of an assignment or declaration", name.text);
  require_count(name, 1, values.size());
  const Value& value = values[0];
  const bool ranks = name.text == "group_rank";
  const bool right_type =
      value.type.is(Base::uint32) || (!ranks && (value.type.is(Base::int32) || value.type.is(Base::float32)));
  const bool changes = ranks || name.text == "group_scan";
  if (!value.place || value.place->kind != Symbol::Kind::per_lane || !right_type || (changes && value.component) ||
      side_effects_ != effects_before)
    fail(name.at, "'{}' takes a `per_lane` {}, or one element of such an array", name.text,
         ranks ? "uint" : "float, int or uint");
  kernel_->uses_collectives = true;
  code_.replace(first, spelled(fmt::format("k_{}_{}", name.text, value.type.name()),
                               fmt::format("host::{}<{}>", name.text, kernel_->lanes)));
  code_.wrap(value.first, value.last,
             spelled(changes ? "K_SCRATCH K_REFERENCE(" : "K_SCRATCH (", "[&](uint lane) -> auto& { return "),
             spelled(")", "; }"));
  return since(first, value.type);
}

void Parser::pass_by_reference(const Value& argument, const Token& function) {
  const bool in_memory =
      argument.place && (argument.place->kind == Symbol::Kind::view || argument.place->kind == Symbol::Kind::shared);
  if (in_memory || argument.component)
    fail(at(argument),
         "an `inout` argument of '{}' is a local variable, not a view's element, shared memory or a vector's component",
         function.text);
  access(argument, Use::update);
  code_.wrap(argument.first, argument.last, {"K_REFERENCE("}, {")"});
}

Value Parser::call_function(const Symbol& function) {
  const std::size_t first = code_.position();
  const Token& name = code_.peek();
  const std::vector<Value> values = arguments();
  require_count(name, function.parameters.size(), values.size());
  std::vector<const Value*> references;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Symbol& parameter = function.parameters[index];
    const Value& value = values[index];
    require(value, parameter.type, fmt::format("argument '{}' of '{}'", parameter.name, name.text));
    if (parameter.kind != Symbol::Kind::inout) {
      load(value);
      continue;
    }
    for (const Value* other : references)
      if (code_.same_tokens(value.first, value.last, other->first, other->last))
        fail(at(value), "one variable cannot be two `inout` arguments, since some devices copy them");
    references.push_back(&value);
    pass_by_reference(value, name);
  }
  use_helper(function);
  code_.wrap(first, first, {"u_"}, {});
  return since(first, function.type);
}

}  // namespace gimbal::kernelc

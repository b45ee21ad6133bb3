#include "program.hpp"

#include <fmt/core.h>

// A program as neutral text, for the back ends that compile kernels at run time.
namespace gimbal::compute::detail {
namespace {

/// {0} to {2} are the inputs, {3} is the name of the result's type and {4} that of the first input's.
std::string_view pattern_of(Op op, Type type, Type input) {
  const bool integer = type == Type::int32 || type == Type::uint32;
  // clang-format off
  switch (op) {
    case Op::convert:
      if (type == Type::boolean) return "{0} != (k_{4}(0))";
      return input == Type::boolean ? "{0} ? (k_{3}(1)) : (k_{3}(0))" : "(k_{3}({0}))";
    case Op::negate: return integer ? "(k_{3}(0u - (k_uint({0}))))" : "-{0}";
    case Op::logical_not: return "!{0}";
    case Op::bit_not: return "~{0}";
    case Op::abs: return integer ? "(k_int(k_iabs({0})))" : "k_abs({0})";
    case Op::sign: return "{0} > (k_{3}(0)) ? (k_{3}(1)) : {0} < (k_{3}(0)) ? (k_{3}(-1)) : (k_{3}(0))";
    case Op::floor: return "k_floor({0})";
    case Op::ceil: return "k_ceil({0})";
    case Op::round: return "k_round({0})";
    case Op::trunc: return "k_trunc({0})";
    case Op::sqrt: return "k_sqrt({0})";
    case Op::rsqrt: return "k_rsqrt({0})";
    case Op::exp: return "k_exp({0})";
    case Op::exp2: return "k_exp2({0})";
    case Op::log: return "k_log({0})";
    case Op::log2: return "k_log2({0})";
    case Op::sin: return "k_sin({0})";
    case Op::cos: return "k_cos({0})";
    case Op::tan: return "k_tan({0})";
    case Op::asin: return "k_asin({0})";
    case Op::acos: return "k_acos({0})";
    case Op::atan: return "k_atan({0})";
    case Op::tanh: return "k_tanh({0})";
    case Op::is_nan: return "k_is_nan({0})";
    case Op::is_inf: return "k_is_inf({0})";
    case Op::add: return integer ? "(k_{3}((k_uint({0})) + (k_uint({1}))))" : "{0} + {1}";
    case Op::subtract: return integer ? "(k_{3}((k_uint({0})) - (k_uint({1}))))" : "{0} - {1}";
    case Op::multiply: return integer ? "(k_{3}((k_uint({0})) * (k_uint({1}))))" : "{0} * {1}";
    case Op::divide:
      if (type == Type::int32) return "{1} == 0 ? 0 : {1} == -1 ? (k_int(0u - (k_uint({0})))) : {0} / {1}";
      return integer ? "{1} == 0u ? 0u : {0} / {1}" : "{0} / {1}";
    case Op::min: return integer ? "k_imin({0}, {1})" : "k_min({0}, {1})";
    case Op::max: return integer ? "k_imax({0}, {1})" : "k_max({0}, {1})";
    case Op::pow:  // As in C++. The kernel language's takes no negative base.
      return "{1} == 0.0f ? 1.0f : k_pow(k_abs({0}), {1}) * ({0} >= 0.0f || {1} == 2.0f * k_floor({1} * 0.5f) ? 1.0f : "
             "{1} == k_floor({1}) ? -1.0f : k_bits_float(0x7FC00000u))";
    case Op::atan2: return "k_atan2({0}, {1})";
    case Op::bit_and: return "{0} & {1}";
    case Op::bit_or: return "{0} | {1}";
    case Op::bit_xor: return "{0} ^ {1}";
    case Op::shift_left: return "(k_{3}((k_uint({0})) << ((k_uint({1})) & 31u)))";
    case Op::shift_right: return "{0} >> ((k_uint({1})) & 31u)";
    case Op::less: return "{0} < {1}";
    case Op::less_equal: return "{0} <= {1}";
    case Op::equal: return "{0} == {1}";
    case Op::not_equal: return "{0} != {1}";
    case Op::logical_and: return "{0} && {1}";
    case Op::logical_or: return "{0} || {1}";
    default: return "{0} ? {1} : {2}";
  }
  // clang-format on
}

/// The text for one of an item's elements, whose locals end in its number.
class ElementText {
public:
  ElementText(const Program& program, std::uint32_t number) : program_(program), number_(number) {}

  /// An item's elements lie `item_count` apart, so that neighbouring lanes touch neighbouring words. Only the last may
  /// be past the end; it then repeats the first and stores nothing.
  std::string place() const {
    std::string text = fmt::format("uint u_at{0} = k_item + {0}u * k_item_count;\n", number_);
    if (guarded())
      text += fmt::format("bool u_inside = u_at{0} < u_count;\nu_at{0} = u_inside ? u_at{0} : k_item;\n", number_);
    return text +
           fmt::format("uint u_row{0} = u_at{0} / u_columns;\nuint u_column{0} = u_at{0} - u_row{0} * u_columns;\n",
                       number_);
  }

  std::string values(bool loads) const {
    std::string text;
    for (std::uint32_t i = 0; i < program_.instructions.size(); ++i) {
      const Instruction& instruction = program_.instructions[i];
      if ((instruction.op == Op::load) == loads)
        text += fmt::format("{} {} = {};\n", type_name(instruction.type), value(i), formula(instruction));
    }
    return text;
  }

  std::string stores() const {
    std::string text;
    for (std::uint32_t i = 0; i < program_.views.size(); ++i)
      if (program_.views[i].stored != no_value)
        text += fmt::format("{} = {};\n", element(i), value(program_.views[i].stored));
    return guarded() ? fmt::format("if (u_inside) {{\n{}}}\n", text) : text;
  }

private:
  bool guarded() const { return number_ != 0 && number_ + 1 == program_.elements_per_item; }
  std::string value(std::uint32_t id) const { return fmt::format("u_value{}_{}", id, number_); }

  std::string element(std::uint32_t view) const {
    switch (program_.views[view].addressing) {
      case Addressing::dense:
        return fmt::format("u_view{}(u_at{})", view, number_);
      case Addressing::single:
        return fmt::format("u_view{}(0u)", view);
      default:
        return fmt::format("u_view{0}(u_row{1} * u_row_stride{0} + u_column{1} * u_column_stride{0})", view, number_);
    }
  }

  std::string formula(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::load:
        return element(instruction.source);
      case Op::scalar:
        return fmt::format("u_scalar{}", instruction.source);
      case Op::element_index:
        return fmt::format("u_first_element + u_row{0} * u_width + u_column{0}", number_);
      case Op::row_index:
        return fmt::format("u_first_row + u_row{}", number_);
      case Op::column_index:
        return fmt::format("u_first_column + u_column{}", number_);
      default:
        const auto [a, b, c] = instruction.inputs;
        const Type input = program_.instructions[a].type;
        return fmt::format(fmt::runtime(pattern_of(instruction.op, instruction.type, input)), value(a), value(b),
                           value(c), type_name(instruction.type), type_name(input));
    }
  }

  const Program& program_;
  std::uint32_t number_;
};

}  // namespace

std::string_view type_name(Type type) {
  constexpr std::array<std::string_view, 5> names{"bool", "int", "uint", "float", "double"};
  return names.at(static_cast<std::size_t>(type));
}

std::string kernel_body(const Program& program) {
  // All loads come first, so that they are in flight together.
  std::string loads;
  std::string work;
  for (std::uint32_t number = 0; number < program.elements_per_item; ++number) {
    const ElementText element(program, number);
    loads += element.place() + element.values(true);
    work += element.values(false) + element.stores();
  }
  return loads + work;
}

}  // namespace gimbal::compute::detail

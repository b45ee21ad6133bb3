#include "program.hpp"

#include <fmt/format.h>

// A program as source in the kernel language, for the back ends that compile kernels at run time.
namespace gimbal::compute::detail {
namespace {

/// {0} to {2} are the inputs, {3} is the name of the result's type and {4} that of the first input's.
std::string_view pattern_of(Op op, Type type, Type input) {
  const bool integer = type == Type::int32 || type == Type::uint32;
  // clang-format off
  switch (op) {
    case Op::convert:
      if (type == Type::boolean) return "{0} != {4}(0)";
      return input == Type::boolean ? "{0} ? {3}(1) : {3}(0)" : "{3}({0})";
    case Op::negate: return integer ? "{3}(0u - uint({0}))" : "-{0}";
    case Op::logical_not: return "!{0}";
    case Op::bit_not: return "~{0}";
    case Op::abs: return "abs({0})";
    case Op::sign: return "{0} > {3}(0) ? {3}(1) : {0} < {3}(0) ? {3}(-1) : {3}(0)";
    case Op::floor: return "floor({0})";
    case Op::ceil: return "ceil({0})";
    case Op::round: return "round({0})";
    case Op::trunc: return "trunc({0})";
    case Op::sqrt: return "sqrt({0})";
    case Op::rsqrt: return "rsqrt({0})";
    case Op::exp: return "exp({0})";
    case Op::exp2: return "exp2({0})";
    case Op::log: return "log({0})";
    case Op::log2: return "log2({0})";
    case Op::sin: return "sin({0})";
    case Op::cos: return "cos({0})";
    case Op::tan: return "tan({0})";
    case Op::asin: return "asin({0})";
    case Op::acos: return "acos({0})";
    case Op::atan: return "atan({0})";
    case Op::tanh: return "tanh({0})";
    case Op::is_nan: return "is_nan({0})";
    case Op::is_inf: return "is_inf({0})";
    case Op::add: return integer ? "{3}(uint({0}) + uint({1}))" : "{0} + {1}";
    case Op::subtract: return integer ? "{3}(uint({0}) - uint({1}))" : "{0} - {1}";
    case Op::multiply: return integer ? "{3}(uint({0}) * uint({1}))" : "{0} * {1}";
    case Op::divide:
      if (type == Type::int32) return "{1} == 0 ? 0 : {1} == -1 ? int(0u - uint({0})) : {0} / {1}";
      return integer ? "{1} == 0u ? 0u : {0} / {1}" : "{0} / {1}";
    case Op::min: return "min({0}, {1})";
    case Op::max: return "max({0}, {1})";
    case Op::pow:  // As in C++. The kernel language's takes no negative base.
      return "{1} == 0.0f ? 1.0f : pow(abs({0}), {1}) * ({0} >= 0.0f || {1} == 2.0f * floor({1} * 0.5f) ? 1.0f : "
             "{1} == floor({1}) ? -1.0f : bits_float(0x7FC00000u))";
    case Op::atan2: return "atan2({0}, {1})";
    case Op::bit_and: return "{0} & {1}";
    case Op::bit_or: return "{0} | {1}";
    case Op::bit_xor: return "{0} ^ {1}";
    case Op::shift_left: return "{3}(uint({0}) << (uint({1}) & 31u))";
    case Op::shift_right: return "{0} >> (uint({1}) & 31u)";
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

/// The text for one of an item's elements, whose locals end in its number. A run is one element, or one vector of them.
class ElementText {
public:
  ElementText(const Program& program, std::uint32_t run, std::uint32_t component)
      : program_(program), run_(run), component_(component), number_(run * program.width + component) {}

  std::string place() const {
    return fmt::format(
        "uint at{0} = run{1} * {2}u + {3}u;\nuint row{0} = at{0} / columns;\n"
        "uint column{0} = at{0} - row{0} * columns;\n",
        number_, run_, program_.width, component_);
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

  std::string value(std::uint32_t id) const { return fmt::format("value{}_{}", id, number_); }

  std::string address(std::uint32_t view) const {
    switch (program_.views[view].addressing) {
      case Addressing::dense:
        return fmt::format("view{}[run{}]", view, run_);
      case Addressing::single:
        return fmt::format("view{}[0u]", view);
      default:
        return fmt::format("view{0}[row{1} * row_stride{0} + column{1} * column_stride{0}]", view, number_);
    }
  }

private:
  std::string formula(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::load:
        if (!program_.has_vectors(instruction.source)) return address(instruction.source);
        return fmt::format("vector{}_{}.{}", instruction.source, run_, "xyzw"[component_]);
      case Op::scalar:
        return fmt::format("scalar{}", instruction.source);
      case Op::element_index:
        return fmt::format("first_element + row{0} * width + column{0}", number_);
      case Op::row_index:
        return fmt::format("first_row + row{}", number_);
      case Op::column_index:
        return fmt::format("first_column + column{}", number_);
      default:
        const auto [a, b, c] = instruction.inputs;
        const Type input = program_.instructions[a].type;
        return fmt::format(fmt::runtime(pattern_of(instruction.op, instruction.type, input)), value(a), value(b),
                           value(c), type_name(instruction.type), type_name(input));
    }
  }

  const Program& program_;
  std::uint32_t run_;
  std::uint32_t component_;
  std::uint32_t number_;
};

/// An item's runs lie `item_count` apart, so that neighbouring lanes touch neighbouring memory. Only the last may be
/// past the end; it then repeats the first and stores nothing.
std::string loads_of(const Program& program, std::uint32_t run) {
  std::string text = fmt::format("uint run{0} = item + {0}u * item_count;\n", run);
  if (may_pass_the_end(program, run))
    text += fmt::format("bool inside = run{0} * {1}u < count;\nrun{0} = inside ? run{0} : item;\n", run, program.width);
  for (std::uint32_t view = 0; view < program.views.size(); ++view)
    if (program.views[view].loaded && program.has_vectors(view))
      text +=
          fmt::format("{0} vector{1}_{2} = view{1}[run{2}];\n", type_name(program.views[view].type, true), view, run);
  for (std::uint32_t component = 0; component < program.width; ++component) {
    const ElementText element(program, run, component);
    text += element.place() + element.values(true);
  }
  return text;
}

std::string stores_of(const Program& program, std::uint32_t run) {
  std::string text;
  for (std::uint32_t view = 0; view < program.views.size(); ++view) {
    if (program.views[view].stored == no_value) continue;
    const auto part = [&](std::uint32_t component) {
      return ElementText(program, run, component).value(program.views[view].stored);
    };
    const std::string value = program.has_vectors(view)
                                  ? fmt::format("{}({}, {}, {}, {})", type_name(program.views[view].type, true),
                                                part(0), part(1), part(2), part(3))
                                  : part(0);
    text += fmt::format("{} = {};\n", ElementText(program, run, 0).address(view), value);
  }
  return may_pass_the_end(program, run) ? fmt::format("if (inside) {{\n{}}}\n", text) : text;
}

}  // namespace

bool may_pass_the_end(const Program& program, std::uint32_t run) { return run != 0 && run + 1 == program.runs; }

std::string_view type_name(Type type, bool vector) {
  constexpr std::array<std::string_view, 5> names{"bool", "int", "uint", "float", "double"};
  constexpr std::array<std::string_view, 4> vectors{"", "int4", "uint4", "float4"};
  return vector ? vectors.at(static_cast<std::size_t>(type)) : names.at(static_cast<std::size_t>(type));
}

std::string kernel_body(const Program& program) {
  // All loads come first, so that they are in flight together.
  std::string text;
  for (std::uint32_t run = 0; run < program.runs; ++run) text += loads_of(program, run);
  for (std::uint32_t run = 0; run < program.runs; ++run) {
    for (std::uint32_t component = 0; component < program.width; ++component)
      text += ElementText(program, run, component).values(false);
    text += stores_of(program, run);
  }
  return text;
}

}  // namespace gimbal::compute::detail

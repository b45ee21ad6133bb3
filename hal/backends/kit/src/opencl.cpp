#include <gimbal/backend_kit/languages.hpp>

#include "device_emitter.hpp"

#include <algorithm>

namespace gimbal::kit {
namespace {

class OpenclEmitter final : public CEmitter {
public:
  OpenclEmitter(const Kernel& kernel, const CDialect& dialect) : CEmitter(kernel, dialect.item_lanes) {}

  std::string run(bool subgroups) {
    std::string head =
        fmt::format("__kernel __attribute__((reqd_work_group_size(K_LANES, 1, 1))) void gimbal_{}(", kernel_.name);
    std::string start;
    for (const Variable* each : kernel_.parameters) {
      if (each->storage == Storage::argument) {
        head += declarator(*each) + ", ";
        continue;
      }
      head += fmt::format("__global {0}* {1}u_{2}, ulong o_{2}, ", element_type(*each),
                          is_private(*each) ? "restrict " : "", each->name);
      start +=
          fmt::format("  u_{1} = (__global {0}*)((__global char*)u_{1} + o_{1});\n", element_type(*each), each->name);
    }
    return program("opencl", subgroups, head, start);
  }

private:
  std::string type_name(const Type& type) override {
    return (type.structure ? "struct " : "") + Emitter::type_name(type);
  }

  void write_struct(const Struct& structure) override {
    write(fmt::format("struct u_{} {{", structure.name));
    for (const Member& member : structure.members)
      write(fmt::format(" {} {}{};", type_name(member.type), name_of(member), member.type.extents_text()));
    write(" };\n");
  }

  void write_table(const Variable& table) override {
    write("__constant ");
    Emitter::write_table(table);
  }

  // A reference is a pointer.
  std::string reference(std::string place) override { return "&" + place; }
  std::string variable(const Variable& variable) override {
    return variable.storage == Storage::reference ? fmt::format("(*{})", name_of(variable)) : name_of(variable);
  }
  std::string declarator(const Variable& declared) override {
    return fmt::format("{} {}{}", type_name(declared.type), variable(declared), declared.type.extents_text());
  }

  std::string construct(const Expression& vector) override { return CEmitter::convert(vector); }
  std::string convert(const Expression& conversion) override {
    if (!conversion.type.is_vector()) return CEmitter::convert(conversion);
    return fmt::format("convert_{}({})", conversion.type.name(), operands(conversion));
  }

  std::string built_in(const Expression& call) override {
    static constexpr Renamed names[]{{"abs", "fabs"},   {"min", "fmin"},  {"max", "fmax"},
                                     {"round", "rint"}, {"mix", "k_mix"}, {"float_bits", "as_uint"}};
    static constexpr Renamed integer_names[]{{"bits_float", "as_float"}, {"leading_zeros", "clz"}};
    static constexpr Renamed fast_names[]{
        {"exp", "native_exp"},   {"exp2", "native_exp2"},   {"log", "native_log"},     {"log2", "native_log2"},
        {"pow", "native_powr"},  {"sin", "native_sin"},     {"cos", "native_cos"},     {"tan", "native_tan"},
        {"sqrt", "native_sqrt"}, {"rsqrt", "native_rsqrt"}, {"length", "fast_length"}, {"normalize", "fast_normalize"}};
    const Type& operand = call.operands[0].type;

    if (call.text == "xyz") return fmt::format("({}).xyz", operands(call));
    // Of the integers, `abs` gives the unsigned kind.
    if (!operand.is_real())
      return call.text == "abs" ? fmt::format("as_{}(abs({}))", operand.name(), operands(call))
                                : renamed(call, integer_names);
    if (call.text == "is_nan" || call.text == "is_inf")
      return fmt::format("{}{}({})", operand.scalar == Scalar::float64 ? "double_" : "", call.text, operands(call));

    const bool fast = kernel_.fast_math && operand.scalar == Scalar::float32 &&
                      std::ranges::count(fast_names, call.text, &Renamed::first) != 0;
    return fast ? renamed(call, fast_names) : renamed(call, names);
  }

  std::string atomic(const Expression& call) override {
    const std::string name = call.text == "atomic_exchange"           ? "atomic_xchg"
                             : call.text == "atomic_compare_exchange" ? "atomic_cmpxchg"
                                                                      : call.text;
    return fmt::format("{}(&{}, {})", name, used(call.operands[0], Use::atomic), operands(call, 1));
  }

  std::string barrier(Barrier kind) override {
    return kind == Barrier::views ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
                                  : "barrier(CLK_LOCAL_MEM_FENCE);";
  }
};

}  // namespace

std::string opencl_kernel(const KernelSource& source, const CDialect& dialect) {
  const Kernel kernel = read_kernel(source);
  return OpenclEmitter(kernel, dialect).run(dialect.subgroups);
}

}  // namespace gimbal::kit

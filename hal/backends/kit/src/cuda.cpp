#include <gimbal/backend_kit/languages.hpp>

#include "device_emitter.hpp"

#include <algorithm>

namespace gimbal::kit {
namespace {

class CudaEmitter final : public CEmitter {
public:
  CudaEmitter(const Kernel& kernel, const CDialect& dialect) : CEmitter(kernel, dialect.item_lanes) {}

  std::string run(bool subgroups) {
    std::string head = fmt::format("extern \"C\" __global__ void __launch_bounds__(K_LANES) gimbal_{}(", kernel_.name);
    for (const Variable* each : kernel_.parameters) {
      head += each->storage == Storage::argument
                  ? declarator(*each) + ", "
                  : fmt::format("{}* {}{}, ", element_type(*each), is_private(*each) ? "__restrict__ " : "",
                                name_of(*each));
    }
    return program("cuda", subgroups, head, "#ifdef K_ON_ENTRY\nK_ON_ENTRY\n#endif\n");
  }

private:
  // The host's long, which CUDA follows, may have 32 bits.
  std::string type_name(const Type& type) override {
    if (type.scalar == Scalar::int64) return "long long";
    return type.scalar == Scalar::uint64 ? "unsigned long long" : Emitter::type_name(type);
  }

  std::string literal(const Type& type, Number number) override {
    const std::string text = Emitter::literal(type, number);
    const bool wide = type.scalar == Scalar::int64 || type.scalar == Scalar::uint64;
    return wide ? fmt::format("(({}){})", type_name(type), text) : text;
  }

  std::string convert(const Expression& conversion) override {
    if (!conversion.type.is_vector()) return CEmitter::convert(conversion);
    return fmt::format("k_to_{}({})", conversion.type.name(), operands(conversion));
  }

  // A table may call no function.
  std::string construct(const Expression& vector) override {
    return in_table_ ? list(vector) : fmt::format("k_{}({})", vector.type.name(), operands(vector));
  }

  void write_table(const Variable& table) override {
    in_table_ = true;
    write("__device__ ");
    Emitter::write_table(table);
    in_table_ = false;
  }

  std::string built_in(const Expression& call) override {
    static constexpr Renamed names[]{{"round", "rint"},
                                     {"tanh", "tanhf"},
                                     {"float_bits", "__float_as_uint"},
                                     {"bits_float", "__uint_as_float"},
                                     {"mul_hi", "__umulhi"}};
    static constexpr Renamed fast_names[]{{"exp", "__expf"},   {"exp2", "exp2f"}, {"log", "__logf"},
                                          {"log2", "__log2f"}, {"pow", "__powf"}, {"sin", "__sinf"},
                                          {"cos", "__cosf"},   {"tan", "__tanf"}, {"tanh", "fast_tanh"}};
    const bool fast = kernel_.fast_math && std::ranges::count(fast_names, call.text, &Renamed::first) != 0;
    return fast ? renamed(call, fast_names) : renamed(call, names);
  }

  std::string atomic(const Expression& call) override {
    static constexpr Renamed names[]{{"atomic_add", "atomicAdd"},       {"atomic_min", "atomicMin"},
                                     {"atomic_max", "atomicMax"},       {"atomic_and", "atomicAnd"},
                                     {"atomic_or", "atomicOr"},         {"atomic_xor", "atomicXor"},
                                     {"atomic_exchange", "atomicExch"}, {"atomic_compare_exchange", "atomicCAS"}};
    return fmt::format("{}(&{}, {})", std::ranges::find(names, call.text, &Renamed::first)->second,
                       used(call.operands[0], Use::atomic), operands(call, 1));
  }

  std::string barrier(Barrier /*kind*/) override { return "__syncthreads();"; }

  bool in_table_ = false;
};

}  // namespace

std::string cuda_kernel(const KernelSource& source, const CDialect& dialect) {
  const Kernel kernel = read_kernel(source);
  return CudaEmitter(kernel, dialect).run(dialect.subgroups);
}

}  // namespace gimbal::kit

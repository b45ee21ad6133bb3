#include <gimbal/backend_kit/languages.hpp>

#include "device_emitter.hpp"

#include <algorithm>
#include <bit>

namespace gimbal::kit {
namespace {

class GlslEmitter final : public DeviceEmitter {
public:
  GlslEmitter(const Kernel& kernel, const GlslDialect& dialect)
      : DeviceEmitter(kernel, dialect.item_lanes), dialect_(dialect) {
    for (const Variable* each : kernel.parameters)
      if (each->storage == Storage::view) views_.push_back(each);
  }

  std::string run() {
    // Whatever the width of a subgroup, these sizes fill all of them or part of just one.
    const bool subgroups =
        dialect_.subgroups && !kernel_.needs.collectives.empty() && (std::has_single_bit(lanes_) || lanes_ % 128 == 0);

    std::string text = header(subgroups) + settings(subgroups);
    if (dialect_.subgroup_lanes != 0) text += fmt::format("#define K_SUBGROUP_LANES {}u\n", dialect_.subgroup_lanes);
    text += fmt::format("layout(local_size_x = {}) in;\n{}", lanes_, prelude("glsl"));
    text += definitions(kernel_.needs);
    text += shared_variables("shared");
    text += collectives();
    text += blocks_and_entry();
    text += entry_body("gl_WorkGroupID.x");

    for (std::size_t i = 0; i < files_.size(); ++i)
      text += fmt::format("// File {} is {}\n", i + 1, string_literal(files_[i]));
    return text;
  }

private:
  std::string header(bool subgroups) const {
    std::string text = dialect_.vulkan ? "#version 450\n" : dialect_.es ? "#version 320 es\n" : "#version 430\n";
    const auto need = [&](std::string_view extension) {
      text += fmt::format("#extension GL_{} : require\n", extension);
    };
    if (dialect_.vulkan) need("EXT_control_flow_attributes");
    if (dialect_.vulkan) need("KHR_memory_scope_semantics");
    if (kernel_.needs.int64) need("ARB_gpu_shader_int64");
    if (subgroups)
      for (const char* part : {"basic", "ballot", "shuffle"}) need(fmt::format("KHR_shader_subgroup_{}", part));
    if (dialect_.es) text += "precision highp float;\nprecision highp int;\n";
    return text;
  }

  std::string blocks_and_entry() {
    std::string text;
    for (std::size_t i = 0; i < views_.size(); ++i) {
      const Variable& view = *views_[i];
      const char* qualifier = view.access == Access::read               ? "readonly "
                              : view.access == Access::write            ? "writeonly "
                              : kernel_.needs.barrier == Barrier::views ? "coherent "
                                                                        : "";
      text += fmt::format("layout(std430, binding = {0}) restrict {1}buffer K_View{0} {{ {2} v_{3}[]; }};\n", i,
                          qualifier, type_name(view.type), view.name);
    }

    std::string members;
    std::string copies;
    for (const Variable* each : kernel_.parameters) {
      if (each->storage != Storage::argument) continue;
      members += fmt::format("  {} a_{};\n", type_name(each->type), each->name);
      copies += fmt::format("  {} = a_{};\n", declarator(*each), each->name);
    }
    members += "  uvec4 k_dispatch;\n";
    if (!views_.empty()) members += fmt::format("  uvec4 k_skips[{}];\n", (views_.size() + 3) / 4);

    return text + fmt::format(
                      "layout(std140, binding = {}) uniform K_Data {{\n{}}};\nvoid main() {{\n{}"
                      "  uint k_count = k_dispatch.x;\n  uint k_first_group = k_dispatch.y;\n",
                      dialect_.vulkan ? views_.size() : 0, members, copies);
  }

  std::string type_name(const Type& type) override {
    if (type.scalar == Scalar::int64) return "int64_t";
    if (type.scalar == Scalar::uint64) return "uint64_t";
    if (type.width == 1) return Emitter::type_name(type);
    return fmt::format("{}vec{}",
                       type.scalar == Scalar::int32    ? "i"
                       : type.scalar == Scalar::uint32 ? "u"
                                                       : "",
                       type.width);
  }

  std::string literal(const Type& type, Number number) override {
    std::string text = Emitter::literal(type, number);
    if (type.scalar == Scalar::float64) text.insert(text.find_last_not_of(')') + 1, "lf");
    return text;
  }

  // A view is bound from a little before its start.
  std::string subscript(const Expression& element) override {
    const auto view = std::ranges::find(views_, element.operands[0].variable);
    if (view == views_.end()) return Emitter::subscript(element);
    const auto slot = view - views_.begin();
    return fmt::format("v_{}[k_skips[{}].{} + uint({})]", (*view)->name, slot / 4, "xyzw"[slot % 4],
                       operands(element, 1));
  }

  std::string list(const Expression& values) override {
    return fmt::format("{}{}({})", type_name(values.type), values.type.extents_text(), operands(values));
  }

  std::string built_in(const Expression& call) override {
    static constexpr Renamed names[]{
        {"round", "roundEven"},   {"rsqrt", "inversesqrt"},          {"atan2", "atan"},
        {"tanh", "bounded_tanh"}, {"float_bits", "floatBitsToUint"}, {"bits_float", "uintBitsToFloat"}};
    static constexpr Renamed double_tests[]{{"is_nan", "isnan"}, {"is_inf", "isinf"}};
    if (call.text == "xyz") return fmt::format("({}).xyz", operands(call));
    if (call.type.is(Scalar::boolean) && call.operands[0].type.is(Scalar::float64)) return renamed(call, double_tests);
    return renamed(call, names);
  }

  std::string atomic(const Expression& call) override {
    static constexpr Renamed names[]{{"atomic_add", "atomicAdd"},
                                     {"atomic_min", "atomicMin"},
                                     {"atomic_max", "atomicMax"},
                                     {"atomic_and", "atomicAnd"},
                                     {"atomic_or", "atomicOr"},
                                     {"atomic_xor", "atomicXor"},
                                     {"atomic_exchange", "atomicExchange"},
                                     {"atomic_compare_exchange", "atomicCompSwap"}};
    return renamed(call, names);
  }

  std::string declarator(const Variable& variable) override {
    return fmt::format("{}{} {}{}", variable.storage == Storage::reference ? "inout " : "", type_name(variable.type),
                       name_of(variable), variable.type.extents_text());
  }

  std::string function_prefix() override { return ""; }

  // GLSL promises no order for views that are only written. On NVIDIA's Vulkan, groupMemoryBarrier() costs a scan a
  // fifth of its speed, so there the barrier names just the memory that kernels have.
  std::string barrier(Barrier kind) override {
    if (kind != Barrier::views || std::ranges::count(views_, Access::read_write, &Variable::access) == 0)
      return "K_SHARED_BARRIER();";
    if (!dialect_.vulkan) return "groupMemoryBarrier(); K_SHARED_BARRIER();";
    return "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer | "
           "gl_StorageSemanticsShared, "
           "gl_SemanticsAcquireRelease);";
  }

  void write_unroll(const Statement& loop) override {
    if (dialect_.vulkan) return write("[[unroll]] ");
    Emitter::write_unroll(loop);
  }

  // GLSL numbers its files, so a comment at the end lists their names.
  std::string line_directive(const Place& place) override {
    const std::size_t number = std::ranges::find(files_, place.file) - files_.begin();
    if (number == files_.size()) files_.push_back(place.file);
    return fmt::format("#line {} {}", place.line, number + 1);
  }

  GlslDialect dialect_;
  std::vector<const Variable*> views_;
  std::vector<std::string_view> files_;
};

}  // namespace

std::string glsl_kernel(const KernelSource& source, const GlslDialect& dialect) {
  const Kernel kernel = read_kernel(source);
  return GlslEmitter(kernel, dialect).run();
}

}  // namespace gimbal::kit

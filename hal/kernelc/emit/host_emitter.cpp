#include "host_emitter.hpp"

namespace gimbal::kernelc {
namespace {

/// The source's own names stay as they are, for a debugger.
std::string identifier(const std::string& name) { return name[0] >= '0' && name[0] <= '9' ? "_" + name : name; }

}  // namespace

std::string HostEmitter::entry(const Kernel& kernel, const kit::KernelSource& source) {
  kernel_ = &kernel;
  std::string parameters;
  std::string arguments;
  std::size_t views = 0;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const Variable& each = *kernel.parameters[i];
    const std::string type = (each.read_only ? "const " : "") + cpp_name(each.type);
    const bool plain = each.storage == Storage::argument;
    parameters += fmt::format(", {}{} {}", type, plain ? "" : "* __restrict", name_of(each));
    arguments += plain
                     ? fmt::format(", host::argument<{}>(_call, {})", cpp_name(each.type), source.parameters[i].offset)
                     : fmt::format(", static_cast<{}*>(_call.views[{}])", type, views++);
  }

  const std::string_view unit = kernel.lanes == 0 ? "item" : "group";
  const std::string line = line_directive(kernel.start);
  std::string text = fmt::format("\n{}\ninline void _run_{}(const HostCall& _call{}) {{{}", line, kernel.name,
                                 parameters, entry_start());
  text += fmt::format(
      " const uint {0}_count = _call.count, _first = _call.first, _last = _call.last;"
      " {1}for (uint {0} = _first; {0} < _last; ++{0}) {{{2}",
      unit, kernel.lanes == 0 ? before_items() : "", unit_start(unit));
  text += text_of(kernel.body) + "_next:; } }\n";
  text += fmt::format("{0}\ninline void _enter_{1}(const HostCall& _call) {{ _run_{1}(_call{2}); }}\n", line,
                      kernel.name, arguments);

  kernel_ = nullptr;
  return text;
}

std::string HostEmitter::type_name(const Type& type) {
  if (type.structure && !has_common_layout(type)) return identifier(type.name());
  return type.width > 1 || type.scalar == Scalar::uint32 ? type.name() : cpp_name(type);
}

// A local of the caller may have the name of a function or a table that an inlined function uses.
std::string HostEmitter::name_of(const kit::Function& function) { return "_f_" + function.name; }
std::string HostEmitter::name_of(const Variable& variable) { return identifier(variable.name); }

std::string HostEmitter::variable(const Variable& variable) {
  if (variable.storage == Storage::table) return fmt::format("{}::{}", namespace_, name_of(variable));
  return name_of(variable) + (variable.storage == Storage::per_lane ? "[lane]" : "");
}

std::string HostEmitter::literal(const Type& type, Number number) {
  const std::string text = Emitter::literal(type, number);
  const bool wide = type.scalar == Scalar::int64 || type.scalar == Scalar::uint64;
  return wide ? fmt::format("{}({})", cpp_name(type), text) : text;
}

std::string HostEmitter::convert(const Expression& conversion) {
  return fmt::format("host::{}<{}>({})", conversion.type.is_vector() ? "convert" : "to", type_name(conversion.type),
                     operands(conversion));
}

std::string HostEmitter::construct(const Expression& vector) {
  return in_table_ ? list(vector) : fmt::format("host::make<{}>({})", vector.type.name(), operands(vector));
}

// One thread runs a whole group, so shared memory needs no lock.
std::string HostEmitter::atomic(const Expression& call) {
  const bool shared = kit::root_of(call.operands[0])->storage == Storage::shared;
  const std::string target = used(call.operands[0], Use::atomic);
  return fmt::format("host::{}<{}>({}, {})", call.text, shared ? "Plain" : "Locked", target, operands(call, 1));
}

std::string HostEmitter::collective(const Expression& call) {
  return fmt::format("host::{}<{}>([&](uint lane) -> auto& {{ return {}; }})", call.text, kernel_->lanes,
                     operands(call));
}

std::string HostEmitter::loop_over_lanes() const {
  return fmt::format("for (uint lane = 0; lane < {}u; ++lane) ", kernel_->lanes);
}

void HostEmitter::write_declaration(const Statement& declaration) {
  const Variable& declared = *declaration.variable;
  if (declared.storage == Storage::local) {
    if (declared.read_only) write("const ");
    return Emitter::write_declaration(declaration);
  }

  const std::string lanes = declared.storage == Storage::per_lane ? fmt::format("[{}]", kernel_->lanes) : "";
  write(fmt::format("alignas(64) {} {}{}{};", type_name(declared.type), name_of(declared), lanes,
                    declared.type.extents_text()));
}

void HostEmitter::write_return(const Statement& jump) {
  if (kernel_) return write("goto _next;");
  Emitter::write_return(jump);
}

void HostEmitter::write_print(const Statement& print) {
  const std::string where = fmt::format("{}:{}: ", print.place.file, print.place.line);
  write(fmt::format("host::print({}, {}", kit::string_literal(where), kit::string_literal(print.text)));
  for (const Expression& each : print.values) write(", " + value(each));
  write(");");
}

// The generated header, or the hal's, has those that have one layout everywhere.
void HostEmitter::write_struct(const kit::Struct& structure) {
  if (!static_cast<const Struct&>(structure).has_common_layout) Emitter::write_struct(structure);
}

void HostEmitter::write_table(const Variable& table) {
  in_table_ = true;
  Emitter::write_table(table);
  in_table_ = false;
}

}  // namespace gimbal::kernelc

#include "program.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

namespace gimbal::compute::detail {
namespace {

using hal::detail::Access;

/// Returns the offset of a plain parameter.
std::uint32_t add_parameter(CompiledProgram& compiled, std::string name, std::string_view type, std::uint32_t size,
                            Access access = Access::plain) {
  std::uint32_t offset = 0;
  if (access == Access::plain) {
    offset = (compiled.source.argument_bytes + size - 1) / size * size;
    compiled.source.argument_bytes = offset + size;
  }
  compiled.names.push_back(std::move(name));
  compiled.parameters.push_back({.type = type, .access = access, .size = size, .offset = offset});
  return offset;
}

void lay_out_parameters(CompiledProgram& compiled) {
  const Program& program = compiled.program;
  for (std::size_t i = 0; i < program.views.size(); ++i) {
    const ProgramView& view = program.views[i];
    const Access access = view.stored == no_value ? Access::read : view.loaded ? Access::read_write : Access::write;
    add_parameter(compiled, fmt::format("view{}", i), type_name(view.type, program.has_vectors(i)),
                  program.has_vectors(i) ? 16 : size_of(view.type), access);
  }
  add_parameter(compiled, "program", "uint2", 8);
  for (const char* name : {"count", "columns", "first_row", "first_column", "first_element", "width"})
    add_parameter(compiled, name, "uint", 4);
  for (std::size_t i = 0; i < program.scalars.size(); ++i) {
    const Type type = program.scalars[i];
    compiled.scalar_offsets.push_back(
        add_parameter(compiled, fmt::format("scalar{}", i), type_name(type), size_of(type)));
  }
  compiled.strides_offset = compiled.source.argument_bytes;
  for (std::size_t i = 0; i < program.views.size(); ++i) {
    if (program.views[i].addressing != Addressing::strided) continue;
    add_parameter(compiled, fmt::format("row_stride{}", i), "uint", 4);
    add_parameter(compiled, fmt::format("column_stride{}", i), "uint", 4);
  }
  for (std::size_t i = 0; i < compiled.names.size(); ++i) compiled.parameters[i].name = compiled.names[i];
}

std::unique_ptr<CompiledProgram> build(const Program& program) {
  auto compiled = std::make_unique<CompiledProgram>();
  compiled->program = program;
  compiled->body = kernel_body(program);
  lay_out_parameters(*compiled);
  prepare_for_host(*compiled);
  prepare_for_checking(*compiled);

  hal::detail::KernelSource& source = compiled->source;
  source.name = "expression";
  source.body = compiled->body;
  source.parameters = compiled->parameters;
  source.id = hal::detail::hash_text(source.body);
  for (const hal::detail::Parameter& parameter : source.parameters) {
    source.id = hal::detail::hash_text(parameter.name, hal::detail::hash_text(parameter.type, source.id));
    source.uses_doubles |= parameter.type == type_name(Type::float64);
  }
  for (const Instruction& instruction : program.instructions) source.uses_doubles |= instruction.type == Type::float64;
  return compiled;
}

}  // namespace

const CompiledProgram& compile(const Program& program) {
  static std::mutex mutex;
  // Never freed: a device that closes at exit may still be running one.
  static auto& programs = *new std::map<Program, std::unique_ptr<CompiledProgram>>;
  const std::lock_guard lock(mutex);
  std::unique_ptr<CompiledProgram>& compiled = programs[program];
  if (!compiled) compiled = build(program);
  return *compiled;
}

}  // namespace gimbal::compute::detail

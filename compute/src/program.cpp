#include "program.hpp"

#include <fmt/format.h>
#include <compiler.hpp>
#include <descriptor.hpp>

#include <map>
#include <mutex>

namespace gimbal::compute::detail {
namespace {

/// The plain parameters that Launch describes.
constexpr std::size_t launch_parameters = 7;

std::string kernel_parameters(const Program& program) {
  std::string text;
  for (std::size_t i = 0; i < program.views.size(); ++i) {
    const ProgramView& view = program.views[i];
    const char* access = view.stored == no_value ? "In" : view.loaded ? "InOut" : "Out";
    text += fmt::format("{}<{}> view{}, ", access, type_name(view.type, program.has_vectors(i)), i);
  }

  text += "uint2 program, uint count, uint columns, uint first_row, uint first_column, uint first_element, uint width";
  for (std::size_t i = 0; i < program.scalars.size(); ++i)
    text += fmt::format(", {} scalar{}", type_name(program.scalars[i]), i);
  for (std::size_t i = 0; i < program.views.size(); ++i)
    if (program.views[i].addressing == Addressing::strided)
      text += fmt::format(", uint row_stride{0}, uint column_stride{0}", i);
  return text;
}

/// Devices get the program through the kernel compiler. The host runs its instructions, as it has no compiler at hand.
std::unique_ptr<CompiledProgram> build(const Program& program) {
  const std::string text =
      fmt::format("kernel void expression({}) {{\n{}}}", kernel_parameters(program), kernel_body(program));
  const kernelc::Program translated =
      kernelc::compile({.path = "formula", .read = [&](const std::string&) { return std::optional(text); }});
  const auto descriptor = std::make_shared<kit::Descriptor>(translated.kernels.front());
  auto compiled = std::make_unique<CompiledProgram>(
      CompiledProgram{.program = program, .source = descriptor->source, .storage = descriptor});

  const auto later = compiled->source.parameters.subspan(program.views.size() + launch_parameters);
  for (const hal::detail::Parameter& scalar : later.first(program.scalars.size()))
    compiled->scalar_offsets.push_back(scalar.offset);
  compiled->strides_offset =
      later.size() > program.scalars.size() ? later[program.scalars.size()].offset : compiled->source.argument_bytes;

  prepare_for_host(*compiled);
  prepare_for_checking(*compiled);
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

#include "resources.hpp"

#include <fmt/core.h>
#include <glsl_kernel.hpp>
#include <spirv.hpp>

#include <cstring>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr const char* copier_source = R"(#version 450
layout(local_size_x = 256) in;
layout(std430, binding = 0) readonly buffer From { uvec4 from[]; };
layout(std430, binding = 1) writeonly buffer To { uvec4 to[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < uint(to.length())) to[i] = from[i];
}
)";

std::vector<std::uint32_t> cached_spirv(const std::string& text) {
  const std::vector<std::byte> bytes = cached("vulkan 1.1, " + spirv_compiler_version() + "\n" + text, [&] {
    const std::vector<std::uint32_t> words = compile_spirv(text, ShaderKind::compute);
    const auto compiled = std::as_bytes(std::span(words));
    return std::vector<std::byte>(compiled.begin(), compiled.end());
  });
  std::vector<std::uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), words.size() * 4);
  return words;
}

/// Refuses what a native kernel may not have, and returns the rest.
GlslBindings read_bindings(std::span<const std::uint32_t> spirv, const Capabilities& can) {
  // Numbers from the SPIR-V specification.
  enum : std::uint32_t {
    header_words = 5,
    op_execution_mode = 16,
    op_capability = 17,
    op_variable = 59,
    op_decorate = 71
  };
  enum : std::uint32_t { float64 = 10, int64 = 11, local_size = 17, binding = 33, descriptor_set = 34 };
  enum : std::uint32_t { opaque = 0, uniform = 2, push_constant = 9, storage = 12 };
  GlslBindings declared;
  std::map<std::uint32_t, std::uint32_t> bindings;
  for (std::size_t at = header_words; at < spirv.size(); at += spirv[at] >> 16) {
    const std::uint32_t opcode = spirv[at] & 0xffff;
    const std::uint32_t* operands = spirv.data() + at + 1;
    if (opcode == op_capability && (operands[0] == float64 ? !can.doubles : operands[0] == int64 && !can.int64))
      fail(ErrorCode::unsupported, "it uses {}, which the device lacks",
           operands[0] == int64 ? "64-bit integers" : "doubles");
    if (opcode == op_execution_mode && operands[1] == local_size)
      declared.lanes = std::uint64_t{operands[2]} * operands[3] * operands[4];
    if (opcode == op_decorate && operands[1] == binding) bindings[operands[0]] = operands[2];
    if (opcode == op_decorate && operands[1] == descriptor_set && operands[2] != 0)
      fail(ErrorCode::compile_failed, "it may use only set 0");
    if (opcode != op_variable) continue;
    if (operands[2] == opaque || operands[2] == push_constant)
      fail(ErrorCode::compile_failed, "it may use only storage and uniform blocks");
    if (operands[2] == storage) declared.storage.push_back(bindings[operands[1]]);
    if (operands[2] == uniform) declared.uniform.push_back(bindings[operands[1]]);
  }
  return declared;
}

void build_compute(const Gpu& gpu, Program& program, std::span<const std::uint32_t> spirv, bool subgroups,
                   std::string_view name) {
  program.lay_out(gpu);
  const Unique<VkShaderModule> shader = make_shader(gpu, spirv);
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = shader,
                                             .pName = "main"},
                                   .layout = program.layout};
  if (subgroups) info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  VkPipeline pipeline{};
  check(gpu.vk.CreateComputePipelines(gpu.device, {}, 1, &info, nullptr, &pipeline),
        fmt::format("compile kernel '{}'", name));
  program.pipeline = {gpu.device, pipeline, gpu.vk.DestroyPipeline};
  gpu.name(VK_OBJECT_TYPE_PIPELINE, program.pipeline, name);
}

}  // namespace

Kernel::Kernel(const Gpu& gpu, const KernelSource& source) {
  if (source.lanes != 0) lanes = source.lanes;
  for (const Parameter& parameter : source.parameters)
    if (parameter.access != Access::plain)
      program.bindings.push_back(
          {count_of(program.bindings), VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  const std::uint32_t views = count_of(program.bindings);
  program.bindings.push_back({views, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});

  const bool native = !source.native_language.empty();
  const std::uint32_t width = gpu.chip.info.capabilities.subgroup_lanes;
  const bool subgroups = source.uses_collectives && width != 0 && lanes % width == 0;
  const std::vector<std::uint32_t> spirv =
      cached_spirv(native ? std::string(source.body)
                          : glsl_kernel(source, {.vulkan = true, .subgroups = subgroups, .item_lanes = lanes}));
  if (native) check_signature(source, read_bindings(spirv, gpu.chip.info.capabilities), true);
  build_compute(gpu, program, spirv, subgroups, source.name);
}

Program make_copier(const Gpu& gpu) {
  Program program;
  for (const std::uint32_t binding : {0U, 1U})
    program.bindings.push_back({binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  build_compute(gpu, program, cached_spirv(copier_source), false, "copy");
  return program;
}

}  // namespace gimbal::hal::backend::vulkan

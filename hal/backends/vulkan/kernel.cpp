#include "resources.hpp"

#include <fmt/format.h>
#include <gimbal/backend_kit/languages.hpp>
#include <gimbal/support/rounding.hpp>
#include <glsl_signature.hpp>
#include <spirv.hpp>
#include <spirv_module.hpp>

#include <bit>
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

struct Footprint {
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;

  void append(Footprint next) {
    bytes = round_up(bytes, next.alignment) + next.bytes;
    alignment = std::max(alignment, next.alignment);
  }
};

/// Laid out as std430, which is the most that a driver may count against its limit on shared memory.
Footprint footprint(const spirv::Declarations& module, const spirv::Node& type) {
  Footprint whole;
  if (type.opcode == spirv::op_type_struct) {
    for (const std::uint32_t member : type.operands.subspan(1)) whole.append(footprint(module, module.node(member)));
  } else if (type.opcode == spirv::op_type_array || type.opcode == spirv::op_type_matrix) {
    whole = footprint(module, module.element(type));
    const std::uint64_t count = type.opcode == spirv::op_type_array ? module.array_length(type) : type.operands[2];
    // Far past any limit, and small enough that the product cannot overflow.
    whole.bytes = std::min<std::uint64_t>(round_up(whole.bytes, whole.alignment), UINT32_MAX) * count;
  } else {
    return {module.block_bytes(type), std::bit_ceil(module.block_bytes(type))};
  }
  return {round_up(whole.bytes, whole.alignment), whole.alignment};
}

/// Refuses what a native kernel may not have, and returns the rest.
GlslBindings read_bindings(const spirv::Declarations& module, const DeviceInfo& device) {
  using spirv::Storage;
  if (module.needs(spirv::Capability::float64) && !device.capabilities.doubles)
    fail(ErrorCode::unsupported, "it uses doubles, which the device lacks");
  if (module.needs(spirv::Capability::int64) && !device.capabilities.int64)
    fail(ErrorCode::unsupported, "it uses 64-bit integers, which the device lacks");

  GlslBindings declared{module.lanes()};
  Footprint shared;
  for (const spirv::Node* variable : module.variables()) {
    spirv::Decorations layout = variable->decorations;
    const Storage storage = variable->storage();
    if (layout[spirv::descriptor_set] != 0) fail(ErrorCode::compile_failed, "it may use only set 0");
    if (storage == Storage::opaque || storage == Storage::push_constant)
      fail(ErrorCode::compile_failed, "it may use only storage and uniform blocks");
    if (storage == Storage::shared) shared.append(footprint(module, module.type_of(*variable)));
    if (storage != Storage::buffer && storage != Storage::uniform) continue;
    const spirv::Node& block = module.type_of(*variable);
    if (block.opcode != spirv::op_type_struct) fail(ErrorCode::compile_failed, "it may not have an array of blocks");
    (storage == Storage::buffer ? declared.storage : declared.uniform).push_back(layout[spirv::binding]);
    if (storage == Storage::uniform)
      declared.uniform_bytes = std::max(declared.uniform_bytes, module.block_bytes(block));
  }

  if (shared.bytes > device.limits.shared_bytes)
    fail(ErrorCode::limit_exceeded, "it has {} bytes of shared memory, but the limit is {} (limits.shared_bytes)",
         shared.bytes, device.limits.shared_bytes);
  return declared;
}

/// The collectives work at any width. Held to its widest, Intel's compiler has few registers for each lane, and spills.
VkPipelineShaderStageCreateFlags subgroup_flags(const Chip& chip, std::uint32_t lanes) {
  VkPipelineShaderStageCreateFlags flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  if (chip.widest_chosen_subgroup != 0 && lanes % chip.widest_chosen_subgroup == 0)
    flags |= VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT;
  return flags;
}

void build_compute(const Gpu& gpu, Program& program, std::span<const std::uint32_t> spirv,
                   VkPipelineShaderStageCreateFlags flags, std::string_view name) {
  program.lay_out(gpu);
  const Unique<VkShaderModule> shader = make_shader(gpu, spirv);
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = shader,
                                             .pName = "main"},
                                   .layout = program.layout};
  info.stage.flags = flags;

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
  const std::vector<std::uint32_t> words = cached_spirv(
      native ? std::string(source.body)
             : kit::glsl_kernel(source, {.vulkan = true,
                                         .subgroups = subgroups,
                                         .item_lanes = lanes,
                                         .subgroup_lanes = gpu.chip.widest_chosen_subgroup == 0 ? width : 0}));
  if (native) check_signature(source, read_bindings(spirv::Declarations(words), gpu.chip.info), true);
  build_compute(gpu, program, words, subgroups ? subgroup_flags(gpu.chip, lanes) : 0, source.name);
}

Kernel::Kernel(const Gpu& gpu, const std::string& text, std::uint32_t views, std::uint32_t groups)
    : own_groups(groups) {
  for (std::uint32_t binding = 0; binding < views; ++binding)
    program.bindings.push_back({binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  build_compute(gpu, program, cached_spirv(text), 0, "override");
}

Program make_copier(const Gpu& gpu) {
  Program program;
  for (const std::uint32_t binding : {0U, 1U})
    program.bindings.push_back({binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  build_compute(gpu, program, cached_spirv(copier_source), 0, "copy");
  return program;
}

}  // namespace gimbal::hal::backend::vulkan

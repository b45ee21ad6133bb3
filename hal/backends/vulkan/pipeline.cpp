#include "resources.hpp"

#include <algorithm>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr std::array attribute_formats{
    VK_FORMAT_UNDEFINED,        VK_FORMAT_R32_SFLOAT,          VK_FORMAT_R32G32_SFLOAT,
    VK_FORMAT_R32G32B32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_R8G8B8A8_UNORM,
    VK_FORMAT_R8G8B8A8_UINT,    VK_FORMAT_R16G16B16A16_UINT,   VK_FORMAT_R32_UINT};
constexpr std::array topologies{VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
                                VK_PRIMITIVE_TOPOLOGY_LINE_LIST, VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
constexpr std::array cull_modes{VK_CULL_MODE_NONE, VK_CULL_MODE_BACK_BIT, VK_CULL_MODE_FRONT_BIT};

VkPipelineColorBlendAttachmentState blend_state(Blend blend) {
  const VkBlendFactor kept = blend == Blend::add ? VK_BLEND_FACTOR_ONE : VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
  return {.blendEnable = blend != Blend::none,
          .srcColorBlendFactor = blend == Blend::alpha ? VK_BLEND_FACTOR_SRC_ALPHA : VK_BLEND_FACTOR_ONE,
          .dstColorBlendFactor = kept,
          .colorBlendOp = VK_BLEND_OP_ADD,
          .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
          .dstAlphaBlendFactor = kept,
          .alphaBlendOp = VK_BLEND_OP_ADD,
          .colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT |
                            VK_COLOR_COMPONENT_A_BIT};
}

VkShaderStageFlagBits stage_of(const Shader& shader) {
  return shader.stage == ShaderStage::vertex ? VK_SHADER_STAGE_VERTEX_BIT : VK_SHADER_STAGE_FRAGMENT_BIT;
}

std::vector<VkDescriptorSetLayoutBinding> bindings_of(const PipelineDesc& desc) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (std::uint32_t binding = 0; binding < max_uniform_blocks + max_textures; ++binding) {
    const bool block = binding < max_uniform_blocks;
    VkShaderStageFlags stages = 0;
    for (const Shader* shader : {desc.vertex, desc.fragment})
      if (block ? shader->uniform_bytes[binding] : shader->texture_mask >> (binding - max_uniform_blocks) & 1)
        stages |= stage_of(*shader);
    const auto type = block ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (stages != 0) bindings.push_back({binding, type, 1, stages});
  }
  return bindings;
}

/// The attributes that the shader reads, and the buffers that they come from.
struct VertexInput {
  VertexInput(const Chip& chip, const PipelineDesc& desc) {
    for (std::uint32_t location = 0; location < max_attributes; ++location) {
      if ((desc.vertex->input_mask >> location & 1) == 0) continue;
      const Attribute& attribute = desc.attributes[location];
      const VertexBuffer& buffer = desc.buffers[attribute.buffer];
      if (buffer.stride % chip.vertex_stride_step != 0)
        fail(ErrorCode::unsupported, "vertex strides must be multiples of {}", chip.vertex_stride_step);
      attributes.push_back(
          {location, attribute.buffer, translate(attribute.format, attribute_formats), attribute.offset});
      if (std::ranges::count(buffers, attribute.buffer, &VkVertexInputBindingDescription::binding) == 0)
        buffers.push_back({attribute.buffer, buffer.stride,
                           buffer.per_instance ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX});
    }
  }
  VkPipelineVertexInputStateCreateInfo state() const {
    return {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
            .vertexBindingDescriptionCount = count_of(buffers),
            .pVertexBindingDescriptions = buffers.data(),
            .vertexAttributeDescriptionCount = count_of(attributes),
            .pVertexAttributeDescriptions = attributes.data()};
  }
  std::vector<VkVertexInputBindingDescription> buffers;
  std::vector<VkVertexInputAttributeDescription> attributes;
};

/// The fixed-function state. It points into itself, so it is never copied.
struct FixedState {
  explicit FixedState(const PipelineDesc& desc) {
    assembly.topology = translate(desc.primitive, topologies);
    raster.cullMode = translate(desc.cull, cull_modes);
    raster.depthBiasEnable = desc.depth_bias != 0 || desc.depth_slope_bias != 0;
    raster.depthBiasConstantFactor = desc.depth_bias;
    raster.depthBiasSlopeFactor = desc.depth_slope_bias;
    multisample.rasterizationSamples = static_cast<VkSampleCountFlagBits>(desc.samples);
    depth.depthTestEnable = desc.depth != Format::none;
    depth.depthWriteEnable = desc.depth != Format::none && desc.depth_write;
    depth.depthCompareOp = compare_of(desc.depth_test);
    targets.fill(blend_state(desc.blend));
    blend.attachmentCount =
        static_cast<std::uint32_t>(std::ranges::find(desc.colors, Format::none) - desc.colors.begin());
  }
  FixedState(const FixedState&) = delete;
  FixedState& operator=(const FixedState&) = delete;

  static constexpr std::array per_draw{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  std::array<VkPipelineColorBlendAttachmentState, max_color_targets> targets{};
  VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
  VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  VkPipelineRasterizationStateCreateInfo raster{.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                .frontFace = VK_FRONT_FACE_COUNTER_CLOCKWISE,
                                                .lineWidth = 1};
  VkPipelineMultisampleStateCreateInfo multisample{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO};
  VkPipelineDepthStencilStateCreateInfo depth{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                            .pAttachments = targets.data()};
  VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                           .dynamicStateCount = count_of(per_draw),
                                           .pDynamicStates = per_draw.data()};
};

}  // namespace

Pipeline::Pipeline(Context& context, const PipelineDesc& desc, VkRenderPass pass) {
  const Gpu& gpu = context.gpu;
  program.bindings = bindings_of(desc);
  program.lay_out(gpu);
  std::vector<Unique<VkShaderModule>> shaders;
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  for (const Shader* shader : {desc.vertex, desc.fragment}) {
    if (shader->spirv.empty())
      fail(ErrorCode::invalid_argument, "shader '{}' has no SPIR-V; build it with gimbal_add_shaders", shader->name);
    stages.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = stage_of(*shader),
                      .module = shaders.emplace_back(make_shader(gpu, shader->spirv)),
                      .pName = "main"});
  }

  const VertexInput input(gpu.chip, desc);
  const VkPipelineVertexInputStateCreateInfo input_state = input.state();
  const FixedState fixed(desc);

  // Passes are compatible whatever they clear.
  if (pass == VkRenderPass{}) pass = context.passes.render_pass({desc.colors, desc.depth, desc.samples});
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .stageCount = count_of(stages),
                                          .pStages = stages.data(),
                                          .pVertexInputState = &input_state,
                                          .pInputAssemblyState = &fixed.assembly,
                                          .pViewportState = &fixed.viewport,
                                          .pRasterizationState = &fixed.raster,
                                          .pMultisampleState = &fixed.multisample,
                                          .pDepthStencilState = &fixed.depth,
                                          .pColorBlendState = &fixed.blend,
                                          .pDynamicState = &fixed.dynamic,
                                          .layout = program.layout,
                                          .renderPass = pass};
  VkPipeline pipeline{};
  check(gpu.vk.CreateGraphicsPipelines(gpu.device, {}, 1, &info, nullptr, &pipeline),
        fmt::format("compile a pipeline of '{}'", desc.vertex->name));
  program.pipeline = {gpu.device, pipeline, gpu.vk.DestroyPipeline};
  gpu.name(VK_OBJECT_TYPE_PIPELINE, program.pipeline, desc.label);
}

}  // namespace gimbal::hal::backend::vulkan

#include "resources.hpp"

#include <gimbal/support/rounding.hpp>

namespace gimbal::hal::backend::webgpu {
namespace {

/// The attributes, by the buffers that they come from. It points into itself, so it is never copied.
struct VertexInput {
  explicit VertexInput(const PipelineDesc& desc) {
    constexpr std::array formats{WGPUVertexFormat{},         WGPUVertexFormat_Float32,   WGPUVertexFormat_Float32x2,
                                 WGPUVertexFormat_Float32x3, WGPUVertexFormat_Float32x4, WGPUVertexFormat_Unorm8x4,
                                 WGPUVertexFormat_Uint8x4,   WGPUVertexFormat_Uint16x4,  WGPUVertexFormat_Uint32};
    for (std::uint32_t location = 0; location < max_attributes; ++location) {
      const Attribute& attribute = desc.attributes[location];
      if (attribute.format == VertexFormat::none) continue;
      attributes[attribute.buffer].push_back(
          {.format = translate(attribute.format, formats), .offset = attribute.offset, .shaderLocation = location});
    }

    for (std::size_t i = 0; i < max_vertex_buffers; ++i) {
      if (attributes[i].empty()) continue;
      WGPUVertexBufferLayout& buffer = buffers.emplace_back();
      buffer.stepMode = desc.buffers[i].per_instance ? WGPUVertexStepMode_Instance : WGPUVertexStepMode_Vertex;
      buffer.arrayStride = desc.buffers[i].stride;
      buffer.attributeCount = attributes[i].size();
      buffer.attributes = attributes[i].data();
    }
  }
  VertexInput(const VertexInput&) = delete;
  VertexInput& operator=(const VertexInput&) = delete;

  std::array<std::vector<WGPUVertexAttribute>, max_vertex_buffers> attributes;
  std::vector<WGPUVertexBufferLayout> buffers;
};

WGPUBlendState blend_state(Blend blend) {
  const WGPUBlendFactor kept = blend == Blend::add ? WGPUBlendFactor_One : WGPUBlendFactor_OneMinusSrcAlpha;
  return {{WGPUBlendOperation_Add, blend == Blend::alpha ? WGPUBlendFactor_SrcAlpha : WGPUBlendFactor_One, kept},
          {WGPUBlendOperation_Add, WGPUBlendFactor_One, kept}};
}

}  // namespace

WGPUPrimitiveState primitive_state(const PipelineDesc& desc) {
  constexpr std::array topologies{WGPUPrimitiveTopology_TriangleList, WGPUPrimitiveTopology_TriangleStrip,
                                  WGPUPrimitiveTopology_LineList, WGPUPrimitiveTopology_PointList};
  constexpr std::array cull_modes{WGPUCullMode_None, WGPUCullMode_Back, WGPUCullMode_Front};
  const bool strip = desc.primitive == Primitive::triangle_strip;
  return {.topology = translate(desc.primitive, topologies),
          .stripIndexFormat = strip ? WGPUIndexFormat_Uint32 : WGPUIndexFormat_Undefined,
          .frontFace = WGPUFrontFace_CCW,
          .cullMode = translate(desc.cull, cull_modes)};
}

/// The other APIs ignore a bias on lines and points, and WebGPU refuses one.
WGPUDepthStencilState depth_state(const PipelineDesc& desc) {
  constexpr WGPUStencilFaceState untouched{WGPUCompareFunction_Always, WGPUStencilOperation_Keep,
                                           WGPUStencilOperation_Keep, WGPUStencilOperation_Keep};
  const bool biased = desc.primitive == Primitive::triangles || desc.primitive == Primitive::triangle_strip;
  return {.format = format_of(desc.depth),
          .depthWriteEnabled = optional_bool(desc.depth_write),
          .depthCompare = compare_of(desc.depth_test),
          .stencilFront = untouched,
          .stencilBack = untouched,
          .depthBias = biased ? static_cast<std::int32_t>(desc.depth_bias) : 0,
          .depthBiasSlopeScale = biased ? desc.depth_slope_bias : 0};
}

void set_rectangles(WGPURenderPassEncoder pass, const Rect& viewport, const Rect& scissor) {
  wgpuRenderPassEncoderSetViewport(pass, static_cast<float>(viewport.x), static_cast<float>(viewport.y),
                                   static_cast<float>(viewport.width), static_cast<float>(viewport.height), 0, 1);
  wgpuRenderPassEncoderSetScissorRect(pass, scissor.x, scissor.y, scissor.width, scissor.height);
}

Pipeline::Pipeline(Gpu& gpu, const PipelineDesc& desc) : gpu_(gpu), desc_(desc), label_(desc.label) {
  for (std::uint32_t location = 0; location < max_attributes; ++location) {
    if ((desc.vertex->input_mask >> location & 1) == 0)
      desc_.attributes[location] = {};
    else
      vertex_buffers |= 1U << desc.attributes[location].buffer;
  }
  desc_.vertex = desc_.fragment = nullptr;
  desc_.label = {};

  add_stage(*desc.vertex);
  add_stage(*desc.fragment);
  variant(0);
}

void Pipeline::add_stage(const Shader& shader) {
  if (shader.wgsl.empty())
    fail(ErrorCode::unsupported, "shader '{}' has no WGSL: {}", shader.name,
         shader.wgsl_problem.empty() ? "build it with gimbal_add_shaders" : shader.wgsl_problem);
  modules_[static_cast<std::size_t>(shader.stage)] = gpu_.checked(ErrorCode::compile_failed, [&] {
    return gpu_.compile(std::string(shader.wgsl), std::string(shader.name), true);
  });

  const std::uint32_t stage = shader.stage == ShaderStage::vertex ? WGPUShaderStage_Vertex : WGPUShaderStage_Fragment;
  for (std::size_t i = 0; i < max_uniform_blocks; ++i) {
    if (shader.uniform_bytes[i] == 0) continue;
    blocks[i].stages |= stage;
    blocks[i].bytes = std::max<std::uint32_t>(blocks[i].bytes, round_up(shader.uniform_bytes[i], 16));
  }

  for (std::size_t i = 0; i < max_textures; ++i) {
    if ((shader.texture_mask >> i & 1) == 0) continue;
    const auto is = [&](std::string_view word) { return shader.samplers[i].find(word) != std::string_view::npos; };
    textures[i] = {.stages = textures[i].stages | stage,
                   .dimension = is("Cube")    ? WGPUTextureViewDimension_Cube
                                : is("Array") ? WGPUTextureViewDimension_2DArray
                                              : WGPUTextureViewDimension_2D,
                   .compares = is("Shadow"),
                   .multisampled = is("MS")};
  }
}

const Program<WGPURenderPipeline>& Pipeline::variant(std::uint32_t unfilterable) {
  if (const auto found = variants_.find(unfilterable); found != variants_.end()) return found->second;
  auto program = gpu_.checked(ErrorCode::compile_failed, [&] {
    Program<WGPURenderPipeline> made{Layout(gpu_, entries(unfilterable))};
    made.pipeline = link(made.layout);
    return made;
  });
  return variants_.emplace(unfilterable, std::move(program)).first->second;
}

std::vector<WGPUBindGroupLayoutEntry> Pipeline::entries(std::uint32_t unfilterable) const {
  std::vector<WGPUBindGroupLayoutEntry> all;
  for (std::uint32_t i = 0; i < max_uniform_blocks; ++i) {
    const WGPUBufferBindingLayout block{nullptr, WGPUBufferBindingType_Uniform, 1, blocks[i].bytes};
    if (blocks[i].stages != 0) all.push_back({.binding = i, .visibility = blocks[i].stages, .buffer = block});
  }

  for (std::uint32_t i = 0; i < max_textures; ++i) {
    const Binding& use = textures[i];
    if (use.stages == 0) continue;
    const bool nearest = use.multisampled || (unfilterable >> i & 1) != 0;
    const auto [samples, sampler] =
        use.compares ? std::pair(WGPUTextureSampleType_Depth, WGPUSamplerBindingType_Comparison)
        : nearest    ? std::pair(WGPUTextureSampleType_UnfilterableFloat, WGPUSamplerBindingType_NonFiltering)
                     : std::pair(WGPUTextureSampleType_Float, WGPUSamplerBindingType_Filtering);

    const std::uint32_t binding = max_uniform_blocks + i;
    all.push_back(
        {.binding = binding, .visibility = use.stages, .texture = {nullptr, samples, use.dimension, use.multisampled}});
    if (!use.multisampled)
      all.push_back({.binding = binding + sampler_shift, .visibility = use.stages, .sampler = {nullptr, sampler}});
  }
  return all;
}

Unique<WGPURenderPipeline> Pipeline::link(const Layout& layout) const {
  const WGPUBlendState blend = blend_state(desc_.blend);
  std::vector<WGPUColorTargetState> targets;
  for (const Format format : desc_.colors)
    if (format != Format::none)
      targets.push_back(
          {nullptr, format_of(format), desc_.blend != Blend::none ? &blend : nullptr, WGPUColorWriteMask_All});

  const VertexInput input(desc_);
  const WGPUDepthStencilState depth = depth_state(desc_);
  const WGPUFragmentState fragment{.module = modules_[1].get(),
                                   .entryPoint = text("main"),
                                   .targetCount = targets.size(),
                                   .targets = targets.data()};
  const WGPURenderPipelineDescriptor info{.label = text(label_.c_str()),
                                          .layout = layout.pipeline.get(),
                                          .vertex = {.module = modules_[0].get(),
                                                     .entryPoint = text("main"),
                                                     .bufferCount = input.buffers.size(),
                                                     .buffers = input.buffers.data()},
                                          .primitive = primitive_state(desc_),
                                          .depthStencil = desc_.depth != Format::none ? &depth : nullptr,
                                          .multisample = {.count = desc_.samples, .mask = ~0U},
                                          .fragment = &fragment};
  return own(wgpuDeviceCreateRenderPipeline(gpu_.device.get(), &info));
}

}  // namespace gimbal::hal::backend::webgpu

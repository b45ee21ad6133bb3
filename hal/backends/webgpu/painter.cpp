#include "painter.hpp"

namespace gimbal::hal::backend::webgpu {

WGPURenderPipeline Painter::prepare(WGPUTextureFormat format) {
  Unique<WGPURenderPipeline>& pipeline = pipelines_[format];
  if (pipeline) return pipeline.get();
  if (!sampler_) sampler_.emplace(gpu_, SamplerDesc{.wrap_u = Wrap::clamp, .wrap_v = Wrap::clamp});

  const bool is_depth = format == WGPUTextureFormat_Depth32Float;
  pipeline = gpu_.checked(ErrorCode::compile_failed, [&] {
    const Unique<WGPUShaderModule> module = gpu_.compile(std::string(program_text("painter")), "painter", true);
    const WGPUColorTargetState target{.format = format, .writeMask = WGPUColorWriteMask_All};
    const WGPUDepthStencilState depth = depth_state({.depth = Format::depth32f, .depth_test = Compare::always});
    const WGPUFragmentState fragment{.module = module.get(),
                                     .entryPoint = text(is_depth ? "depth" : "color"),
                                     .targetCount = is_depth ? 0U : 1U,
                                     .targets = &target};
    const WGPURenderPipelineDescriptor desc{.vertex = {.module = module.get(), .entryPoint = text("corners")},
                                            .primitive = primitive_state({}),
                                            .depthStencil = is_depth ? &depth : nullptr,
                                            .multisample = {.count = 1, .mask = ~0U},
                                            .fragment = &fragment};
    return own(wgpuDeviceCreateRenderPipeline(gpu_.device.get(), &desc));
  });
  return pipeline.get();
}

void Painter::paint(WGPUCommandEncoder commands, WGPUTextureView picture, WGPUTextureView target,
                    WGPUTextureFormat format, const Rect& rectangle) {
  const bool is_depth = format == WGPUTextureFormat_Depth32Float;
  const WGPURenderPipeline pipeline = prepare(format);
  const auto layout = own(wgpuRenderPipelineGetBindGroupLayout(pipeline, 0));
  const std::array<WGPUBindGroupEntry, 2> entries{
      {{.binding = 0, .textureView = picture}, {.binding = 1, .sampler = sampler_->handle.get()}}};
  const WGPUBindGroupDescriptor bindings{
      .layout = layout.get(), .entryCount = is_depth ? 1U : 2U, .entries = entries.data()};
  const auto group = own(wgpuDeviceCreateBindGroup(gpu_.device.get(), &bindings));

  const WGPURenderPassColorAttachment color{.view = target,
                                            .depthSlice = WGPU_DEPTH_SLICE_UNDEFINED,
                                            .loadOp = WGPULoadOp_Clear,
                                            .storeOp = WGPUStoreOp_Store};
  const WGPURenderPassDepthStencilAttachment depth{
      .view = target, .depthLoadOp = WGPULoadOp_Load, .depthStoreOp = WGPUStoreOp_Store};
  const WGPURenderPassDescriptor desc{.colorAttachmentCount = is_depth ? 0U : 1U,
                                      .colorAttachments = &color,
                                      .depthStencilAttachment = is_depth ? &depth : nullptr};
  const auto pass = own(wgpuCommandEncoderBeginRenderPass(commands, &desc));
  if (is_depth) set_rectangles(pass.get(), rectangle, rectangle);
  wgpuRenderPassEncoderSetPipeline(pass.get(), pipeline);
  wgpuRenderPassEncoderSetBindGroup(pass.get(), 0, group.get(), 0, nullptr);
  wgpuRenderPassEncoderDraw(pass.get(), 3, 1, 0, 0);
  wgpuRenderPassEncoderEnd(pass.get());
}

}  // namespace gimbal::hal::backend::webgpu

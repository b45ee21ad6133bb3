// The part of the Encoder that draws and presents.
#include "encoder.hpp"
#include "surface.hpp"

namespace gimbal::hal::backend::webgpu {

// WebGPU has no load that is undefined, but a clear is as cheap. It takes the values that validation does.
void Encoder::encode(const BeginPass& pass) {
  const auto view_of = [](const Image& image) {
    return image.texture != nullptr ? texture_of(image).plane(image.level, image.layer) : nullptr;
  };
  const auto load = [&](bool clears, std::uint32_t bit) {
    return clears || (pass.skip_load & bit) != 0 ? WGPULoadOp_Clear : WGPULoadOp_Load;
  };
  const auto store = [&](std::uint32_t bit) {
    return (pass.skip_store & bit) != 0 ? WGPUStoreOp_Discard : WGPUStoreOp_Store;
  };

  std::array<WGPURenderPassColorAttachment, max_color_targets> colors{};
  for (std::uint32_t i = 0; i < pass.color_count; ++i) {
    const BeginPass::Color& color = pass.colors[i];
    const std::array<float, 4> clear = color.clear.value_or(std::array<float, 4>{1, 0, 1, 1});
    colors[i] = {.view = view_of(color.image),
                 .depthSlice = WGPU_DEPTH_SLICE_UNDEFINED,
                 .resolveTarget = view_of(resolve_target(color.resolve, pass)),
                 .loadOp = load(color.clear.has_value(), 1U << i),
                 .storeOp = store(1U << i),
                 .clearValue = {clear[0], clear[1], clear[2], clear[3]}};
  }
  const WGPURenderPassDepthStencilAttachment depth{
      .view = view_of(pass.depth),
      .depthLoadOp = load(pass.clear_depth.has_value(), BeginPass::depth_bit),
      .depthStoreOp = store(BeginPass::depth_bit),
      .depthClearValue = pass.clear_depth.value_or(0.5F)};

  const char* const label = pass.label.size != 0 ? reinterpret_cast<const char*>(&list_->data[pass.label.offset]) : "";
  const WGPURenderPassDescriptor desc{.label = text(label),
                                      .colorAttachmentCount = pass.color_count,
                                      .colorAttachments = colors.data(),
                                      .depthStencilAttachment = pass.depth.texture != nullptr ? &depth : nullptr};
  render_pass_ = own(wgpuCommandEncoderBeginRenderPass(commands(), &desc));
}

/// Lavapipe resolves only into the first level and layer, so a copy takes the pixels to any other.
Image Encoder::resolve_target(const Image& wanted, const BeginPass& pass) {
  if (wanted.level == 0 && wanted.layer == 0) return wanted;
  auto between = std::make_unique<Texture>(gpu_, TextureDesc{pass.width, pass.height, texture_of(wanted).desc.format});
  resolves_.emplace_back(Image{between.get()}, wanted);
  temporaries_.push_back(std::move(between));
  return resolves_.back().first;
}

void Encoder::encode(const EndPass& /*end*/) {
  wgpuRenderPassEncoderEnd(std::exchange(render_pass_, {}).get());
  for (const auto& [between, wanted] : std::exchange(resolves_, {})) {
    const WGPUTexelCopyTextureInfo from = rows_from(between, 0), to = rows_from(wanted, 0);
    const WGPUExtent3D extent{texture_of(between).desc.width, texture_of(between).desc.height, 1};
    wgpuCommandEncoderCopyTextureToTexture(commands(), &from, &to, &extent);
  }
}

void Encoder::encode(const Draw& draw) {
  auto& pipeline = static_cast<Pipeline&>(*draw.pipeline);
  std::uint32_t unfilterable = 0;
  for (std::uint32_t i = 0; i < max_textures; ++i) {
    const Pipeline::Binding& use = pipeline.textures[i];
    if (use.stages != 0 && !use.compares && !use.multisampled &&
        !static_cast<Texture*>(draw.textures[i].texture)->filters())
      unfilterable |= 1U << i;
  }
  const Program<WGPURenderPipeline>& program = pipeline.variant(unfilterable);

  std::array<std::uint32_t, max_uniform_blocks> offsets{};
  std::size_t blocks = 0;
  for (std::uint32_t i = 0; i < max_uniform_blocks; ++i) {
    if (pipeline.blocks[i].stages == 0) continue;
    groups_.add(i, {&*data_, 0, pipeline.blocks[i].bytes});
    offsets[blocks++] = draw.uniforms[i].offset;
  }
  for (std::uint32_t i = 0; i < max_textures; ++i) {
    if (pipeline.textures[i].stages == 0) continue;
    groups_.add(max_uniform_blocks + i, static_cast<Texture&>(*draw.textures[i].texture));
    if (!pipeline.textures[i].multisampled)
      groups_.add(max_uniform_blocks + i + Pipeline::sampler_shift, static_cast<Sampler&>(*draw.textures[i].sampler));
  }

  const WGPURenderPassEncoder pass = render_pass_.get();
  if (std::exchange(bound_, &program) != &program) wgpuRenderPassEncoderSetPipeline(pass, program.pipeline.get());
  wgpuRenderPassEncoderSetBindGroup(pass, 0, groups_.finish(program.layout), blocks, offsets.data());
  set_rectangles(pass, draw.viewport, draw.scissor);

  const auto handle_of = [](const Range& range) {
    will_read(range);
    return range.buffer != nullptr ? buffer_of(range).handle.get() : nullptr;
  };
  for (std::uint32_t i = 0, slot = 0; i < max_vertex_buffers; ++i) {
    const Range& range = draw.vertices[i];
    if ((pipeline.vertex_buffers >> i & 1) != 0)
      wgpuRenderPassEncoderSetVertexBuffer(pass, slot++, handle_of(range), range.offset, range.size);
  }

  const WGPUBuffer indices = handle_of(draw.indices), counts = handle_of(draw.indirect);
  if (indices)
    wgpuRenderPassEncoderSetIndexBuffer(pass, indices, WGPUIndexFormat_Uint32, draw.indices.offset, draw.indices.size);
  if (counts)
    (indices ? wgpuRenderPassEncoderDrawIndexedIndirect : wgpuRenderPassEncoderDrawIndirect)(pass, counts,
                                                                                             draw.indirect.offset);
  else if (indices)
    wgpuRenderPassEncoderDrawIndexed(pass, draw.count, draw.instances, 0, 0, 0);
  else
    wgpuRenderPassEncoderDraw(pass, draw.count, draw.instances, 0, 0);
}

void Encoder::encode(const Present& present) {
  auto& surface = static_cast<Surface&>(*present.surface);
  auto& picture = static_cast<Texture&>(*present.texture);

  // A browser takes its image back at the next wait.
  painter_.prepare(surface.format());
  const Unique<WGPUTexture> image = surface.next_image(picture.desc);
  *present.shown = image != nullptr;
  if (!image) return;

  const auto target = own(wgpuTextureCreateView(image.get(), nullptr));
  painter_.paint(commands(), picture.plane(0, 0, true), target.get(), surface.format());
  flush();
  surface.show();
}

}  // namespace gimbal::hal::backend::webgpu

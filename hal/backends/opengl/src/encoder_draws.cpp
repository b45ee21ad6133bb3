#include "encoder.hpp"

#include <algorithm>

namespace gimbal::hal::backend::opengl {
namespace {

void enable(const Context& gl, GLenum feature, bool on) { (on ? gl.Enable : gl.Disable)(feature); }

void set_attribute_format(const Context& gl, GLuint location, const Attribute& attribute) {
  constexpr std::array<std::pair<GLint, GLenum>, 9> formats{{{},
                                                             {1, GL_FLOAT},
                                                             {2, GL_FLOAT},
                                                             {3, GL_FLOAT},
                                                             {4, GL_FLOAT},
                                                             {4, GL_UNSIGNED_BYTE},
                                                             {4, GL_UNSIGNED_BYTE},
                                                             {4, GL_UNSIGNED_SHORT},
                                                             {1, GL_UNSIGNED_INT}}};
  const auto [count, type] = translate(attribute.format, formats);
  if (type == GL_FLOAT || attribute.format == VertexFormat::unorm8x4)
    gl.VertexAttribFormat(location, count, type, type == GL_FLOAT ? GL_FALSE : GL_TRUE, attribute.offset);
  else
    gl.VertexAttribIFormat(location, count, type, attribute.offset);
}

/// Tells the driver that the pixels of the attachments in `mask`, as in BeginPass, are not wanted.
void discard_attachments(const Context& gl, std::uint32_t mask) {
  std::array<GLenum, max_color_targets + 1> attachments{};
  GLsizei count = 0;
  for (GLuint i = 0; i < max_color_targets; ++i)
    if ((mask & (1U << i)) != 0) attachments[count++] = GL_COLOR_ATTACHMENT0 + i;
  if ((mask & BeginPass::depth_bit) != 0) attachments[count++] = GL_DEPTH_ATTACHMENT;
  if (count != 0) gl.InvalidateFramebuffer(GL_DRAW_FRAMEBUFFER, count, attachments.data());
}

bool same(const Rect& a, const Rect& b) {
  return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
}
bool same(const Range& a, const Range& b) { return a.buffer == b.buffer && a.offset == b.offset; }

}  // namespace

void Encoder::encode(const BeginPass& pass) {
  pass_ = &pass;
  last_draw_ = nullptr;
  see_writes(GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT | GL_ELEMENT_ARRAY_BARRIER_BIT | GL_COMMAND_BARRIER_BIT);
  if (pass.label.size != 0)
    gl_.PushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0,
                       static_cast<GLsizei>(std::min(pass.label.size, workspace_.longest_message)),
                       reinterpret_cast<const char*>(&list_.data[pass.label.offset]));

  std::array<GLenum, max_color_targets> draw_buffers{};
  for (GLuint i = 0; i < pass.color_count; ++i) {
    draw_buffers[i] = GL_COLOR_ATTACHMENT0 + i;
    attach(gl_, GL_DRAW_FRAMEBUFFER, draw_buffers[i], pass.colors[i].image);
  }
  gl_.DrawBuffers(draw_buffers.size(), draw_buffers.data());
  if (pass.depth.texture != nullptr) attach(gl_, GL_DRAW_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, pass.depth);

  discard_attachments(gl_, pass.skip_load);
  for (GLuint i = 0; i < pass.color_count; ++i)
    if (pass.colors[i].clear) gl_.ClearBufferfv(GL_COLOR, static_cast<GLint>(i), pass.colors[i].clear->data());
  if (pass.depth.texture != nullptr && pass.clear_depth) gl_.ClearBufferfv(GL_DEPTH, 0, &*pass.clear_depth);
  gl_.Enable(GL_SCISSOR_TEST);
}

// Between passes nothing is attached, and nothing masks a clear or a blit.
void Encoder::encode(const EndPass&) {
  gl_.Disable(GL_SCISSOR_TEST);
  gl_.DepthMask(GL_TRUE);
  use_program(0);  // NVIDIA's driver checks a program's samplers at a clear too, when its textures may be gone.

  std::uint32_t resolved = 0;
  for (GLuint i = 0; i < pass_->color_count; ++i)
    if (pass_->colors[i].resolve.texture != nullptr) resolved |= 1U << i;
  discard_attachments(gl_, pass_->skip_store & ~resolved);
  for (GLuint i = 0; i < pass_->color_count; ++i) attach(gl_, GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0 + i, {});
  if (pass_->depth.texture != nullptr) attach(gl_, GL_DRAW_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, {});

  for (GLuint i = 0; i < pass_->color_count; ++i) {
    if ((resolved & (1U << i)) == 0) continue;
    const BeginPass::Color& color = pass_->colors[i];
    blit(color.image, color.resolve, GL_NEAREST, (pass_->skip_store & (1U << i)) != 0);
  }
  if (pass_->label.size != 0) gl_.PopDebugGroup();
}

void Encoder::bind_pipeline(const GlPipeline& pipeline) {
  const PipelineDesc& desc = pipeline.desc;
  use_program(pipeline.program);
  enable(gl_, GL_CULL_FACE, desc.cull != Cull::none);
  gl_.CullFace(desc.cull == Cull::front ? GL_FRONT : GL_BACK);
  enable(gl_, GL_DEPTH_TEST, desc.depth != Format::none);
  gl_.DepthFunc(comparison(desc.depth_test));
  gl_.DepthMask(desc.depth_write ? GL_TRUE : GL_FALSE);
  enable(gl_, GL_POLYGON_OFFSET_FILL, desc.depth_bias != 0 || desc.depth_slope_bias != 0);
  gl_.PolygonOffset(desc.depth_slope_bias, desc.depth_bias);
  enable(gl_, GL_BLEND, desc.blend != Blend::none);
  const GLenum kept = desc.blend == Blend::add ? GL_ONE : GL_ONE_MINUS_SRC_ALPHA;
  gl_.BlendFuncSeparate(desc.blend == Blend::alpha ? GL_SRC_ALPHA : GL_ONE, kept, GL_ONE, kept);
}

void Encoder::bind_attributes(const PipelineDesc& desc) {
  for (GLuint location = 0; location < max_attributes; ++location) {
    const Attribute& attribute = desc.attributes[location];
    if (attribute.format == VertexFormat::none) {
      gl_.DisableVertexAttribArray(location);
      continue;
    }
    gl_.EnableVertexAttribArray(location);
    gl_.VertexAttribBinding(location, attribute.buffer);
    set_attribute_format(gl_, location, attribute);
  }
  for (GLuint i = 0; i < max_vertex_buffers; ++i) gl_.VertexBindingDivisor(i, desc.buffers[i].per_instance ? 1 : 0);
}

// Unit 0, which no pipeline reads, stays the active one for uploads.
void Encoder::bind_textures(const Draw& draw) {
  bool moved = false;
  for (GLuint i = 0; i < max_textures; ++i) {
    const auto* texture = static_cast<const GlTexture*>(draw.textures[i].texture);
    const auto* sampler = static_cast<const GlSampler*>(draw.textures[i].sampler);
    if (texture == nullptr) continue;
    if (last_draw_ != nullptr && last_draw_->textures[i].texture == texture &&
        last_draw_->textures[i].sampler == sampler)
      continue;
    const GLuint unit = max_uniform_blocks + i;
    gl_.ActiveTexture(GL_TEXTURE0 + unit);
    gl_.BindTexture(texture->target, texture->name);
    gl_.BindSampler(unit, texture->desc.samples == 1 ? GLuint{sampler->name} : 0);
    moved = true;
  }
  if (moved) gl_.ActiveTexture(GL_TEXTURE0);
}

void Encoder::encode(const Draw& draw) {
  const auto& pipeline = static_cast<const GlPipeline&>(*draw.pipeline);
  const Draw* last = last_draw_;
  const bool new_pipeline = last == nullptr || last->pipeline != draw.pipeline;
  if (new_pipeline) {
    bind_pipeline(pipeline);
    bind_attributes(pipeline.desc);
  }

  for (GLuint i = 0; i < max_vertex_buffers; ++i)
    if (draw.vertices[i].buffer != nullptr && (new_pipeline || !same(last->vertices[i], draw.vertices[i])))
      gl_.BindVertexBuffer(i, use(draw.vertices[i].buffer), static_cast<GLintptr>(draw.vertices[i].offset),
                           pipeline.desc.buffers[i].stride);

  const bool indexed = draw.indices.buffer != nullptr;
  if (indexed && (last == nullptr || last->indices.buffer != draw.indices.buffer))
    gl_.BindBuffer(GL_ELEMENT_ARRAY_BUFFER, use(draw.indices.buffer));
  for (GLuint i = 0; i < max_uniform_blocks; ++i) bind_uniforms(i, draw.uniforms[i]);
  bind_textures(draw);
  if (last == nullptr || !same(last->viewport, draw.viewport))
    gl_.Viewport(draw.viewport.x, draw.viewport.y, draw.viewport.width, draw.viewport.height);
  if (last == nullptr || !same(last->scissor, draw.scissor))
    gl_.Scissor(draw.scissor.x, draw.scissor.y, draw.scissor.width, draw.scissor.height);
  last_draw_ = &draw;

  const GLenum mode =
      translate(pipeline.desc.primitive, std::array{GL_TRIANGLES, GL_TRIANGLE_STRIP, GL_LINES, GL_POINTS});
  if (draw.indirect.buffer != nullptr) {
    gl_.BindBuffer(GL_DRAW_INDIRECT_BUFFER, use(draw.indirect.buffer));
    if (indexed)
      gl_.DrawElementsIndirect(mode, GL_UNSIGNED_INT, as_pointer(draw.indirect.offset));
    else
      gl_.DrawArraysIndirect(mode, as_pointer(draw.indirect.offset));
  } else if (indexed) {
    gl_.DrawElementsInstanced(mode, draw.count, GL_UNSIGNED_INT, as_pointer(draw.indices.offset), draw.instances);
  } else {
    gl_.DrawArraysInstanced(mode, 0, draw.count, draw.instances);
  }
}

}  // namespace gimbal::hal::backend::opengl

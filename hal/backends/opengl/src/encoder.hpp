#pragma once

#include "device.hpp"

namespace gimbal::hal::backend::opengl {

/// Turns one command list into calls. It remembers what it has bound, to skip binding it again, and lives for one
/// submission only, during which none of the list's objects can be deleted.
class Encoder {
public:
  static constexpr std::uint32_t max_views = 32;

  /// `uniforms` is a buffer that holds `list.data`.
  Encoder(const Context& gl, Workspace& workspace, const CommandList& list, GLuint uniforms)
      : gl_(gl), workspace_(workspace), list_(list), uniforms_(uniforms) {}
  void run();

private:
  // encoder.cpp
  void encode(const Dispatch& dispatch);
  void encode(const Copy& copy);
  void encode(const Fill& fill);
  void encode(const Timestamp& timestamp);
  std::uint64_t copy_vectors(const Copy& copy);
  void barrier();
  void see_writes(GLbitfield uses);
  GLuint use(Buffer* buffer);
  void use_program(GLuint program);
  void use_builtin(Name& program, std::string_view label, std::string_view text);
  void bind_views(std::span<const Range> views);
  void bind_uniforms(GLuint binding, Slice data);

  // encoder_images.cpp
  void encode(const CopyRows& copy);
  void encode(const GenerateMipmaps& mipmaps);
  void write_rows(const CopyRows& copy);
  void read_rows(const CopyRows& copy);
  void pack_rows(const CopyRows& copy);
  void blit(const Image& from, const Image& to, GLenum filter, bool discard_source = false);

  // encoder_draws.cpp
  void encode(const BeginPass& pass);
  void encode(const EndPass&);
  void encode(const Draw& draw);
  void bind_pipeline(const GlPipeline& pipeline);
  void bind_attributes(const PipelineDesc& desc);
  void bind_textures(const Draw& draw);

  // surface.cpp
  void encode(const Present& present);

  const Context& gl_;
  Workspace& workspace_;
  const CommandList& list_;
  GLuint uniforms_;

  GLbitfield owed_ = GL_ALL_BARRIER_BITS;  ///< The kinds of access that must wait for what came before.
  bool shader_wrote_ = false;              ///< Since the last barrier.
  bool shader_used_shared_ = false;        ///< A buffer that the host or another API reads.

  GLuint program_ = 0;
  std::array<GLuint, max_views> view_names_{};
  std::array<GLintptr, max_views> view_offsets_{};
  std::array<GLsizeiptr, max_views> view_sizes_{};
  std::array<Slice, max_uniform_blocks> blocks_{};
  const BeginPass* pass_ = nullptr;
  const Draw* last_draw_ = nullptr;  ///< In this pass.
};

}  // namespace gimbal::hal::backend::opengl

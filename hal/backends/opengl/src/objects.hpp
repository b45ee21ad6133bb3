#pragma once

#include "context.hpp"
#include "driver_support.hpp"

#include <gimbal/support/fail.hpp>

#include <utility>

namespace gimbal::hal::backend::opengl {

/// Throws if a call has failed since the last check. `doing` and `label` go into the message.
void check(const Context& gl, std::string_view doing, std::string_view label = {});

/// Runs clean-up in a context. One that cannot be made current takes its objects with it.
template <class Action> void clean_up(const Context& gl, const Action& action) noexcept {
  try {
    const Current current(gl);
    action();
  } catch (const Error&) {
    return;
  }
}

/// Owns one OpenGL object, and deletes it in its own context.
class Name {
public:
  static constexpr GLenum memory_object = GL_DEDICATED_MEMORY_OBJECT_EXT;

  Name() = default;
  /// `kind` is as for glObjectLabel, or `memory_object`.
  Name(const Context& gl, GLenum kind);
  Name(Name&& other) noexcept : gl_(other.gl_), kind_(other.kind_), name_(std::exchange(other.name_, 0)) {}
  Name& operator=(Name other) noexcept;
  ~Name();

  operator GLuint() const { return name_; }
  /// The object must have been bound once.
  void label(std::string_view text) const;

private:
  const Context* gl_ = nullptr;
  GLenum kind_ = 0;
  GLuint name_ = 0;
};

struct PixelFormat {
  GLenum internal;
  GLenum channels;
  GLenum type;
  GLuint channel_count;
  GLuint channel_bytes;
};

PixelFormat pixel_format(Format format);
GLenum comparison(Compare compare);

struct GlBuffer final : Buffer {
  Name memory;  ///< Of an imported buffer.
  Name name;
  GLsizeiptr size = 0;
  std::byte* address = nullptr;
  bool unmap_before_use = false;  ///< Mapped by a driver that has no persistent mappings.
};

struct GlTexture final : Texture {
  Name name;
  GLenum target = GL_TEXTURE_2D;
  TextureDesc desc;

  /// The target that names one image of a texture that is not an array.
  GLenum face(GLuint layer) const {
    return target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + layer : target;
  }
};

struct GlSampler final : Sampler {
  Name name;
};

struct GlKernel final : Kernel {
  Name program;
};

struct GlPipeline final : Pipeline {
  Name program;
  PipelineDesc desc;  ///< Without its shaders and label.
};

struct GlTimer final : Timer {
  Name start;
  Name stop;
  std::uint64_t clock_breaks = 0;  ///< Before its start.
};

/// A command list's `data`, as one uniform buffer.
struct GlReplay final : Replay {
  Name name;
  std::size_t capacity = 0;
};

/// Each leaves the new object bound: the buffer to GL_COPY_WRITE_BUFFER, the texture to the active unit.
Name new_buffer(const Context& gl, std::uint64_t size, GLbitfield storage_flags, std::string_view label);
Name new_texture(const Context& gl, GLenum target, const TextureDesc& desc);

/// Attaches an image, or with a null texture nothing, to the framebuffer that is bound to `target`.
void attach(const Context& gl, GLenum target, GLenum attachment, const Image& image);

/// Turns the encoding of sRGB targets on or off. ES always encodes.
inline void encode_srgb(const Context& gl, bool on) {
  if (!gl.es()) (on ? gl.Enable : gl.Disable)(GL_FRAMEBUFFER_SRGB);
}

struct StageText {
  GLenum stage;
  std::string text;
};

/// The version and precision lines that a shader starts with.
std::string shader_preamble(const Context& gl);
/// Compiles and links, or takes the result of an earlier run from the cache.
Name new_program(const Context& gl, std::span<const StageText> stages, std::string_view label);

inline GLint integer(const Context& gl, GLenum what) {
  GLint value = 0;
  gl.GetIntegerv(what, &value);
  return value;
}

inline std::string_view driver_text(const Context& gl, GLenum what) {
  const GLubyte* text = gl.GetString(what);
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

inline bool is_nvidia(const Context& gl) { return driver_text(gl, GL_VENDOR).starts_with("NVIDIA"); }

/// OpenGL takes offsets into buffers as pointers.
inline void* as_pointer(std::uint64_t offset) { return reinterpret_cast<void*>(static_cast<std::uintptr_t>(offset)); }

}  // namespace gimbal::hal::backend::opengl

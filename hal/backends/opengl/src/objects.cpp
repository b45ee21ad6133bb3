#include "device.hpp"

#include <fmt/format.h>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

namespace gimbal::hal::backend::opengl {
namespace {

constexpr GLbitfield host_access = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT;
constexpr GLbitfield persistent_access = host_access | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;

/// The functions of a kind of object. Programs alone have other signatures.
struct Lifetime {
  GLenum kind;
  PFNGLGENBUFFERSPROC GladGLContext::*create;
  PFNGLDELETEBUFFERSPROC GladGLContext::*destroy;
};

const Lifetime& lifetime_of(GLenum kind) {
  static constexpr std::array<Lifetime, 7> table{{
      {GL_BUFFER, &Context::GenBuffers, &Context::DeleteBuffers},
      {GL_TEXTURE, &Context::GenTextures, &Context::DeleteTextures},
      {GL_SAMPLER, &Context::GenSamplers, &Context::DeleteSamplers},
      {GL_QUERY, &Context::GenQueries, &Context::DeleteQueries},
      {GL_FRAMEBUFFER, &Context::GenFramebuffers, &Context::DeleteFramebuffers},
      {GL_VERTEX_ARRAY, &Context::GenVertexArrays, &Context::DeleteVertexArrays},
      {Name::memory_object, &Context::CreateMemoryObjectsEXT, &Context::DeleteMemoryObjectsEXT},
  }};
  return *std::ranges::find(table, kind, &Lifetime::kind);
}

GLenum target_of(const TextureDesc& desc) {
  if (desc.samples > 1) return GL_TEXTURE_2D_MULTISAMPLE;
  if (desc.kind == TextureKind::cube) return GL_TEXTURE_CUBE_MAP;
  return desc.kind == TextureKind::array ? GL_TEXTURE_2D_ARRAY : GL_TEXTURE_2D;
}

GLint wrapping(Wrap wrap) { return translate(wrap, std::array{GL_REPEAT, GL_MIRRORED_REPEAT, GL_CLAMP_TO_EDGE}); }

/// A kernel that both reads and writes NVIDIA's ordinary buffers gets half of the memory's speed. Sparse ones, wholly
/// committed, give all of it. The name is 0 where that does not apply, or the driver refuses.
Name new_streaming_buffer(const Context& gl, std::uint64_t size, std::string_view label) {
  constexpr std::uint64_t large_page = 2U << 20;
  constexpr std::uint64_t largest = 512U << 20;  // The driver has hung on sparse buffers of 2 GiB.
  if (size < 2 * large_page || size > largest || gl.ARB_sparse_buffer == 0 || !is_nvidia(gl)) return {};
  const std::uint64_t pages = round_up(size, large_page);
  try {
    Name name = new_buffer(gl, pages, GL_SPARSE_STORAGE_BIT_ARB, label);
    gl.BufferPageCommitmentARB(GL_COPY_WRITE_BUFFER, 0, static_cast<GLsizeiptr>(pages), GL_TRUE);
    check(gl, "creating buffer", label);
    return name;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::device_lost) throw;
    return {};
  }
}

}  // namespace

void check(const Context& gl, std::string_view doing, std::string_view label) {
  GLenum error = gl.GetError();
  if (error == GL_NO_ERROR) return;
  // A driver may hold several. Those that follow a failed allocation or a reset are only its effects.
  for (GLenum next = error; next != GL_NO_ERROR && error != GL_CONTEXT_LOST; next = gl.GetError())
    if (next == GL_OUT_OF_MEMORY || next == GL_CONTEXT_LOST) error = next;

  const std::string what = label.empty() ? std::string(doing) : fmt::format("{} '{}'", doing, label);
  if (error == GL_OUT_OF_MEMORY)
    fail(ErrorCode::out_of_memory, "OpenGL ran out of memory {}; free some or ask for less", what);
  if (error == GL_CONTEXT_LOST)
    fail(ErrorCode::device_lost, "the OpenGL device was reset while {}; open it again", what);
  if (error == GL_INVALID_FRAMEBUFFER_OPERATION)
    fail(ErrorCode::unsupported, "OpenGL met targets that the device cannot draw to while {}; use other formats", what);
  fail(ErrorCode::driver, "OpenGL error {:#x} while {}; turn on validation for the cause", error, what);
}

Name::Name(const Context& gl, GLenum kind) : gl_(&gl), kind_(kind) {
  if (kind == GL_PROGRAM)
    name_ = gl.CreateProgram();
  else
    (gl.*lifetime_of(kind).create)(1, &name_);
}

Name& Name::operator=(Name other) noexcept {
  std::swap(gl_, other.gl_);
  std::swap(kind_, other.kind_);
  std::swap(name_, other.name_);
  return *this;
}

Name::~Name() {
  if (name_ == 0) return;
  clean_up(*gl_,
           [&] { kind_ == GL_PROGRAM ? gl_->DeleteProgram(name_) : (gl_->*lifetime_of(kind_).destroy)(1, &name_); });
}

void Name::label(std::string_view text) const {
  constexpr std::size_t max_label = 255;  // The shortest that a driver may limit labels to.
  if (!text.empty())
    gl_->ObjectLabel(kind_, name_, static_cast<GLsizei>(std::min(text.size(), max_label)), text.data());
}

PixelFormat pixel_format(Format format) {
  constexpr std::array<PixelFormat, 11> formats{{
      {},
      {GL_R8, GL_RED, GL_UNSIGNED_BYTE, 1, 1},
      {GL_RG8, GL_RG, GL_UNSIGNED_BYTE, 2, 1},
      {GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, 4, 1},
      {GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, 4, 1},
      {GL_R16F, GL_RED, GL_HALF_FLOAT, 1, 2},
      {GL_RG16F, GL_RG, GL_HALF_FLOAT, 2, 2},
      {GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT, 4, 2},
      {GL_R32F, GL_RED, GL_FLOAT, 1, 4},
      {GL_RGBA32F, GL_RGBA, GL_FLOAT, 4, 4},
      {GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT, 1, 4},
  }};
  return translate(format, formats);
}

GLenum comparison(Compare compare) {
  return translate(compare,
                   std::array{GL_ALWAYS, GL_NEVER, GL_LESS, GL_LEQUAL, GL_EQUAL, GL_NOTEQUAL, GL_GEQUAL, GL_GREATER});
}

// Immutable storage that the host cannot map is what keeps a driver from moving a buffer out of video memory.
Name new_buffer(const Context& gl, std::uint64_t size, GLbitfield storage_flags, std::string_view label) {
  Name name(gl, GL_BUFFER);
  gl.BindBuffer(GL_COPY_WRITE_BUFFER, name);
  if (gl.BufferStorage != nullptr) {
    gl.BufferStorage(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(size), nullptr, storage_flags);
  } else {
    const GLenum usage = (storage_flags & host_access) != 0 ? GL_STREAM_READ
                         : storage_flags != 0               ? GL_DYNAMIC_DRAW
                                                            : GL_STATIC_COPY;
    gl.BufferData(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(size), nullptr, usage);
  }

  name.label(label);
  check(gl, "creating buffer", label);
  return name;
}

Name new_texture(const Context& gl, GLenum target, const TextureDesc& desc) {
  Name name(gl, GL_TEXTURE);
  gl.BindTexture(target, name);
  const GLenum format = pixel_format(desc.format).internal;
  if (desc.samples > 1) {
    GLint most = 0;
    gl.GetInternalformativ(target, format, GL_SAMPLES, 1, &most);
    if (std::cmp_less(most, desc.samples))
      fail(ErrorCode::unsupported, "texture '{}': the device cannot multisample this format", desc.label);
    gl.TexStorage2DMultisample(target, desc.samples, format, desc.width, desc.height, GL_TRUE);
  } else {
    if (target == GL_TEXTURE_2D_ARRAY)
      gl.TexStorage3D(target, desc.levels, format, desc.width, desc.height, desc.layers);
    else
      gl.TexStorage2D(target, desc.levels, format, desc.width, desc.height);
    // Copies and fetches need a complete texture, which a filtered 32-bit one is not on ES.
    gl.TexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    gl.TexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  }

  name.label(desc.label);
  check(gl, "creating texture", desc.label);
  return name;
}

void attach(const Context& gl, GLenum target, GLenum attachment, const Image& image) {
  const auto* texture = static_cast<const GlTexture*>(image.texture);
  if (texture == nullptr)
    gl.FramebufferTexture2D(target, attachment, GL_TEXTURE_2D, 0, 0);
  else if (texture->target == GL_TEXTURE_2D_ARRAY)
    gl.FramebufferTextureLayer(target, attachment, texture->name, image.level, image.layer);
  else
    gl.FramebufferTexture2D(target, attachment, texture->face(image.layer), texture->name, image.level);
}

std::unique_ptr<Buffer> GlDevice::create_buffer(std::uint64_t size, bool mapped, std::string_view label) {
  const Current current(gl_);
  auto buffer = std::make_unique<GlBuffer>();
  // Drawing beside sparse buffers is unproven, and a hang costs more than the speed is worth.
  if (!mapped && !info.render) buffer->name = new_streaming_buffer(gl_, size, label);
  if (buffer->name == 0)
    buffer->name = new_buffer(gl_, size, mapped ? persistent_access | GL_CLIENT_STORAGE_BIT : 0, label);
  buffer->size = static_cast<GLsizeiptr>(size);
  buffer->mappable = mapped;
  if (mapped) {
    map(*buffer);
  } else {
    // Drivers find the memory at a buffer's first use, so use it here, where running out can still be reported.
    gl_.CopyBufferSubData(GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER, 0, 8, 8);
    check(gl_, "creating buffer", label);
  }
  return buffer;
}

std::byte* GlDevice::map(Buffer& buffer) {
  auto& ours = static_cast<GlBuffer&>(buffer);
  if (ours.address != nullptr) return ours.address;
  const Current current(gl_);
  const bool persistent = gl_.BufferStorage != nullptr;
  gl_.BindBuffer(GL_COPY_WRITE_BUFFER, ours.name);
  ours.address = static_cast<std::byte*>(
      gl_.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, ours.size, persistent ? persistent_access : host_access));
  check(gl_, "mapping a buffer");
  if (ours.address == nullptr) fail(ErrorCode::out_of_memory, "OpenGL cannot map a buffer of {} bytes", ours.size);
  ours.unmap_before_use = !persistent;
  return ours.address;
}

std::unique_ptr<Buffer> GlDevice::import_buffer(std::uint64_t size, std::string_view label,
                                                const ExternalMemory& memory) {
  Import import(memory);
  const Current current(gl_);
  std::array<GLubyte, GL_UUID_SIZE_EXT> driver{};
  gl_.GetUnsignedBytevEXT(GL_DRIVER_UUID_EXT, driver.data());
  import.require_driver(driver);

  auto buffer = std::make_unique<GlBuffer>();
  buffer->memory = Name(gl_, Name::memory_object);
  const GLint dedicated = memory.dedicated ? GL_TRUE : GL_FALSE;
  gl_.MemoryObjectParameterivEXT(buffer->memory, GL_DEDICATED_MEMORY_OBJECT_EXT, &dedicated);
  check(gl_, "importing buffer", label);
  gl_.ImportMemoryFdEXT(buffer->memory, memory.size, GL_HANDLE_TYPE_OPAQUE_FD_EXT, import.descriptor());
  check(gl_, "importing buffer", label);
  import.taken();

  buffer->name = Name(gl_, GL_BUFFER);
  buffer->size = static_cast<GLsizeiptr>(size);
  gl_.BindBuffer(GL_COPY_WRITE_BUFFER, buffer->name);
  gl_.BufferStorageMemEXT(GL_COPY_WRITE_BUFFER, buffer->size, buffer->memory, 0);
  buffer->name.label(label);
  check(gl_, "importing buffer", label);
  return buffer;
}

std::unique_ptr<Texture> GlDevice::create_texture(const TextureDesc& desc) {
  const Current current(gl_);
  auto texture = std::make_unique<GlTexture>();
  texture->target = target_of(desc);
  texture->name = new_texture(gl_, texture->target, desc);
  texture->desc = desc;
  texture->desc.label = {};
  return texture;
}

std::unique_ptr<Sampler> GlDevice::create_sampler(const SamplerDesc& desc) {
  const Current current(gl_);
  auto sampler = std::make_unique<GlSampler>();
  sampler->name = Name(gl_, GL_SAMPLER);
  const auto set = [&](GLenum parameter, GLint value) { gl_.SamplerParameteri(sampler->name, parameter, value); };
  const bool linear = desc.filter == Filter::linear;
  set(GL_TEXTURE_MIN_FILTER, linear ? GL_LINEAR_MIPMAP_LINEAR : GL_NEAREST_MIPMAP_NEAREST);
  set(GL_TEXTURE_MAG_FILTER, linear ? GL_LINEAR : GL_NEAREST);
  set(GL_TEXTURE_WRAP_S, wrapping(desc.wrap_u));
  set(GL_TEXTURE_WRAP_T, wrapping(desc.wrap_v));
  if (desc.compare) {
    set(GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    set(GL_TEXTURE_COMPARE_FUNC, static_cast<GLint>(comparison(*desc.compare)));
  }

  if (linear && desc.anisotropy > 1 && gl_.EXT_texture_filter_anisotropic != 0) {
    GLfloat most = 1;
    gl_.GetFloatv(GL_MAX_TEXTURE_MAX_ANISOTROPY_EXT, &most);
    gl_.SamplerParameterf(sampler->name, GL_TEXTURE_MAX_ANISOTROPY_EXT, std::min(desc.anisotropy, most));
  }

  sampler->name.label(desc.label);
  check(gl_, "creating sampler", desc.label);
  return sampler;
}

std::unique_ptr<Timer> GlDevice::create_timer() {
  const Current current(gl_);
  auto timer = std::make_unique<GlTimer>();
  timer->start = Name(gl_, GL_QUERY);
  timer->stop = Name(gl_, GL_QUERY);
  return timer;
}

double GlDevice::seconds(Timer& timer) {
  const Current current(gl_);
  const auto& ours = static_cast<GlTimer&>(timer);
  GLuint64 start = 0;
  GLuint64 stop = 0;
  gl_.GetQueryObjectui64v(ours.start, GL_QUERY_RESULT, &start);
  gl_.GetQueryObjectui64v(ours.stop, GL_QUERY_RESULT, &stop);

  const GLint bits = timestamp_bits(gl_);
  const bool broken = workspace_.count_clock_breaks(gl_) != ours.clock_breaks;
  check(gl_, "reading a timer");

  // A counter may have as few as 30 bits, and wraps round.
  const GLuint64 mask = ~GLuint64{0} >> (64 - bits);
  const GLuint64 elapsed = (stop - start) & mask;
  return !broken && elapsed >> 63 == 0 ? static_cast<double>(elapsed) * 1e-9 : 0;
}

}  // namespace gimbal::hal::backend::opengl

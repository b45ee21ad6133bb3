#include "encoder.hpp"

#include <algorithm>

namespace gimbal::hal::backend::opengl {
namespace {

/// Gives ES's extension functions the names that they have on the desktop.
void alias_extensions(Context& gl) {
  if (!gl.es()) return;
  gl.BufferStorage = gl.BufferStorageEXT;
  gl.ClipControl = gl.ClipControlEXT;
  gl.QueryCounter = gl.QueryCounterEXT;
  gl.GetQueryObjectui64v = gl.GetQueryObjectui64vEXT;
}

void GLAD_API_PTR on_debug_message(GLenum, GLenum, GLuint, GLenum, GLsizei, const GLchar* message,
                                   const void* log) noexcept {
  const std::string_view text = message;
  if (text.find("GL_OUT_OF_MEMORY") != std::string_view::npos) return;  // No misuse, and the caller gets an Error.
  try {
    (*static_cast<const std::function<void(std::string_view)>*>(log))(text);
  } catch (...) {
    return;  // Nothing may unwind through the driver.
  }
}

}  // namespace

GlDevice::GlDevice(const ContextDesc& desc, const Options& options) : log_(options.log), gl_(desc) {
  const Current current(gl_);
  alias_extensions(gl_);
  if (options.validate) report_to_log();
  info = describe(gl_, options.subgroups);
  info.capabilities.native_handles = true;
  workspace_.vertex_array = Name(gl_, GL_VERTEX_ARRAY);
  workspace_.draw_framebuffer = Name(gl_, GL_FRAMEBUFFER);
  workspace_.read_framebuffer = Name(gl_, GL_FRAMEBUFFER);
  workspace_.storage_alignment = info.limits.view_alignment;
  workspace_.longest_message = integer(gl_, GL_MAX_DEBUG_MESSAGE_LENGTH) - 1;
  set_conventions();
  check(gl_, "opening the device");
}

GlDevice::~GlDevice() {
  clean_up(gl_, [&] {
    for (GLsync fence : fences_) gl_.DeleteSync(fence);
  });
}

std::optional<std::uint64_t> GlDevice::native_handle(std::string_view type, Buffer* buffer, Texture* texture) {
  if (buffer == nullptr && texture == nullptr) return gl_.native_handle(type);
  if (type != "GLuint") return std::nullopt;
  return buffer != nullptr ? GLuint{static_cast<GlBuffer*>(buffer)->name}
                           : GLuint{static_cast<GlTexture*>(texture)->name};
}

void GlDevice::report_to_log() {
  gl_.Enable(GL_DEBUG_OUTPUT);
  gl_.Enable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
  gl_.DebugMessageCallback(on_debug_message, &log_);
  const auto allow = [&](GLenum source, GLenum type, GLenum severity, bool on) {
    gl_.DebugMessageControl(source, type, severity, 0, nullptr, on ? GL_TRUE : GL_FALSE);
  };
  allow(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, true);
  allow(GL_DONT_CARE, GL_DONT_CARE, GL_DEBUG_SEVERITY_NOTIFICATION, false);
  allow(GL_DONT_CARE, GL_DEBUG_TYPE_PERFORMANCE, GL_DONT_CARE, false);
  allow(GL_DONT_CARE, GL_DEBUG_TYPE_OTHER, GL_DEBUG_SEVERITY_LOW, false);     // Where NVIDIA's driver puts its memory.
  allow(GL_DEBUG_SOURCE_SHADER_COMPILER, GL_DONT_CARE, GL_DONT_CARE, false);  // Its errors are thrown.
}

// Vertex shaders negate y, so the top row is row 0, as in memory. gl_FragCoord, derivatives, sample positions and the
// fill rule all follow from that, and only the winding has to be turned back.
void GlDevice::set_conventions() {
  gl_.FrontFace(GL_CW);
  if (gl_.ClipControl != nullptr) gl_.ClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
  gl_.Disable(GL_DITHER);
  gl_.PixelStorei(GL_PACK_ALIGNMENT, 1);
  gl_.PixelStorei(GL_UNPACK_ALIGNMENT, 1);
  encode_srgb(gl_, true);
  if (!gl_.es()) {
    gl_.Enable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
    gl_.Enable(GL_PROGRAM_POINT_SIZE);
    gl_.ProvokingVertex(GL_FIRST_VERTEX_CONVENTION);
  }

  // These stay bound, so that a deleted object is always detached from them and its memory freed.
  gl_.BindVertexArray(workspace_.vertex_array);
  gl_.BindFramebuffer(GL_DRAW_FRAMEBUFFER, workspace_.draw_framebuffer);
  gl_.BindFramebuffer(GL_READ_FRAMEBUFFER, workspace_.read_framebuffer);

  // With a size they are complete even while empty, which some drivers otherwise warn about.
  for (const GLenum target : {GL_DRAW_FRAMEBUFFER, GL_READ_FRAMEBUFFER})
    for (const GLenum side : {GL_FRAMEBUFFER_DEFAULT_WIDTH, GL_FRAMEBUFFER_DEFAULT_HEIGHT})
      gl_.FramebufferParameteri(target, side, 1);
}

void GlDevice::upload(GlReplay& uniforms, std::span<const std::byte> data) {
  if (data.empty()) return;
  const std::size_t needed = data.size() + data_alignment;  // Blocks are bound in whole vectors.
  if (needed > uniforms.capacity) {
    const std::size_t capacity = std::max(needed, 2 * uniforms.capacity);
    uniforms.name = new_buffer(gl_, capacity, GL_DYNAMIC_STORAGE_BIT, "arguments and uniforms");
    uniforms.capacity = capacity;
  }
  gl_.BindBuffer(GL_COPY_WRITE_BUFFER, uniforms.name);
  gl_.BufferSubData(GL_COPY_WRITE_BUFFER, 0, static_cast<GLsizeiptr>(data.size()), data.data());
}

// One update that spans the patches costs less than one for each. The driver orders it after the run in flight.
void GlDevice::patch(const GlReplay& uniforms, std::span<const std::byte> data, std::span<const Patch> patches) {
  if (patches.empty()) return;
  std::uint32_t first = patches.front().data.offset;
  std::uint32_t last = first;
  for (const Patch& change : patches) {
    first = std::min(first, change.data.offset);
    last = std::max(last, change.data.offset + change.data.size);
  }
  gl_.BindBuffer(GL_COPY_WRITE_BUFFER, uniforms.name);
  gl_.BufferSubData(GL_COPY_WRITE_BUFFER, first, last - first, data.data() + first);
}

std::unique_ptr<Replay> GlDevice::create_replay(const CommandList& list) {
  const Current current(gl_);
  auto replay = std::make_unique<GlReplay>();
  upload(*replay, list.data);
  check(gl_, "making a replay");
  return replay;
}

void GlDevice::submit(const CommandList& list, Replay* replay, std::span<const Patch> patches, std::uint64_t ticket) {
  const Current current(gl_);
  GlReplay& uniforms = replay != nullptr ? static_cast<GlReplay&>(*replay) : uniforms_[ticket % max_in_flight];
  if (replay != nullptr)
    patch(uniforms, list.data, patches);
  else
    upload(uniforms, list.data);
  try {
    Encoder(gl_, workspace_, list, uniforms.name).run();
    GLsync& fence = fences_[ticket % max_in_flight];
    gl_.DeleteSync(fence);
    fence = gl_.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl_.Flush();
    check(gl_, "running commands");
  } catch (...) {
    gl_.Finish();  // No ticket covers what was issued before the failure.
    throw;
  }
  submitted_ = ticket;
}

bool GlDevice::retire_next(GLuint64 nanoseconds) {
  const GLenum status = gl_.ClientWaitSync(fences_[(completed_ + 1) % max_in_flight], 0, nanoseconds);
  check(gl_, "waiting for the device");  // After a reset, the status means nothing.
  if (status == GL_TIMEOUT_EXPIRED) return false;
  if (status == GL_WAIT_FAILED) throw Error(ErrorCode::device_lost, "OpenGL cannot wait for the device; open it again");
  ++completed_;
  return true;
}

std::uint64_t GlDevice::completed() {
  if (completed_ == submitted_) return completed_;
  const Current current(gl_);
  while (completed_ < submitted_ && retire_next(0)) {
  }
  return completed_;
}

void GlDevice::wait(std::uint64_t ticket) {
  if (completed_ >= ticket) return;
  const Current current(gl_);
  while (completed_ < std::min(ticket, submitted_)) retire_next(1'000'000'000);
}

}  // namespace gimbal::hal::backend::opengl

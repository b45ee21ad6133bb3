#include "encoder.hpp"

#include <algorithm>
#include <cstring>

namespace gimbal::hal::backend::opengl {
namespace {

constexpr std::string_view fill_text = R"(
layout(local_size_x = 256) in;
layout(std430, binding = 0) writeonly buffer Words { uint words[]; };
layout(location = 0) uniform uvec3 first_last_pattern;
void main() {
  uint i = first_last_pattern.x + gl_GlobalInvocationID.x;
  if (i < first_last_pattern.y) words[i] = first_last_pattern.z;
}
)";

constexpr std::string_view copy_text = R"(
layout(local_size_x = 256) in;
layout(std430, binding = 0) readonly buffer Source { uvec4 source[]; };
layout(std430, binding = 1) writeonly buffer Target { uvec4 target[]; };
layout(location = 0) uniform uvec3 from_to_count;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < from_to_count.z) target[from_to_count.y + i] = source[from_to_count.x + i];
}
)";

/// What one dispatch of these kernels covers: within every driver's limits on groups and bindings.
constexpr std::uint64_t bytes_a_step = 1U << 25;

}  // namespace

void Encoder::run() {
  for (const Command& command : list_.commands) {
    if (command.barrier) barrier();
    std::visit([this](const auto& operation) { encode(operation); }, command.operation);
  }
  if (shader_used_shared_) gl_.MemoryBarrier(GL_ALL_BARRIER_BITS);
}

// OpenGL orders everything but a shader's accesses to storage. A barrier is only noted here, and each later command
// pays for its own kind of access, so a chain of kernels asks for the storage bit alone.
void Encoder::barrier() {
  owed_ |= shader_wrote_ ? GL_ALL_BARRIER_BITS : GL_SHADER_STORAGE_BARRIER_BIT;
  shader_wrote_ = false;
}

void Encoder::see_writes(GLbitfield uses) {
  if ((owed_ & uses) != 0) gl_.MemoryBarrier(owed_ & uses);
  owed_ &= ~uses;
}

GLuint Encoder::use(Buffer* buffer) {
  auto& ours = static_cast<GlBuffer&>(*buffer);
  if (ours.unmap_before_use) {
    gl_.BindBuffer(GL_COPY_WRITE_BUFFER, ours.name);
    ours.unmap_before_use = false;
    ours.address = nullptr;
    if (gl_.UnmapBuffer(GL_COPY_WRITE_BUFFER) == GL_FALSE)
      fail(ErrorCode::device_lost, "OpenGL lost the contents of a mapped buffer; open the device again");
  }
  return ours.name;
}

void Encoder::use_program(GLuint program) {
  if (std::exchange(program_, program) != program) gl_.UseProgram(program);
}

void Encoder::use_builtin(Name& program, std::string_view label, std::string_view text) {
  if (program == 0) {
    const StageText stage{GL_COMPUTE_SHADER, shader_preamble(gl_).append(text)};
    program = new_program(gl_, {&stage, 1}, label);
  }
  use_program(program);
}

void Encoder::bind_views(std::span<const Range> views) {
  GLuint first = max_views;
  GLuint end = 0;
  for (GLuint i = 0; i < views.size(); ++i) {
    const GLuint name = use(views[i].buffer);
    const auto offset = static_cast<GLintptr>(views[i].offset);
    const auto size = static_cast<GLsizeiptr>(views[i].size);
    if (name == view_names_[i] && offset == view_offsets_[i] && size == view_sizes_[i]) continue;
    view_names_[i] = name;
    view_offsets_[i] = offset;
    view_sizes_[i] = size;
    shader_used_shared_ |= views[i].buffer->mappable || static_cast<GlBuffer*>(views[i].buffer)->memory != 0;
    first = std::min(first, i);
    end = i + 1;
    if (gl_.BindBuffersRange == nullptr) gl_.BindBufferRange(GL_SHADER_STORAGE_BUFFER, i, name, offset, size);
  }

  if (first < end && gl_.BindBuffersRange != nullptr)
    gl_.BindBuffersRange(GL_SHADER_STORAGE_BUFFER, first, static_cast<GLsizei>(end - first), &view_names_[first],
                         &view_offsets_[first], &view_sizes_[first]);
}

// Comparing the bytes costs far less than the driver's work after a bind.
void Encoder::bind_uniforms(GLuint binding, Slice data) {
  Slice& bound = blocks_[binding];
  if (data.size == 0) return;
  if (data.size == bound.size && std::memcmp(&list_.data[data.offset], &list_.data[bound.offset], data.size) == 0)
    return;
  bound = data;
  gl_.BindBufferRange(GL_UNIFORM_BUFFER, binding, uniforms_, data.offset, (data.size + 15) & ~15U);
}

void Encoder::encode(const Dispatch& dispatch) {
  see_writes(GL_SHADER_STORAGE_BARRIER_BIT);
  use_program(static_cast<const GlKernel*>(dispatch.kernel)->program);
  bind_views(list_.views.subspan(dispatch.views.offset, dispatch.views.size));
  bind_uniforms(0, dispatch.data);
  gl_.DispatchCompute(dispatch.groups, 1, 1);
  shader_wrote_ = true;
}

// Within video memory, NVIDIA's own copy has a tenth of a kernel's speed. Returns how many bytes were copied.
std::uint64_t Encoder::copy_vectors(const Copy& copy) {
  const auto& [from, to] = copy;
  if (from.size < 1U << 20 || (from.offset | to.offset) % 16 != 0 || from.buffer->mappable || to.buffer->mappable)
    return 0;
  see_writes(GL_SHADER_STORAGE_BARRIER_BIT);
  use_builtin(workspace_.copy_program, "copy", copy_text);

  const std::uint64_t size = from.size / 16 * 16;
  for (std::uint64_t done = 0; done < size; done += bytes_a_step) {
    const auto bytes = static_cast<GLuint>(std::min(bytes_a_step, size - done));
    const auto from_early = static_cast<GLuint>((from.offset + done) % workspace_.storage_alignment);
    const auto to_early = static_cast<GLuint>((to.offset + done) % workspace_.storage_alignment);
    bind_views(std::array{Range{from.buffer, from.offset + done - from_early, from_early + bytes},
                          Range{to.buffer, to.offset + done - to_early, to_early + bytes}});
    gl_.Uniform3ui(0, from_early / 16, to_early / 16, bytes / 16);
    gl_.DispatchCompute((bytes / 16 + 255) / 256, 1, 1);
  }
  shader_wrote_ = true;
  return size;
}

void Encoder::encode(const Copy& copy) {
  const std::uint64_t done = copy_vectors(copy);
  if (done == copy.from.size) return;
  see_writes(GL_BUFFER_UPDATE_BARRIER_BIT);
  gl_.BindBuffer(GL_COPY_READ_BUFFER, use(copy.from.buffer));
  gl_.BindBuffer(GL_COPY_WRITE_BUFFER, use(copy.to.buffer));
  gl_.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(copy.from.offset + done),
                        static_cast<GLintptr>(copy.to.offset + done), static_cast<GLsizeiptr>(copy.from.size - done));
}

void Encoder::encode(const Fill& fill) {
  const auto& [buffer, offset, size] = fill.range;
  if (!gl_.es()) {
    see_writes(GL_BUFFER_UPDATE_BARRIER_BIT);
    gl_.BindBuffer(GL_COPY_WRITE_BUFFER, use(buffer));
    gl_.ClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R32UI, static_cast<GLintptr>(offset), static_cast<GLsizeiptr>(size),
                           GL_RED_INTEGER, GL_UNSIGNED_INT, &fill.pattern);
    return;
  }

  see_writes(GL_SHADER_STORAGE_BARRIER_BIT);
  use_builtin(workspace_.fill_program, "fill", fill_text);
  for (std::uint64_t done = 0; done < size; done += bytes_a_step) {
    const auto bytes = static_cast<GLuint>(std::min(bytes_a_step, size - done));
    const auto early = static_cast<GLuint>((offset + done) % workspace_.storage_alignment);
    const Range view{buffer, offset + done - early, early + bytes};
    bind_views({&view, 1});
    gl_.Uniform3ui(0, early / 4, (early + bytes) / 4, fill.pattern);
    gl_.DispatchCompute((bytes / 4 + 255) / 256, 1, 1);
  }
  shader_wrote_ = true;
}

void Encoder::encode(const Timestamp& timestamp) {
  see_writes(GL_SHADER_STORAGE_BARRIER_BIT);
  auto& timer = static_cast<GlTimer&>(*timestamp.timer);
  if (!timestamp.stop) timer.clock_breaks = workspace_.count_clock_breaks(gl_);
  gl_.QueryCounter(timestamp.stop ? timer.stop : timer.start, GL_TIMESTAMP);
}

}  // namespace gimbal::hal::backend::opengl

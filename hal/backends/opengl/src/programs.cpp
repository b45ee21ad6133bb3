#include <gimbal/backend_kit/languages.hpp>
#include "device.hpp"
#include "glsl_signature.hpp"

#include <algorithm>
#include <cstring>

namespace gimbal::hal::backend::opengl {
namespace {

std::string info_log(GLuint object, PFNGLGETSHADERIVPROC query, PFNGLGETSHADERINFOLOGPROC read) {
  GLint length = 0;
  query(object, GL_INFO_LOG_LENGTH, &length);
  std::string log(length, '\0');
  read(object, length, &length, log.data());
  log.resize(length);
  return log;
}

bool linked(const Context& gl, GLuint program) {
  GLint status = GL_FALSE;
  gl.GetProgramiv(program, GL_LINK_STATUS, &status);
  return status == GL_TRUE;
}

Name compile_program(const Context& gl, std::span<const StageText> stages, std::string_view label) {
  Name program(gl, GL_PROGRAM);
  for (const auto& [stage, text] : stages) {
    const GLuint shader = gl.CreateShader(stage);
    const char* start = text.data();
    const auto length = static_cast<GLint>(text.size());
    gl.ShaderSource(shader, 1, &start, &length);
    gl.CompileShader(shader);
    gl.AttachShader(program, shader);
    gl.DeleteShader(shader);  // It lives as long as the program.
    GLint status = GL_FALSE;
    gl.GetShaderiv(shader, GL_COMPILE_STATUS, &status);
    check(gl, "compiling", label);
    if (status != GL_TRUE)
      fail(ErrorCode::compile_failed, "'{}' does not compile:\n{}", label,
           info_log(shader, gl.GetShaderiv, gl.GetShaderInfoLog));
  }

  gl.ProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
  gl.LinkProgram(program);
  check(gl, "linking", label);
  if (!linked(gl, program))
    fail(ErrorCode::compile_failed, "'{}' does not link:\n{}", label,
         info_log(program, gl.GetProgramiv, gl.GetProgramInfoLog));
  return program;
}

/// The binary's format, then the binary.
std::vector<std::byte> save_program(const Context& gl, GLuint program) {
  GLint length = 0;
  GLenum format = 0;
  gl.GetProgramiv(program, GL_PROGRAM_BINARY_LENGTH, &length);
  std::vector<std::byte> bytes(sizeof format + length);
  if (length > 0) gl.GetProgramBinary(program, length, nullptr, &format, bytes.data() + sizeof format);
  std::memcpy(bytes.data(), &format, sizeof format);
  return bytes;
}

/// Null if the driver refuses the binary, which it may do for any reason.
Name load_program(const Context& gl, std::span<const std::byte> bytes) {
  GLenum format = 0;
  if (bytes.size() <= sizeof format) return {};
  std::memcpy(&format, bytes.data(), sizeof format);
  Name program(gl, GL_PROGRAM);
  gl.ProgramBinary(program, format, bytes.data() + sizeof format, static_cast<GLsizei>(bytes.size() - sizeof format));
  return gl.GetError() == GL_NO_ERROR && linked(gl, program) ? std::move(program) : Name();
}

GlslBindings bindings_of(const Context& gl, GLuint program) {
  const auto list = [&](GLenum blocks, GLenum property) {
    GLint count = 0;
    gl.GetProgramInterfaceiv(program, blocks, GL_ACTIVE_RESOURCES, &count);
    std::vector<GLint> values(count);
    for (GLint i = 0; i < count; ++i) gl.GetProgramResourceiv(program, blocks, i, 1, &property, 1, nullptr, &values[i]);
    return std::vector<std::uint32_t>(values.begin(), values.end());
  };
  std::array<GLint, 3> size{};
  gl.GetProgramiv(program, GL_COMPUTE_WORK_GROUP_SIZE, size.data());

  const std::vector<std::uint32_t> bytes = list(GL_UNIFORM_BLOCK, GL_BUFFER_DATA_SIZE);
  return {static_cast<std::uint64_t>(size[0]) * size[1] * size[2], list(GL_SHADER_STORAGE_BLOCK, GL_BUFFER_BINDING),
          list(GL_UNIFORM_BLOCK, GL_BUFFER_BINDING), bytes.empty() ? 0 : std::ranges::max(bytes)};
}

/// Wraps the shader's `main` in one that brings its position to OpenGL's conventions.
std::string vertex_text(const Context& gl, const PipelineDesc& desc) {
  return fmt::format(R"({}#define gl_VertexIndex gl_VertexID
#define gl_InstanceIndex gl_InstanceID
#define main gimbal_main
#line 1
{}
#undef main
void main() {{
  {}
  gimbal_main();
  gl_Position.y = -gl_Position.y;
  {}
}}
)",
                     shader_preamble(gl), desc.vertex->text,
                     desc.primitive == Primitive::points ? "gl_PointSize = 1.0;" : "",
                     gl.ClipControl != nullptr ? "" : "gl_Position.z = 2.0 * gl_Position.z - gl_Position.w;");
}

}  // namespace

std::string shader_preamble(const Context& gl) {
  if (!gl.es()) return "#version 430 core\n";
  std::string text = "#version 320 es\n";
  for (const char* type : {"float", "int", "sampler2D", "sampler2DArray", "samplerCube", "sampler2DMS",
                           "sampler2DShadow", "sampler2DArrayShadow", "samplerCubeShadow"})
    text += fmt::format("precision highp {};\n", type);
  return text;
}

Name new_program(const Context& gl, std::span<const StageText> stages, std::string_view label) {
  Name program;
  if (integer(gl, GL_NUM_PROGRAM_BINARY_FORMATS) > 0) {
    std::string key = fmt::format("opengl\n{}\n{}\n", driver_text(gl, GL_RENDERER), driver_text(gl, GL_VERSION));
    for (const auto& [stage, text] : stages) key += fmt::format("{} {}\n{}", stage, text.size(), text);
    const std::vector<std::byte> binary = cached(key, [&] {
      program = compile_program(gl, stages, label);
      return save_program(gl, program);
    });
    if (program == 0) program = load_program(gl, binary);
  }

  if (program == 0) program = compile_program(gl, stages, label);
  program.label(label);
  check(gl, "building", label);
  return program;
}

std::unique_ptr<Kernel> GlDevice::create_kernel(const KernelSource& source) {
  const Current current(gl_);
  auto kernel = std::make_unique<GlKernel>();
  if (source.lanes != 0) kernel->lanes = source.lanes;
  const std::uint32_t width = info.capabilities.subgroup_lanes;
  const kit::GlslDialect dialect{
      .vulkan = false, .es = gl_.es(), .subgroups = width != 0 && kernel->lanes % width == 0};
  const StageText stage{GL_COMPUTE_SHADER,
                        source.native_language.empty() ? kit::glsl_kernel(source, dialect) : std::string(source.body)};
  kernel->program = new_program(gl_, {&stage, 1}, source.name);
  if (!source.native_language.empty()) check_signature(source, bindings_of(gl_, kernel->program), false);
  return kernel;
}

std::unique_ptr<Pipeline> GlDevice::create_pipeline(const PipelineDesc& desc) {
  const Current current(gl_);
  const std::array<StageText, 2> stages{
      {{GL_VERTEX_SHADER, vertex_text(gl_, desc)},
       {GL_FRAGMENT_SHADER, fmt::format("{}#line 1\n{}\n", shader_preamble(gl_), desc.fragment->text)}}};
  auto pipeline = std::make_unique<GlPipeline>();
  pipeline->program = new_program(gl_, stages, desc.label.empty() ? desc.vertex->name : desc.label);
  pipeline->desc = desc;
  pipeline->desc.vertex = pipeline->desc.fragment = nullptr;
  pipeline->desc.label = {};
  return pipeline;
}

}  // namespace gimbal::hal::backend::opengl

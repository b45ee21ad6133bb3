#include "shader_tool.hpp"

#include <fmt/format.h>
#include <gimbal/hal/error.hpp>
#include <spirv.hpp>

#include <charconv>
#include <sstream>

namespace gimbal::shader_tool {
namespace {

namespace backend = hal::backend;

constexpr std::string_view vulkan_preamble = "#version 450\n#line 1\n";
// Vulkan draws points only if the shader gives their size. The wrapper comes last, as `invariant` must precede any use.
constexpr std::string_view rename_main = "#version 450\n#define main gimbal_main\n#line 1\n";
constexpr std::string_view point_size_wrapper = "#undef main\nvoid main() { gl_PointSize = 1.0; gimbal_main(); }\n";
constexpr std::string_view es_preamble = R"(#version 320 es
precision highp float; precision highp int;
precision highp sampler2D; precision highp sampler2DArray; precision highp samplerCube; precision highp sampler2DMS;
precision highp sampler2DShadow; precision highp sampler2DArrayShadow; precision highp samplerCubeShadow;
#define gl_VertexIndex gl_VertexID
#define gl_InstanceIndex gl_InstanceID
#line 1
)";

/// Words that both compilers take, but that would not do the same on every device.
void refuse_unportable_words(const Source& source) {
  constexpr std::string_view per_sample = "shading each sample is optional on Vulkan; fetch from a sampler2DMS instead";
  constexpr std::string_view precision = "devices round lower precisions differently; everything is highp";
  constexpr std::array<std::array<std::string_view, 2>, 13> words{{
      {"buffer", "vertex shaders cannot read storage buffers on every device; pass the data as vertex attributes"},
      {"gl_PointCoord", "its origin differs between APIs; draw instanced quads"},
      {"gl_VertexID", "write gl_VertexIndex"},
      {"gl_InstanceID", "write gl_InstanceIndex"},
      {"gl_PrimitiveID", "it is optional on Vulkan"},
      {"gl_Layer", "a pass draws to one layer"},
      {"gl_SampleID", per_sample},
      {"gl_SamplePosition", per_sample},
      {"interpolateAtCentroid", per_sample},
      {"interpolateAtSample", per_sample},
      {"interpolateAtOffset", per_sample},
      {"lowp", precision},
      {"mediump", precision},
  }};
  for (const auto& [word, reason] : words)
    if (const std::size_t at = source.find_word(word); at != std::string::npos)
      source.refuse_at(at, fmt::format("'{}' does not port: {}", word, reason));
}

/// Vulkan takes std140 by default, but OpenGL leaves the layout to the driver.
void require_std140(const Source& source) {
  const std::string& text = source.text;
  for (std::size_t at = source.find_word("uniform"); at != std::string::npos;
       at = source.find_word("uniform", at + 1)) {
    const std::size_t end = text.find_first_of("{;", at);
    if (end == std::string::npos || text[end] != '{') continue;
    const std::size_t statement = text.find_last_of(";}", at) + 1;
    if (source.find_word("std140", statement) > end)
      source.refuse_at(at, "a uniform block needs layout(std140, binding = N)");
  }
}

/// Rewrites glslang's "ERROR: 0:LINE: text" lines as "FILE:LINE: error: text".
std::string with_places(const Source& source, const std::string& log, std::string_view note) {
  constexpr std::string_view error = "ERROR: ";
  std::string result;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(error) || line.find("No code generated") != std::string::npos ||
        line.find("compilation terminated") != std::string::npos)
      continue;
    std::string_view text = std::string_view(line).substr(error.size());
    std::size_t number = 0;
    if (text.starts_with("0:")) {
      std::from_chars(text.data() + 2, text.data() + text.size(), number);
      text.remove_prefix(std::min(text.find(' ') + 1, text.size()));
    }
    result += fmt::format("{}{}: error: {}{}", result.empty() ? "" : "\n", source.place(number), text, note);
  }
  return result.empty() ? fmt::format("{}: error: {}", source.place(0), log) : result;
}

}  // namespace

Compiled compile(const std::string& path, const std::vector<std::string>& include_directories) {
  const bool vertex = path.ends_with(".vert");
  if (!vertex && !path.ends_with(".frag"))
    throw Error(ErrorCode::invalid_argument, path + ": error: a shader's name must end in .vert or .frag");
  Compiled shader{.name = path.substr(path.find_last_of("/\\") + 1),
                  .stage = vertex ? hal::ShaderStage::vertex : hal::ShaderStage::fragment,
                  .source = load(path, include_directories)};
  const Source& source = shader.source;
  const auto kind = vertex ? backend::ShaderKind::vertex : backend::ShaderKind::fragment;
  const auto placing_errors = [&](std::string_view note, const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      throw Error(error.code(), with_places(source, error.what(), note));
    }
  };
  refuse_unportable_words(source);
  if (source.find_word("main") == std::string::npos)
    source.refuse_at(std::string::npos, "the shader has no main function");

  const bool wrap = vertex && source.find_word("gl_PointSize") == std::string::npos;
  const std::string for_vulkan =
      fmt::format("{}{}{}", wrap ? rename_main : vulkan_preamble, source.text, wrap ? point_size_wrapper : "");
  placing_errors("", [&] { shader.spirv = backend::compile_spirv(for_vulkan, kind); });
  require_std140(source);
  reflect(shader);
  placing_errors(" (as GLSL ES 3.2)", [&] { backend::check_glsl_es(std::string(es_preamble) + source.text, kind); });
  return shader;
}

}  // namespace gimbal::shader_tool

#include <shader_tool.hpp>
#include <spirv.hpp>
#include <support.hpp>

#include <fstream>
#include <sstream>

#include "lit-mesh.vert.hpp"

namespace gimbal::shader_tool {
namespace {

using test::fails_with;

class ShaderTool : public testing::Test {
protected:
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name, std::ios::binary) << text;
    return folder / name;
  }
  std::string read(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(folder / name).rdbuf()).str();
  }
  Compiled build(const std::string& name, const std::string& text) const { return compile(write(name, text), {}); }
  testing::AssertionResult refuses(const std::string& name, const std::string& text, const std::string& words) const {
    return fails_with(ErrorCode::compile_failed, words, [&] { build(name, text); });
  }
  test::TemporaryFolder folder;
};

TEST(AddShaders, GeneratesAShaderWithItsTextCodeAndReflection) {
  const hal::Shader& shader = example::shaders::lit_mesh_vert;
  EXPECT_EQ(shader.name, "lit-mesh.vert");
  EXPECT_EQ(shader.stage, hal::ShaderStage::vertex);
  EXPECT_TRUE(shader.text.starts_with("layout(std140, binding = 2) uniform Sun {\n"));
  EXPECT_TRUE(shader.text.ends_with("}\n"));
  EXPECT_EQ(shader.spirv[0], 0x07230203U);
  EXPECT_EQ(shader.uniform_bytes, (std::array<std::uint32_t, 4>{0, 0, 12, 0}));
  EXPECT_EQ(shader.texture_mask, 0b100U);
  EXPECT_EQ(shader.samplers[2], "sampler2D");
  EXPECT_EQ(shader.input_mask, 0b1001U);
  EXPECT_EQ(shader.output_mask, 1U);
}

TEST_F(ShaderTool, MeasuresBlocksByTheStd140Rules) {
  const Compiled shader = build("a.vert", R"(
    struct Light { vec3 place; float power; vec2 cone; };
    layout(std140, binding = 0) uniform A { float a; mat3 turn; };
    layout(std140, binding = 1) uniform B { vec2 b; float weights[3]; };
    layout(std140, binding = 2) uniform C { Light lights[2]; vec2 c; };
    layout(std140, binding = 3, row_major) uniform D { mat4x3 pose; };
    layout(location = 4) in mat4 model;
    void main() { gl_Position = model * vec4(a, b.x, c.x, pose[0].x); })");
  EXPECT_EQ(shader.uniform_bytes, (std::array<std::uint32_t, 4>{16 + 48, 16 + 48, 64 + 8, 48}));
  EXPECT_EQ(shader.input_mask, 0xf0U);
}

TEST_F(ShaderTool, CountsOnlyTheResourcesThatMainReaches) {
  const Compiled shader = build("a.frag", R"(
    layout(std140, binding = 0) uniform Unused { vec4 unused; };
    layout(binding = 4) uniform sampler2D only_in_dead_function;
    layout(binding = 5) uniform sampler2D passed_on;
    layout(binding = 15) uniform sampler2D behind_false;
    layout(location = 0) out vec4 color;
    vec4 never_called() { return texture(only_in_dead_function, unused.xy); }
    vec4 corner(sampler2D from) { return texture(from, vec2(0.0)); }
    void main() { color = corner(passed_on); if (false) color = texture(behind_false, vec2(0.0)); })");
  EXPECT_EQ(shader.uniform_bytes[0], 0U);
  EXPECT_EQ(shader.texture_mask, 0b1000'0000'0010U);
}

TEST_F(ShaderTool, NamesTheIncludedFileAndLineOfAnError) {
  write("parts.glsl", "/* two\nlines */\nfloat broken() { return missing; }\n");
  EXPECT_TRUE(refuses("a.frag", "\n#include \"parts.glsl\"\nvoid main() {}\n", "parts.glsl:3: error: 'missing'"));
  write("parts.glsl", "\n\n\n\n");
  EXPECT_TRUE(refuses("a.vert", "#include \"parts.glsl\"\nvoid main() { oops; }\n", "a.vert:2: error: 'oops'"));
}

TEST_F(ShaderTool, IncludesEachFileOnceEvenInACycle) {
  write("x.glsl", "#pragma once\n#include \"y.glsl\"\nconst float x = y;\n");
  write("y.glsl", "#include \"./x.glsl\"\nconst float y = 1.0;\n");
  const Source source = load(write("a.frag", "#include \"x.glsl\"\n # include \"y.glsl\"\n// #include \"z\""), {});
  EXPECT_EQ(source.text, "const float y = 1.0;\nconst float x = y;\n");
  EXPECT_EQ(source.files.size(), 3U);
}

TEST_F(ShaderTool, ReadsAFileFromAWindowsEditorAsACleanOne) {
  EXPECT_EQ(load(write("a.frag", "\xEF\xBB\xBFvoid main() {// caf\xC3\xA9\r\n}"), {}).text, "void main() {\n}\n");
  EXPECT_EQ(load(write("b.frag", "void main() {// a\r}"), {}).text, "void main() {\n}\n");
  EXPECT_TRUE(refuses("a.frag", std::string("\xFF\xFEv\0o\0", 6), "save it as UTF-8"));
}

TEST_F(ShaderTool, RefusesWhatWouldNotPortAtItsLine) {
  const std::array<std::array<std::string, 2>, 19> cases{{
      {"#version 450", "remove #version"},
      {"#extension GL_EXT_foo : enable", "remove #extension"},
      {"#include \"absent.glsl\"", "cannot find the included file absent.glsl"},
      {"/* open", "this comment never ends"},
      {"float whole = 1;", "'=' :  cannot convert"},
      {"vec2 f() { return gl_PointCoord; }", "'gl_PointCoord' does not port"},
      {"mediump float x;", "'mediump' does not port"},
      {"layout(std430, binding = 0) buffer B { float x[]; };", "'buffer' does not port"},
      {"layout(binding = 0) uniform U { float x; };", "a uniform block needs layout(std140"},
      {"layout(std140, binding = 4) uniform U { float x; };", "'U' needs a binding from 0 to 3"},
      {"layout(std140, binding = 0) uniform U { vec4 x[1025]; };", "'U' has 16400 bytes"},
      {"layout(binding = 3) uniform sampler2D s;", "'s' needs a binding from 4 to 15"},
      {"layout(binding = 4) uniform sampler3D s;", "'s' must be one sampler2D"},
      {"layout(binding = 4) uniform sampler2D s[2];", "'s' must be one sampler2D"},
      {"layout(location = 0) sample in float x;", "'x' does not port"},
      {"layout(location = 4) out vec4 x;", "'x' must lie within locations 0 to 3"},
      {"layout(location = 14) in vec4 x[2];", "'x' must lie within locations 0 to 14"},
      {"layout(location = 0) out uvec4 x;", "'x' must be of floats"},
      {"in vec4 x;", "'location'"},
  }};
  for (const auto& [line, words] : cases)
    EXPECT_TRUE(refuses("a.frag", "\n" + line + "\nvoid main() {}\n", "a.frag:2: error: " + words)) << line;
}

TEST_F(ShaderTool, RefusesWhatNoFormatOrNotEveryDeviceHas) {
  EXPECT_TRUE(
      refuses("a.vert", "layout(location = 0) in ivec2 x;\nvoid main() {}", "'x' must be of floats or unsigned"));
  EXPECT_TRUE(refuses("a.vert", R"(layout(binding = 4) uniform sampler2D s;
    void main() { gl_Position = textureGatherOffset(s, vec2(0.0), ivec2(gl_VertexIndex)); })",
                      "a.vert:2: error: 'textureGatherOffset' does not port"));
}

TEST_F(ShaderTool, RefusesAFileThatIsNoShader) {
  EXPECT_TRUE(refuses("a.vert", "", "has no main function"));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, ".vert or .frag", [&] { build("a.glsl", "void main() {}"); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::compile_failed, "absent.vert: error", [&] { compile(folder / "absent.vert", {}); }));
}

TEST_F(ShaderTool, WritesPathsOnlyToTheDependencyFile) {
  write("my parts.glsl", "const float x = 1.0;\n");
  generate(build("a.frag", "#include \"my parts.glsl\"\nvoid main() {}\n"), folder.path(), "shaders");
  const std::string code = read("a.frag.cpp") + read("a.frag.hpp");
  EXPECT_NE(code.find("Shader a_frag"), std::string::npos);
  EXPECT_EQ(code.find(folder.path()), std::string::npos);
  EXPECT_NE(read("a.frag.d").find("/my\\ parts.glsl"), std::string::npos);
}

TEST(Spirv, ChecksEsMoreStrictlyThanVulkan) {
  using namespace hal::backend;
  const std::string body = "layout(local_size_x = 1) in;\nvoid main() { float x = 1; }\n";
  EXPECT_FALSE(compile_spirv("#version 450\n" + body, ShaderKind::compute).empty());
  EXPECT_TRUE(fails_with(ErrorCode::compile_failed,
                         "0:3:", [&] { check_glsl_es("#version 320 es\n" + body, ShaderKind::compute); }));
}

}  // namespace
}  // namespace gimbal::shader_tool

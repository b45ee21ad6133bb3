#include "shader_tool.hpp"
#ifdef GIMBAL_HAS_SHADER_TO_WGSL
#include "shader_to_wgsl.hpp"
#endif

#include <cstdio>
#include <exception>

namespace {

/// A failure is only a warning, since the shader still runs on every other back end.
void add_wgsl([[maybe_unused]] gimbal::shader_tool::Compiled& shader) {
#ifdef GIMBAL_HAS_SHADER_TO_WGSL
  try {
    shader.wgsl = gimbal::hal::backend::shader_to_wgsl(shader.spirv);
    shader.wgsl_problem.clear();
  } catch (const std::exception& error) {
    shader.wgsl_problem = error.what();
    std::fprintf(stderr, "%s: warning: it has no WGSL: %s\n", shader.source.place(0).c_str(), error.what());
  }
#endif
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("Usage: gimbal_shader_tool SHADER OUTPUT_FOLDER NAMESPACE [INCLUDE_DIRECTORY...]\n", stderr);
    return 2;
  }

  try {
    gimbal::shader_tool::Compiled shader = gimbal::shader_tool::compile(argv[1], {argv + 4, argv + argc});
    add_wgsl(shader);
    gimbal::shader_tool::generate(shader, argv[2], argv[3]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

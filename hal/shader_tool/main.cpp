#include "shader_tool.hpp"

#include <cstdio>
#include <exception>

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("Usage: gimbal_shader_tool SHADER OUTPUT_FOLDER NAMESPACE [INCLUDE_DIRECTORY...]\n", stderr);
    return 2;
  }

  try {
    gimbal::shader_tool::generate(gimbal::shader_tool::compile(argv[1], {argv + 4, argv + argc}), argv[2], argv[3]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

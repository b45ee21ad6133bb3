#include "emit.hpp"
#include "outputs.hpp"
#ifdef GIMBAL_CHECK_SHADERS
#include "shader_check.hpp"
#endif

#include <cstdio>

namespace gimbal::kernelc {
namespace {

void translate(const Input& input, const std::string& stem) {
  const Program program = parse(input);
#ifdef GIMBAL_CHECK_SHADERS
  for (const Kernel& kernel : program.kernels)
    if (const auto fault = hal::backend::check_as_shader(Descriptor(program, kernel).source()))
      fail(fault->file.empty() ? kernel.at : Location{fault->file, fault->line}, "in '{}', {}", kernel.name,
           fault->message);
#endif
  tools::write_if_changed(stem + ".hpp", emit_header(program));
  tools::write_if_changed(stem + ".cpp", emit_source(program, stem.substr(stem.find_last_of("/\\") + 1) + ".hpp"));
  tools::write_depfile(stem, program.source.paths);
}

}  // namespace
}  // namespace gimbal::kernelc

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs(
        "usage: gimbal_kernelc FILE.kernel OUTPUT ROOT [INCLUDE_DIRECTORY...]\n"
        "Writes OUTPUT.hpp, OUTPUT.cpp and OUTPUT.d. Files under ROOT are named relative to it; - is no root.\n",
        stderr);
    return 2;
  }
  try {
    const std::string root = argv[3];
    gimbal::kernelc::translate({argv[1], {argv + 4, argv + argc}, root == "-" ? "" : root}, argv[2]);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

#include <gimbal/support/tool_outputs.hpp>
#include "compiler.hpp"
#include "descriptor.hpp"
#ifdef GIMBAL_CHECK_SHADERS
#include "shader_check.hpp"
#endif

#include <cstdio>

namespace gimbal::kernelc {
namespace {

/// A second opinion, which catches what the language leaves to its targets, such as a known index past an array's end.
void check_as_shaders([[maybe_unused]] const Program& program) {
#ifdef GIMBAL_CHECK_SHADERS
  for (const Kernel& kernel : program.kernels) {
    const auto fault = hal::backend::check_as_shader(kit::Descriptor(kernel).source);
    if (!fault) continue;
    const Place place = fault->file.empty() ? kernel.start : Place{fault->file, fault->line};
    throw Error(ErrorCode::compile_failed,
                diagnostic(program.source(), place, "error", fmt::format("in '{}', {}", kernel.name, fault->message)));
  }
#endif
}

void translate(const Input& input, const std::string& stem) {
  const Program program = compile(input);
  for (const std::string& warning : program.warnings) std::fprintf(stderr, "%s\n", warning.c_str());
  check_as_shaders(program);

  tools::write_if_changed(stem + ".hpp", emit_header(program));
  tools::write_if_changed(stem + ".cpp", emit_source(program, stem.substr(stem.find_last_of("/\\") + 1) + ".hpp"));
  tools::write_depfile(stem, program.source().paths);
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

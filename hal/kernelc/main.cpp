#include "emit.hpp"
#ifdef GIMBAL_CHECK_SHADERS
#include "shader_check.hpp"
#endif

#include <gimbal/hal/error.hpp>

#include <cstdio>
#include <fstream>

namespace gimbal::kernelc {
namespace {

// An output that has not changed keeps its date, so that what includes it is not built again.
void write_if_changed(const std::string& path, const std::string& text) {
  if (read_source(path) == text) return;
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    std::remove(path.c_str());
    throw Error(ErrorCode::io, fmt::format("{}: cannot be written", path));
  }
}

std::string make_escaped(std::string_view path) {
  std::string out;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#') out += '\\';
    if (letter == '$') out += '$';
    out += letter;
  }
  return out;
}

void translate(const Input& input, const std::string& stem) {
  const Program program = parse(input);
#ifdef GIMBAL_CHECK_SHADERS
  for (const Kernel& kernel : program.kernels)
    if (const auto fault = hal::backend::check_as_shader(Descriptor(program, kernel).source()))
      fail(fault->file.empty() ? kernel.at : Location{fault->file, fault->line}, "in '{}', {}", kernel.name,
           fault->message);
#endif
  std::string rule = make_escaped(stem + ".cpp") + ":";
  for (const std::string& path : program.source.paths) rule += " " + make_escaped(path);
  write_if_changed(stem + ".hpp", emit_header(program));
  write_if_changed(stem + ".cpp", emit_source(program, stem.substr(stem.find_last_of("/\\") + 1) + ".hpp"));
  write_if_changed(stem + ".d", rule + "\n");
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

// gimbal_write_wgsl FOLDER ROOT SHADER...
// Writes the WGSL of every kernel of the project, and of the shaders, into the folder.
#include "project_kernels.hpp"
#include "shader_to_wgsl.hpp"
#include "shader_tool.hpp"
#include "wgsl.hpp"

#include <iostream>

int main(int argc, char** argv) try {
  using namespace gimbal;
  const std::string folder = argv[1], root = argv[2];
  int count = 0;
  const auto save = [&](std::string_view name, const std::string& text) {
    std::ofstream(fmt::format("{}/{}-{}.wgsl", folder, count++, name)) << text;
  };

  for (const kernelc::Input& input : kernelc::project_files()) {
    const kernelc::Program program = kernelc::compile(input);
    for (const kernelc::Kernel& each : program.kernels) {
      const kit::Descriptor descriptor(each);
      const kit::KernelSource& source = descriptor.source;
      if (source.uses_doubles || source.uses_int64) continue;

      // With every view writable, the least is known to be the same in all lanes.
      const std::uint32_t lanes = source.lanes != 0 ? source.lanes : 256;
      save(source.name, wgsl::kernel_text(kit::read_kernel(source), source.parameters, lanes, {~std::uint64_t{0}}));
    }
  }

  for (const char* path : std::span(argv, argc).subspan(3)) {
    const auto shader = shader_tool::compile(path, {root + "/render/include", root + "/particles/include"});
    save(shader.name, hal::backend::shader_to_wgsl(shader.spirv));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

// Any text is translated for every back end, or refused with a file and a line.
#include <gimbal/backend_kit/languages.hpp>
#include "fuzzing.hpp"

#include "translate.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gimbal;
  try {
    const kernelc::Program program =
        kernelc::parse_text(std::string(fuzzing::as_text(data, size)), {{"lib/b.kernel", "int g() { return 1; }"}});
    kernelc::emit_header(program);
    kernelc::emit_source(program, "a.hpp");
    for (const kernelc::Kernel& kernel : program.kernels) {
      const kit::Descriptor descriptor(kernel);
      kit::cuda_kernel(descriptor.source, {});
      kit::opencl_kernel(descriptor.source, {});
      kit::glsl_kernel(descriptor.source, {});
    }
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const std::size_t line = message.find(".kernel:") + 8;
    fuzzing::demand(
        error.code() == ErrorCode::compile_failed && line > 8 && message[line] >= '1' && message[line] <= '9',
        error.what());
  }
  return 0;
}

#include "compiler.hpp"

#include <cuda.h>
#include <nvrtc.h>
#include <gimbal/support/fail.hpp>

#include <algorithm>

namespace gimbal::hal::cuda {
namespace {

void check_nvrtc(nvrtcResult result) {
  if (result != NVRTC_SUCCESS)
    fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? ErrorCode::out_of_memory : ErrorCode::driver, "NVRTC fails: {}",
         nvrtcGetErrorString(result));
}

class Program {
public:
  Program(const std::string& text, std::string_view name) {
    check_nvrtc(nvrtcCreateProgram(&handle_, text.c_str(), std::string(name).c_str(), 0, nullptr, nullptr));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { nvrtcDestroyProgram(&handle_); }

  /// Returns the entry's symbol.
  std::string compile(const std::string& entry, const std::vector<std::string>& options) {
    std::vector<const char*> words(options.size());
    std::ranges::transform(options, words.begin(), [](const std::string& option) { return option.c_str(); });
    check_nvrtc(nvrtcAddNameExpression(handle_, entry.c_str()));
    if (const nvrtcResult result = nvrtcCompileProgram(handle_, static_cast<int>(words.size()), words.data())) {
      const std::vector<std::byte> log = output(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
      fail(ErrorCode::compile_failed, "{}\n{}", nvrtcGetErrorString(result),
           log.empty() ? "" : reinterpret_cast<const char*>(log.data()));
    }

    const char* symbol = nullptr;
    check_nvrtc(nvrtcGetLoweredName(handle_, entry.c_str(), &symbol));
    return symbol;
  }

  std::vector<std::byte> output(decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) const {
    std::size_t size = 0;
    check_nvrtc(get_size(handle_, &size));
    std::vector<std::byte> bytes(size);
    if (size != 0) check_nvrtc(get(handle_, reinterpret_cast<char*>(bytes.data())));
    return bytes;
  }

private:
  nvrtcProgram handle_ = nullptr;
};

// The compiler takes read-only views for constants, whose loads may move anywhere but above a return. No multiprocessor
// has that number.
constexpr const char* await_earlier_kernels = R"(-DK_ON_ENTRY={ unsigned k_unit; asm volatile(")"
                                              R"(griddepcontrol.wait; mov.u32 %0, %%smid;)"
                                              R"(" : "=r"(k_unit) : : "memory"); if (k_unit == ~0u) return; })";

std::string compiler_version() {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor));
  return fmt::format("NVRTC {}.{}", major, minor);
}

}  // namespace

Compiler::Compiler(int capability, bool line_info) {
  int count = 0;
  check_nvrtc(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check_nvrtc(nvrtcGetSupportedArchs(known.data()));
  std::erase_if(known, [&](int architecture) { return architecture > capability; });
  if (known.empty())
    fail(ErrorCode::unavailable, "{} does not compile for compute capability {}.{}; build with an older CUDA toolkit",
         compiler_version(), capability / 10, capability % 10);

  const int nearest = std::ranges::max(known);
  to_ptx_ = nearest != capability;
  options_ = {fmt::format("--gpu-architecture={}_{}", to_ptx_ ? "compute" : "sm", nearest), "--std=c++17"};
  if (line_info) options_.emplace_back("--generate-line-info");

  awaits_on_entry_ = CUDA_VERSION >= 13000 && nearest >= 90;
  if (awaits_on_entry_) options_.emplace_back(await_earlier_kernels);
}

Binary Compiler::compile(const std::string& text, const std::string& entry, std::string_view name,
                         bool fast_math) const {
  std::vector<std::string> options = options_;
  if (fast_math) options.insert(options.end(), {"--ftz=true", "--prec-div=false", "--prec-sqrt=false"});
  std::string key = compiler_version();
  for (const std::string& option : options) key += " " + option;
  key += "\n" + entry + "\n" + text;

  // The cache holds the image, a zero and the symbol.
  Binary binary;
  binary.image = backend::cached(key, [&] {
    Program program(text, name);
    const std::string symbol = '\0' + program.compile(entry, options);
    auto bytes =
        to_ptx_ ? program.output(nvrtcGetPTXSize, nvrtcGetPTX) : program.output(nvrtcGetCUBINSize, nvrtcGetCUBIN);
    for (const char letter : symbol) bytes.push_back(static_cast<std::byte>(letter));
    return bytes;
  });

  const std::string_view stored(reinterpret_cast<const char*>(binary.image.data()), binary.image.size());
  binary.symbol = stored.substr(stored.rfind('\0') + 1);
  return binary;
}

}  // namespace gimbal::hal::cuda

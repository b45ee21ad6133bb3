#include <gimbal/backend_kit/languages.hpp>
#include "project_kernels.hpp"

#include <gtest/gtest.h>

#include <future>

#ifdef GIMBAL_HAS_NVRTC
#include <nvrtc.h>
#endif

namespace gimbal::kernelc {
namespace {

#ifdef GIMBAL_HAS_NVRTC

struct CudaProgram {
  std::string name;
  std::string text;
  bool assemble;  ///< Only the assembler checks inline PTX.
};

std::vector<CudaProgram> project_programs() {
  std::vector<CudaProgram> programs;
  for (const Input& input : project_files()) {
    const Program program = compile(input);
    for (const Kernel& kernel : program.kernels) {
      const std::string text = kit::cuda_kernel(kit::Descriptor(kernel).source, {.subgroups = true});
      programs.push_back({std::string(kernel.name), text, kernel.name.ends_with("collectives")});
    }
  }
  return programs;
}

void expect_to_compile(const CudaProgram& source) {
  nvrtcProgram program = nullptr;
  ASSERT_EQ(nvrtcCreateProgram(&program, source.text.c_str(), source.name.c_str(), 0, nullptr, nullptr), NVRTC_SUCCESS);
  const std::array options{"--std=c++17", source.assemble ? "-arch=sm_75" : "-arch=compute_75"};
  const nvrtcResult result = nvrtcCompileProgram(program, options.size(), options.data());
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  nvrtcDestroyProgram(&program);
  EXPECT_EQ(result, NVRTC_SUCCESS) << source.name << ":\n" << log;
}

TEST(EveryKernel, CompilesForCuda) {
  const std::vector<CudaProgram> programs = project_programs();
  ASSERT_GT(programs.size(), 20U);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < programs.size() && !HasFailure(); index = next++)
      expect_to_compile(programs[index]);
  };
  const std::future<void> helper = std::async(std::launch::async, work);
  work();
  RecordProperty("kernels", static_cast<int>(programs.size()));
}

#else

TEST(EveryKernel, CompilesForCuda) { GTEST_SKIP() << "the CUDA toolkit was not found when the build was configured"; }

#endif

}  // namespace
}  // namespace gimbal::kernelc

// cuBLAS on the gemm workload. usage: cublas_gemm SIDE. Prints the median TFLOP/s in FP32, TF32 and FP16.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace {

template <class Status> void require(Status status, const char* step) {
  if (status == Status{}) return;
  std::fprintf(stderr, "%s fails with status %d\n", step, static_cast<int>(status));
  std::exit(1);
}

template <class T> T* random_matrix(std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::vector<T> values(count);
  for (T& value : values) value = T(std::uniform_real_distribution<float>(-1, 1)(engine));
  void* memory = nullptr;
  require(cudaMalloc(&memory, count * sizeof(T)), "allocating");
  require(cudaMemcpy(memory, values.data(), count * sizeof(T), cudaMemcpyHostToDevice), "uploading");
  return static_cast<T*>(memory);
}

}  // namespace

int main(int argc, char** argv) {
  const int side = argc > 1 ? std::atoi(argv[1]) : 4096;
  const std::size_t count = static_cast<std::size_t>(side) * side;
  const std::array<const void*, 2> floats{random_matrix<float>(count, 1), random_matrix<float>(count, 2)};
  const std::array<const void*, 2> halves{random_matrix<__half>(count, 1), random_matrix<__half>(count, 2)};
  auto* const c = random_matrix<float>(count, 3);
  cublasHandle_t library = nullptr;
  require(cublasCreate(&library), "starting cuBLAS");
  std::array<cudaEvent_t, 2> events{};
  for (cudaEvent_t& event : events) require(cudaEventCreate(&event), "creating an event");

  for (const std::string key : {"FP32", "TF32", "FP16"}) {
    const auto& [a, b] = key == "FP16" ? halves : floats;
    const cudaDataType type = key == "FP16" ? CUDA_R_16F : CUDA_R_32F;
    const cublasComputeType_t sums = key == "TF32" ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    constexpr int repeats = 4;
    std::array<float, 9> milliseconds{};
    for (float& time : milliseconds) {
      const float one = 1;
      const float zero = 0;
      for (int run = -1; run < repeats; ++run) {
        if (run == 0) require(cudaEventRecord(events[0]), "timing");
        require(cublasGemmEx(library, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, b, type, side, a, type, side,
                             &zero, c, CUDA_R_32F, side, sums, CUBLAS_GEMM_DEFAULT),
                "the product");
      }
      require(cudaEventRecord(events[1]), "timing");
      require(cudaEventSynchronize(events[1]), "waiting");
      require(cudaEventElapsedTime(&time, events[0], events[1]), "timing");
    }
    std::sort(milliseconds.begin(), milliseconds.end());
    std::printf("{\"key\": \"%s\", \"peer\": \"cuBLAS\", \"value\": %f}\n", key.c_str(),
                2e-9 * static_cast<double>(count) * side * repeats / milliseconds[milliseconds.size() / 2]);
  }
}

// cuBLAS on the gemm workload. usage: cublas_gemm SIDE. Prints the median TFLOP/s in FP32 and in TF32.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

template <class Status> void require(Status status, const char* step) {
  if (status == Status{}) return;
  std::fprintf(stderr, "%s fails with status %d\n", step, static_cast<int>(status));
  std::exit(1);
}

float* random_matrix(std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(engine);
  void* memory = nullptr;
  require(cudaMalloc(&memory, count * sizeof(float)), "allocating");
  require(cudaMemcpy(memory, values.data(), count * sizeof(float), cudaMemcpyHostToDevice), "uploading");
  return static_cast<float*>(memory);
}

}  // namespace

int main(int argc, char** argv) {
  const int side = argc > 1 ? std::atoi(argv[1]) : 4096;
  const std::size_t count = static_cast<std::size_t>(side) * side;
  const float* const a = random_matrix(count, 1);
  const float* const b = random_matrix(count, 2);
  float* const c = random_matrix(count, 3);
  cublasHandle_t library = nullptr;
  require(cublasCreate(&library), "starting cuBLAS");
  std::array<cudaEvent_t, 2> events{};
  for (cudaEvent_t& event : events) require(cudaEventCreate(&event), "creating an event");

  for (const bool tf32 : {false, true}) {
    require(cublasSetMathMode(library, tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
            "choosing the precision");
    constexpr int repeats = 4;
    std::array<float, 9> milliseconds{};
    for (float& time : milliseconds) {
      const float one = 1;
      const float zero = 0;
      for (int run = -1; run < repeats; ++run) {
        if (run == 0) require(cudaEventRecord(events[0]), "timing");
        require(
            cublasSgemm(library, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, b, side, a, side, &zero, c, side),
            "the product");
      }
      require(cudaEventRecord(events[1]), "timing");
      require(cudaEventSynchronize(events[1]), "waiting");
      require(cudaEventElapsedTime(&time, events[0], events[1]), "timing");
    }
    std::sort(milliseconds.begin(), milliseconds.end());
    std::printf("{\"key\": \"%s\", \"peer\": \"cuBLAS\", \"value\": %f}\n", tf32 ? "TF32" : "FP32",
                2e-9 * static_cast<double>(count) * side * repeats / milliseconds[milliseconds.size() / 2]);
  }
}

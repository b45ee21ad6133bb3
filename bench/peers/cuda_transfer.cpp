// cudaMemcpy on the transfer workload, from ordinary memory. Prints the median GB/s of writing 64 MiB.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

int main() {
  std::vector<unsigned> words(1U << 24);
  std::generate(words.begin(), words.end(), std::mt19937());
  const std::size_t bytes = words.size() * sizeof(unsigned);
  void* memory = nullptr;
  bool sound = cudaMalloc(&memory, bytes) == cudaSuccess;

  std::array<double, 15> seconds{};
  for (double& taken : seconds) {
    const auto start = std::chrono::steady_clock::now();
    sound = sound && cudaMemcpy(memory, words.data(), bytes, cudaMemcpyHostToDevice) == cudaSuccess &&
            cudaDeviceSynchronize() == cudaSuccess;
    taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  if (!sound) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
    return 1;
  }
  std::sort(seconds.begin(), seconds.end());
  std::printf("{\"key\": \"write\", \"peer\": \"cudaMemcpy\", \"value\": %f}\n",
              1e-9 * static_cast<double>(bytes) / seconds[seconds.size() / 2]);
}

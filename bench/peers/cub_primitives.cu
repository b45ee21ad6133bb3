// CUB on the `reduce`, `scan` and `sort` workloads. Prints the median milliseconds of each as JSON lines.
#include "cub_calls.hpp"

#include <cub/device/device_reduce.cuh>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

namespace calls = gimbal::hal::cuda;
constexpr std::uint32_t count = 1U << 26;
constexpr std::size_t bytes = std::size_t{count} * 4;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(const char* failure) {
  if (failure != nullptr) throw std::runtime_error(failure);
}

std::uint32_t* allocate() {
  std::uint32_t* words = nullptr;
  check(cudaMalloc(&words, bytes));
  return words;
}

/// Replays a graph of `repeats` calls, as Gimbal does. `prepare` is not timed.
void report(const char* key, cudaStream_t stream, int repeats, const std::function<void()>& prepare,
            const std::function<void()>& call) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  for (int i = 0; i < repeats; ++i) call();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph));

  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> rounds(21);
  for (float& milliseconds : rounds) {
    prepare();
    check(cudaEventRecord(start, stream));
    check(cudaGraphLaunch(replay, stream));
    check(cudaEventRecord(stop, stream));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&milliseconds, start, stop));
  }
  std::sort(rounds.begin(), rounds.end());
  std::printf("{\"key\": \"%s\", \"peer\": \"CUB\", \"value\": %g}\n", key, rounds[rounds.size() / 2] / repeats);
}

std::uint32_t word_at(const std::uint32_t* address) {
  std::uint32_t word = 0;
  check(cudaMemcpy(&word, address, 4, cudaMemcpyDeviceToHost));
  return word;
}

void run() {
  std::uint32_t* const input = allocate();
  std::vector<std::uint32_t> data(count);
  std::generate(data.begin(), data.end(), std::mt19937());
  check(cudaMemcpy(input, data.data(), bytes, cudaMemcpyHostToDevice));
  const std::uint32_t total = std::accumulate(data.begin(), data.end(), 0U);
  const calls::CubPairs pairs{allocate(), allocate(), allocate(), allocate()};
  calls::CubCall call{allocate(), bytes, nullptr};
  check(cudaStreamCreate(&call.stream));

  report(
      "reduce", call.stream, 20, [] {},
      [&] {
        check(cub::DeviceReduce::Sum(call.workspace, call.workspace_bytes, input, pairs.keys, count, call.stream));
      });
  bool right = word_at(pairs.keys) == total;

  report(
      "scan", call.stream, 20, [] {}, [&] { check(calls::cub_scan(call, pairs.keys, input, count, false)); });
  right &= word_at(pairs.keys + count - 1) == total - data.back();

  const auto restore = [&] { check(cudaMemcpyAsync(pairs.keys, input, bytes, cudaMemcpyDeviceToDevice, call.stream)); };
  report("sort", call.stream, 1, restore, [&] { check(calls::cub_sort(call, pairs, count, 32)); });
  right &= word_at(pairs.keys + count - 1) == *std::max_element(data.begin(), data.end());
  if (!right) throw std::runtime_error("CUB gave a wrong result");
}

}  // namespace

int main() {
  try {
    run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

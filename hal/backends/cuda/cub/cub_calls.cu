#include "cub_calls.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace gimbal::hal::cuda {
namespace {

/// Also clears the runtime's record of the error, which CUB would otherwise report again from its next call.
const char* failure_of(cudaError_t status) {
  if (status == cudaSuccess) return nullptr;
  cudaGetLastError();
  return cudaGetErrorString(status);
}

}  // namespace

const char* cub_sort(CubCall& call, const CubPairs& pairs, std::uint32_t count, std::uint32_t bits) {
  cub::DoubleBuffer<std::uint32_t> keys(pairs.keys, pairs.spare_keys);
  cub::DoubleBuffer<std::uint32_t> values(pairs.values, pairs.spare_values);
  cudaError_t status = cub::DeviceRadixSort::SortPairs(call.workspace, call.workspace_bytes, keys, values, count, 0,
                                                       static_cast<int>(bits), call.stream);
  for (cub::DoubleBuffer<std::uint32_t>* both : {&keys, &values}) {
    if (status == cudaSuccess && call.workspace != nullptr && both->selector != 0)
      status = cudaMemcpyAsync(both->Alternate(), both->Current(), std::size_t{count} * 4, cudaMemcpyDeviceToDevice,
                               call.stream);
  }
  return failure_of(status);
}

const char* cub_scan(CubCall& call, std::uint32_t* to, const std::uint32_t* from, std::uint32_t count, bool inclusive) {
  return failure_of(
      inclusive ? cub::DeviceScan::InclusiveSum(call.workspace, call.workspace_bytes, from, to, count, call.stream)
                : cub::DeviceScan::ExclusiveSum(call.workspace, call.workspace_bytes, from, to, count, call.stream));
}

}  // namespace gimbal::hal::cuda

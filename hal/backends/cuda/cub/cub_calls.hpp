#pragma once

#include <cstddef>
#include <cstdint>

struct CUstream_st;

// The only calls into CUB, in one file for nvcc. Each returns null, or the reason why it failed.
namespace gimbal::hal::cuda {

/// With a null `workspace`, a call only sets `workspace_bytes` to what it needs.
struct CubCall {
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  CUstream_st* stream = nullptr;
};

struct CubPairs {
  std::uint32_t* keys = nullptr;
  std::uint32_t* values = nullptr;
  std::uint32_t* spare_keys = nullptr;
  std::uint32_t* spare_values = nullptr;
};

/// Leaves the result in `keys` and `values`.
const char* cub_sort(CubCall& call, const CubPairs& pairs, std::uint32_t count, std::uint32_t bits);
const char* cub_scan(CubCall& call, std::uint32_t* to, const std::uint32_t* from, std::uint32_t count, bool inclusive);

}  // namespace gimbal::hal::cuda

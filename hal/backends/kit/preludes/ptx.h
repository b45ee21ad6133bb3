// Subgroups on NVIDIA's GPUs, for CUDA and OpenCL C alike.
#if K_SUBGROUPS
#define K_WIDTH 32u
K_FUNCTION uint k_shuffle(uint bits, uint from) {
  uint result;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(result) : "r"(bits), "r"(from));
  return result;
}

K_FUNCTION uint k_count_lower(bool flag) {
  uint votes;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
               : "=r"(votes)
               : "r"((uint)flag));
  return popcount(votes & ((1u << (K_LANE % 32u)) - 1u));
}
#endif

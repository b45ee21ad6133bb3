// What CUDA and OpenCL C define alike.
#define k_bool (bool)
#define k_int (int)
#define k_uint (uint)
#define k_float (float)
#define k_double (double)
#define k_long (long)
#define k_ulong (ulong)
#define K_LIST(type) {
#define K_LIST_END }
#define K_DOUBLE(plain, suffixed) plain
#define k_round rint
#define k_atan2 atan2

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
  return k_popcount(votes & ((1u << (K_LANE % 32u)) - 1u));
}
#endif


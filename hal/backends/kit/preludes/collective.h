// One collective, repeated for each that a kernel uses with these defined: K_NAME, K_TYPE, K_COMBINE(a, b), K_PACK and
// K_UNPACK between K_TYPE and uint, K_BARRIER(), and the flags K_SCANS and K_RANKS.
//
// The lanes are cut into runs. Each run is combined on its own and leaves its total in k_scratch, and then every lane
// combines the totals. A run is a subgroup if there are any. If not, one lane walks it, and its odd length keeps those
// lanes on different banks of shared memory.
#if K_SCANS
K_FUNCTION K_TYPE K_NAME(K_SCRATCH_PARAMETER K_PLACE_PARAMETER) {
  K_TYPE value = K_PLACE;
#else
K_FUNCTION K_TYPE K_NAME(K_SCRATCH_PARAMETER K_TYPE value) {
#endif
  uint lane = K_LANE;
#if K_RANKS
  value = value != 0u ? 1u : 0u;
#endif

#if K_SUBGROUPS
#define K_RUN K_WIDTH
#define K_TOTAL_OF(run) (run)
  uint within = lane % K_RUN;
#if K_RANKS
  uint lower = k_count_lower(value != 0u);
  value += lower;
#elif K_SCANS
#pragma unroll
  for (uint step = 1u; step < 128u; step *= 2u) {
    if (step < K_RUN) {
      K_TYPE other = K_UNPACK(k_shuffle(K_PACK(value), (within - step) % K_RUN));
      if (within >= step) value = other + value;
    }
  }
  K_TYPE lower = K_UNPACK(k_shuffle(K_PACK(value), (within - 1u) % K_RUN));
#else
#pragma unroll
  for (uint step = 1u; step < 128u; step *= 2u)
    if (step < K_RUN) value = K_COMBINE(value, K_UNPACK(k_shuffle(K_PACK(value), within ^ step)));
#endif
  if (within == K_RUN - 1u) k_scratch[lane / K_RUN] = K_PACK(value);
  K_BARRIER()

#else
#define K_RUN 17u
#define K_TOTAL_OF(run) min((run) * K_RUN + K_RUN - 1u, K_LANES - 1u)
  k_scratch[lane] = K_PACK(value);
  K_BARRIER()
  if (lane * K_RUN < K_LANES) {
    K_TYPE running = K_UNPACK(k_scratch[lane * K_RUN]);
#pragma unroll
    for (uint step = 1u; step < K_RUN; ++step) {
      uint at = lane * K_RUN + step;
      if (at < K_LANES) {
        running = K_COMBINE(running, K_UNPACK(k_scratch[at]));
        k_scratch[at] = K_PACK(running);
      }
    }
  }
  K_BARRIER()
#if K_SCANS
  uint within = lane % K_RUN;
  K_TYPE lower = K_UNPACK(k_scratch[max(lane, 1u) - 1u]);
#endif
#endif

  K_TYPE total = K_UNPACK(k_scratch[K_TOTAL_OF(0u)]);
#if K_SCANS
  K_TYPE before = K_UNPACK(0u);
#endif
  for (uint run = 1u; run * K_RUN < K_LANES; ++run) {
#if K_SCANS
    if (run == lane / K_RUN) before = total;
#endif
    total = K_COMBINE(total, K_UNPACK(k_scratch[K_TOTAL_OF(run)]));
  }
#if K_SCANS
  K_PLACE = within == 0u ? before : before + lower;
#endif
  K_BARRIER()
  return total;
}
#undef K_RUN
#undef K_TOTAL_OF
#undef K_NAME
#undef K_TYPE
#undef K_COMBINE
#undef K_PACK
#undef K_UNPACK
#undef K_SCANS
#undef K_RANKS
#undef K_BARRIER

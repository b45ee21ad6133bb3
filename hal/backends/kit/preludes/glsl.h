#define K_FUNCTION
#define K_PLACE_PARAMETER inout K_TYPE place
#define K_PLACE place
// Mesa's OpenGL moves reads of shared memory past a bare barrier(). Where it is known to be enough, it is cheaper.
#if defined(VULKAN) || defined(GL_NV_shader_thread_group)
#define K_SHARED_BARRIER() barrier()
#else
#define K_SHARED_BARRIER() memoryBarrierShared(); barrier()
#endif
#define K_SCRATCH
#define K_SCRATCH_PARAMETER

#if K_SUBGROUPS
// With a width that is known only at run time, a collective has real divisions and loops.
#if !defined(K_SUBGROUP_LANES) && defined(GL_NV_shader_thread_group) && !defined(VULKAN)
#define K_SUBGROUP_LANES 32u
#elif !defined(K_SUBGROUP_LANES)
#define K_SUBGROUP_LANES gl_SubgroupSize
#endif
#define K_WIDTH min(K_SUBGROUP_LANES, K_LANES)
// No rule ties subgroups to gl_LocalInvocationID, so they define the lane.
#define K_LANE (gl_SubgroupID * K_SUBGROUP_LANES + gl_SubgroupInvocationID)
#define k_shuffle subgroupShuffle
#define k_count_lower(flag) subgroupBallotExclusiveBitCount(subgroupBallot(flag))
#else
#define K_LANE gl_LocalInvocationID.x
#endif

// Drivers divide exponentials, which overflow to NaN.
float bounded_tanh(float x) { return tanh(abs(x) > 10.0 ? 10.0 * sign(x) : x); }

// By their bits, since a compiler may assume that no float is NaN or infinite.
bool is_nan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }
bool is_inf(float x) { return (floatBitsToUint(x) & 0x7fffffffu) == 0x7f800000u; }

// Functions, since in ES these built-ins give a lowp result, and arithmetic on that may keep only 9 bits.
uint popcount(uint bits) { return uint(bitCount(bits)); }
uint leading_zeros(uint bits) { return uint(31 - findMSB(bits)); }
uint mul_hi(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
}

#define float2 vec2
#define float3 vec3
#define float4 vec4
#define int2 ivec2
#define int3 ivec3
#define int4 ivec4
#define uint2 uvec2
#define uint3 uvec3
#define uint4 uvec4
#define long int64_t
#define ulong uint64_t

#define k_bool bool
#define k_int int
#define k_uint uint
#define k_float float
#define k_double double
#define k_long int64_t
#define k_ulong uint64_t
#define k_float2 vec2
#define k_float3 vec3
#define k_float4 vec4
#define k_int2 ivec2
#define k_int3 ivec3
#define k_int4 ivec4
#define k_uint2 uvec2
#define k_uint3 uvec3
#define k_uint4 uvec4
#define k_to_float2 vec2
#define k_to_float3 vec3
#define k_to_float4 vec4
#define k_to_int2 ivec2
#define k_to_int3 ivec3
#define k_to_int4 ivec4
#define k_to_uint2 uvec2
#define k_to_uint3 uvec3
#define k_to_uint4 uvec4
#define k_xyz(v) (v).xyz

#define K_FUNCTION
#define K_STRUCT(name)
#define K_INOUT(type, name) inout type name
#define K_VALUE(name) name
#define K_REFERENCE(place) place
#define K_LIST(type) type(
#define K_LIST_END )
#define K_DOUBLE(plain, suffixed) suffixed
// Mesa's OpenGL moves reads of shared memory past a bare barrier(). Where it is known to be enough, it is cheaper.
#if defined(VULKAN) || defined(GL_NV_shader_thread_group)
#define K_BARRIER() barrier()
#else
#define K_BARRIER() memoryBarrierShared(); barrier()
#endif
#define K_VIEW_BARRIER() groupMemoryBarrier(); K_BARRIER()
#define K_SCRATCH
#define K_SCRATCH_PARAMETER

#if K_SUBGROUPS
#define K_WIDTH min(gl_SubgroupSize, K_LANES)
// No rule ties subgroups to gl_LocalInvocationID, so they define the lane.
#define K_LANE (gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID)
#define k_shuffle subgroupShuffle
#define k_count_lower(flag) subgroupBallotExclusiveBitCount(subgroupBallot(flag))
#else
#define K_LANE gl_LocalInvocationID.x
#endif

#define k_abs abs
#define k_min min
#define k_max max
#define k_round roundEven
#define k_sqrt sqrt
#define k_rsqrt inversesqrt
#define k_atan2 atan
// Drivers divide exponentials, which overflow to NaN.
#define k_tanh(x) k_bounded_tanh(x)
float k_bounded_tanh(float x) { return tanh(abs(x) > 10.0 ? 10.0 * sign(x) : x); }

#define k_float_bits floatBitsToUint
#define k_bits_float uintBitsToFloat
// Functions, since in ES these built-ins give a lowp result, and arithmetic on that may keep only 9 bits.
uint k_popcount(uint bits) { return uint(bitCount(bits)); }
uint k_leading_zeros(uint bits) { return uint(31 - findMSB(bits)); }
uint k_mul_hi(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
}

#define k_atomic_add atomicAdd
#define k_atomic_min atomicMin
#define k_atomic_max atomicMax
#define k_atomic_and atomicAnd
#define k_atomic_or atomicOr
#define k_atomic_xor atomicXor
#define k_atomic_exchange atomicExchange
#define k_atomic_compare_exchange atomicCompSwap

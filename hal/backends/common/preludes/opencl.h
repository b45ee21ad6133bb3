#if K_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef POCL_DEVICE_ADDRESS_BITS
// If a function that takes shared memory is not inlined, PoCL can make that memory one global for all groups.
#define K_FUNCTION static inline __attribute__((always_inline))
#else
#define K_FUNCTION static inline
#endif
#define K_STRUCT(name) typedef struct name name;
#define K_INOUT(type, name) type(*name)
#define K_VALUE(name) (*name)
#define K_REFERENCE(place) &(place)
#define K_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define K_VIEW_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define K_SHARED __local __attribute__((aligned(16)))
#define K_SCRATCH k_scratch,
#define K_SCRATCH_PARAMETER __local uint* k_scratch,
#define K_LANE ((uint)get_local_id(0))
#define K_GROUP ((uint)get_group_id(0))

#define k_float2 (float2)
#define k_float3 (float3)
#define k_float4 (float4)
#define k_int2 (int2)
#define k_int3 (int3)
#define k_int4 (int4)
#define k_uint2 (uint2)
#define k_uint3 (uint3)
#define k_uint4 (uint4)
#define k_to_float2 convert_float2
#define k_to_float3 convert_float3
#define k_to_float4 convert_float4
#define k_to_int2 convert_int2
#define k_to_int3 convert_int3
#define k_to_int4 convert_int4
#define k_to_uint2 convert_uint2
#define k_to_uint3 convert_uint3
#define k_to_uint4 convert_uint4
#define k_xyz(v) (v).xyz

#define k_abs fabs
#define k_min fmin
#define k_max fmax
#define k_tanh tanh
#ifdef __clang__
// The built-in is undefined for a weight outside 0 to 1. Only clang can overload, and a macro would repeat effects.
#define k_mix k_blend
#define K_BLEND(T) K_FUNCTION __attribute__((overloadable)) T k_blend(T a, T b, T t) { return a + (b - a) * t; }
K_BLEND(float) K_BLEND(float2) K_BLEND(float3) K_BLEND(float4)
#if K_DOUBLES
K_BLEND(double)
#endif
#endif
#if K_FAST_MATH
#define k_exp native_exp
#define k_exp2 native_exp2
#define k_log native_log
#define k_log2 native_log2
#define k_pow native_powr
#define k_sin native_sin
#define k_cos native_cos
#define k_tan native_tan
#define k_length fast_length
#define k_normalize fast_normalize
#endif
#if K_FAST_MATH && !K_DOUBLES
#define k_sqrt native_sqrt
#define k_rsqrt native_rsqrt
#else
#define k_sqrt sqrt
#define k_rsqrt rsqrt
#endif

#define k_float_bits as_uint
#define k_bits_float as_float
#define k_popcount popcount
#define k_leading_zeros clz
#define k_mul_hi mul_hi

#define k_atomic_add(place, value) atomic_add(&(place), value)
#define k_atomic_min(place, value) atomic_min(&(place), value)
#define k_atomic_max(place, value) atomic_max(&(place), value)
#define k_atomic_and(place, value) atomic_and(&(place), value)
#define k_atomic_or(place, value) atomic_or(&(place), value)
#define k_atomic_xor(place, value) atomic_xor(&(place), value)
#define k_atomic_exchange(place, value) atomic_xchg(&(place), value)
#define k_atomic_compare_exchange(place, expected, value) atomic_cmpxchg(&(place), expected, value)

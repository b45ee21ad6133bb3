#if K_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef POCL_DEVICE_ADDRESS_BITS
// If a function that takes shared memory is not inlined, PoCL can make that memory one global for all groups.
#define K_FUNCTION static inline __attribute__((always_inline))
#else
#define K_FUNCTION static inline
#endif
#define K_PLACE_PARAMETER K_TYPE* place
#define K_PLACE (*place)
#define K_SHARED __local __attribute__((aligned(16)))
#define K_SCRATCH k_scratch,
#define K_SCRATCH_PARAMETER __local uint* k_scratch,
#define K_LANE ((uint)get_local_id(0))
#define K_GROUP ((uint)get_group_id(0))

#ifdef __clang__
// The built-in is undefined for a weight outside 0 to 1. Only clang can overload, and a macro would repeat effects.
#define K_BLEND(T) K_FUNCTION __attribute__((overloadable)) T k_mix(T a, T b, T t) { return a + (b - a) * t; }
K_BLEND(float) K_BLEND(float2) K_BLEND(float3) K_BLEND(float4)
#if K_DOUBLES
K_BLEND(double)
#endif
#else
#define k_mix mix
#endif

// By their bits, since a compiler may assume that no float is NaN or infinite.
K_FUNCTION bool is_nan(float x) { return (as_uint(x) & 0x7fffffffu) > 0x7f800000u; }
K_FUNCTION bool is_inf(float x) { return (as_uint(x) & 0x7fffffffu) == 0x7f800000u; }
#define double_is_nan(x) (isnan(x) != 0)
#define double_is_inf(x) (isinf(x) != 0)

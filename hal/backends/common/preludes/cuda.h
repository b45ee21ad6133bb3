typedef unsigned int uint;
// The host's long may have 32 bits.
typedef long long k_int64;
typedef unsigned long long k_uint64;
#define long k_int64
#define ulong k_uint64

#define K_FUNCTION __device__ __forceinline__
#define K_STRUCT(name)
#define K_INOUT(type, name) type(&name)
#define K_VALUE(name) name
#define K_REFERENCE(place) place
#define K_BARRIER() __syncthreads()
#define K_VIEW_BARRIER() __syncthreads()
#define K_SHARED __shared__ __align__(16)
#define K_SCRATCH k_scratch,
#define K_SCRATCH_PARAMETER uint* k_scratch,
#define K_LANE threadIdx.x
#define K_GROUP blockIdx.x

template <class T> K_FUNCTION T clamp(T x, T low, T high) { return min(max(x, low), high); }
template <class T> K_FUNCTION T mix(T a, T b, T t) { return a + (b - a) * t; }
template <class T> K_FUNCTION T sign(T x) { return T(x > 0) - T(x < 0); }

// K_EACHn(F, A) lists F(A, component) for the n components.
#define K_EACH2(F, A) F(A, x), F(A, y)
#define K_EACH3(F, A) F(A, x), F(A, y), F(A, z)
#define K_EACH4(F, A) F(A, x), F(A, y), F(A, z), F(A, w)
#define K_DECLARE(T, c) T c
#define K_ONLY(A, c) A
#define K_PASS(A, c) c
#define K_APPLY1(F, c) F(a.c)
#define K_APPLY2(F, c) F(a.c, b.c)
#define K_APPLY3(F, c) F(a.c, b.c, d.c)
#define K_INFIX(OP, c) a.c OP b.c

#define K_FUNCTION1(V, EACH, F) K_FUNCTION V F(V a) { return {EACH(K_APPLY1, F)}; }
#define K_FUNCTION2(V, EACH, F) K_FUNCTION V F(V a, V b) { return {EACH(K_APPLY2, F)}; }
#define K_FUNCTION3(V, EACH, F) K_FUNCTION V F(V a, V b, V d) { return {EACH(K_APPLY3, F)}; }
#define K_OPERATOR(T, V, EACH, OP)                                 \
  K_FUNCTION V operator OP(V a, V b) { return {EACH(K_INFIX, OP)}; } \
  K_FUNCTION V operator OP(V a, T b) { return a OP k_##V(b); }     \
  K_FUNCTION V operator OP(T a, V b) { return k_##V(a) OP b; }     \
  template <class B> K_FUNCTION V& operator OP##=(V& a, B b) { return a = a OP b; }
#define K_VECTOR(T, V, EACH)                                                        \
  K_FUNCTION V k_##V(EACH(K_DECLARE, T)) { return {EACH(K_PASS, 0)}; }              \
  K_FUNCTION V k_##V(T all) { return {EACH(K_ONLY, all)}; }                         \
  template <class From> K_FUNCTION V k_to_##V(From a) { return {EACH(K_APPLY1, T)}; } \
  K_FUNCTION V operator+(V a) { return a; }                                         \
  K_FUNCTION V operator-(V a) { return {EACH(K_APPLY1, -)}; }                       \
  K_OPERATOR(T, V, EACH, +) K_OPERATOR(T, V, EACH, -) K_OPERATOR(T, V, EACH, *) K_OPERATOR(T, V, EACH, /) \
  K_FUNCTION2(V, EACH, min) K_FUNCTION2(V, EACH, max)
#define K_VECTORS(T)                                                       \
  K_VECTOR(T, T##2, K_EACH2) K_VECTOR(T, T##3, K_EACH3) K_VECTOR(T, T##4, K_EACH4) \
  K_FUNCTION T##4 k_##T##4(T##3 v, T w) { return {v.x, v.y, v.z, w}; }     \
  K_FUNCTION T##3 k_xyz(T##4 v) { return {v.x, v.y, v.z}; }
#define K_REAL(V, EACH)                                                                               \
  K_FUNCTION1(V, EACH, abs) K_FUNCTION1(V, EACH, floor) K_FUNCTION1(V, EACH, ceil) K_FUNCTION1(V, EACH, sqrt) \
  K_FUNCTION3(V, EACH, fma)

K_VECTORS(float)
K_VECTORS(int)
K_VECTORS(uint)
K_REAL(float2, K_EACH2)
K_REAL(float3, K_EACH3)
K_REAL(float4, K_EACH4)
K_FUNCTION1(int2, K_EACH2, abs)
K_FUNCTION1(int3, K_EACH3, abs)
K_FUNCTION1(int4, K_EACH4, abs)

K_FUNCTION float dot(float2 a, float2 b) { return a.x * b.x + a.y * b.y; }
K_FUNCTION float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
K_FUNCTION float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
K_FUNCTION float3 cross(float3 a, float3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class V> K_FUNCTION float length(V v) { return sqrtf(dot(v, v)); }
template <class V> K_FUNCTION V normalize(V v) { return v * rsqrtf(dot(v, v)); }

#define k_abs abs
#define k_min min
#define k_max max
#define k_sqrt sqrt
#define k_rsqrt rsqrt
#if K_FAST_MATH
#define k_exp2 exp2f
#define k_length length
#define k_normalize normalize
#define k_exp __expf
#define k_log __logf
#define k_log2 __log2f
#define k_pow __powf
#define k_sin __sinf
#define k_cos __cosf
#define k_tan __tanf
K_FUNCTION float k_tanh(float x) { return 1.0f - __fdividef(2.0f, __expf(2.0f * x) + 1.0f); }
#else
#define k_tanh tanhf
#endif

#define k_float_bits __float_as_uint
#define k_bits_float __uint_as_float
#define k_popcount(bits) ((uint)__popc(bits))
#define k_leading_zeros(bits) ((uint)__clz(bits))
#define k_mul_hi __umulhi

#define k_atomic_add(place, value) atomicAdd(&(place), value)
#define k_atomic_min(place, value) atomicMin(&(place), value)
#define k_atomic_max(place, value) atomicMax(&(place), value)
#define k_atomic_and(place, value) atomicAnd(&(place), value)
#define k_atomic_or(place, value) atomicOr(&(place), value)
#define k_atomic_xor(place, value) atomicXor(&(place), value)
#define k_atomic_exchange(place, value) atomicExch(&(place), value)
#define k_atomic_compare_exchange(place, expected, value) atomicCAS(&(place), expected, value)

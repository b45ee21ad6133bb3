typedef unsigned int uint;

#define K_FUNCTION __device__ __forceinline__
#define K_PLACE_PARAMETER K_TYPE& place
#define K_PLACE place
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
  K_FUNCTION T##3 xyz(T##4 v) { return {v.x, v.y, v.z}; }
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

K_FUNCTION float fast_tanh(float x) { return 1.0f - __fdividef(2.0f, __expf(2.0f * x) + 1.0f); }
K_FUNCTION uint popcount(uint bits) { return (uint)__popc(bits); }
K_FUNCTION uint leading_zeros(uint bits) { return (uint)__clz(bits); }

// By their bits, since a compiler may assume that no float is NaN or infinite.
K_FUNCTION bool is_nan(float x) { return (__float_as_uint(x) & 0x7fffffffu) > 0x7f800000u; }
K_FUNCTION bool is_inf(float x) { return (__float_as_uint(x) & 0x7fffffffu) == 0x7f800000u; }
K_FUNCTION bool is_nan(double x) { return isnan(x); }
K_FUNCTION bool is_inf(double x) { return isinf(x); }

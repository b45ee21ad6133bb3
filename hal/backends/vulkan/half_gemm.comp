// The override for large products of halves, on cooperative matrices. half_gemm.cpp puts the version and the macros of
// the product before this. A group makes 128 x 128 of C, and each of its four subgroups a quarter of that.
#pragma use_vulkan_memory_model
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_NV_cooperative_matrix : require

layout(local_size_x = 128) in;
layout(std430, binding = 0) readonly buffer A { uvec4 a[]; };
layout(std430, binding = 1) readonly buffer B { uvec4 b[]; };
layout(std430, binding = 2) buffer C { float c[]; };
#if HAS_BIAS
layout(std430, binding = 3) readonly buffer Bias { float bias[]; };
#endif

#define Halves fcoopmatNV<16, gl_ScopeSubgroup, 16, 16>
#define Sums fcoopmatNV<32, gl_ScopeSubgroup, 16, 16>

// A line of a tile is 32 terms, which are four vectors. A fifth spreads the lines over the banks.
const uint line_vectors = 5;
shared uvec4 a_tile[128 * line_vectors];
shared uvec4 b_tile[128 * line_vectors];
shared float staged[4 * 256];

void main() {
  const uint squares_across = (COLUMNS + 127) / 128;
  uint first_row = gl_WorkGroupID.x / squares_across * 128;
  uint first_column = gl_WorkGroupID.x % squares_across * 128;
  uint own_row = gl_SubgroupID / 2 * 64;
  uint own_column = gl_SubgroupID % 2 * 64;
  uint line = gl_LocalInvocationID.x / 4;
  uint part = gl_LocalInvocationID.x % 4;

  Sums sums[4][4];
  [[unroll]] for (uint i = 0; i < 16; i++) sums[i / 4][i % 4] = Sums(0.0);

  uvec4 a_ahead[4];
  uvec4 b_ahead[4];
  [[unroll]] for (uint i = 0; i < 4; i++) {
    a_ahead[i] = a[(first_row + line + 32 * i) * (DEPTH / 8) + part];
    b_ahead[i] = b[(first_column + line + 32 * i) * (DEPTH / 8) + part];
  }

  // Each turn stores the tiles that it has, starts to fetch the next, and sums meanwhile.
  for (uint start = 0; start < DEPTH / 8; start += 4) {
    barrier();
    [[unroll]] for (uint i = 0; i < 4; i++) {
      a_tile[(line + 32 * i) * line_vectors + part] = a_ahead[i];
      b_tile[(line + 32 * i) * line_vectors + part] = b_ahead[i];
    }
    barrier();

    uint next = min(start + 4, DEPTH / 8 - 4) + part;
    [[unroll]] for (uint i = 0; i < 4; i++) {
      a_ahead[i] = a[(first_row + line + 32 * i) * (DEPTH / 8) + next];
      b_ahead[i] = b[(first_column + line + 32 * i) * (DEPTH / 8) + next];
    }

    [[unroll]] for (uint step = 0; step < 4; step += 2) {
      Halves left[4];
      [[unroll]] for (uint i = 0; i < 4; i++)
        coopMatLoadNV(left[i], a_tile, (own_row + 16 * i) * line_vectors + step, line_vectors, false);
      [[unroll]] for (uint j = 0; j < 4; j++) {
        Halves right;
        coopMatLoadNV(right, b_tile, (own_column + 16 * j) * line_vectors + step, line_vectors, true);
        [[unroll]] for (uint i = 0; i < 4; i++) sums[i][j] = coopMatMulAddNV(left[i], right, sums[i][j]);
      }
    }
  }

  // Only shared memory tells which lane holds which sum.
  [[unroll]] for (uint block = 0; block < 16; block++) {
    subgroupBarrier();
    coopMatStoreNV(sums[block / 4][block % 4], staged, gl_SubgroupID * 256, 16, false);
    subgroupBarrier();

    [[unroll]] for (uint i = 0; i < 256; i += 32) {
      uint place = i + gl_SubgroupInvocationID;
      uint row = first_row + own_row + block / 4 * 16 + place / 16;
      uint column = first_column + own_column + block % 4 * 16 + place % 16;
      if (row >= ROWS || column >= COLUMNS) continue;

      float value = ALPHA * staged[gl_SubgroupID * 256 + place];
      if (BETA != 0.0) value += BETA * c[row * C_STRIDE + column];
#if HAS_BIAS
      value += bias[column];
#endif
      c[row * C_STRIDE + column] = value < 0.0 ? value * SLOPE : value;
    }
  }
}

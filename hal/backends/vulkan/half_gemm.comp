// The override for large products of halves, on cooperative matrices. half_gemm.cpp puts the version and the macros of
// the product before this. A group makes 128 x 128 of C, and each of its eight subgroups 64 x 32 of that.
#pragma use_vulkan_memory_model
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_NV_cooperative_matrix : require

layout(local_size_x = 256) in;
layout(std430, binding = 0) readonly buffer A { uvec4 a[]; };
layout(std430, binding = 1) readonly buffer B { uvec4 b[]; };
layout(std430, binding = 2) buffer C { float c[]; };
#if HAS_BIAS
layout(std430, binding = 3) readonly buffer Bias { float bias[]; };
#endif

#define Halves fcoopmatNV<16, gl_ScopeSubgroup, 16, 16>
#define Sums fcoopmatNV<32, gl_ScopeSubgroup, 16, 16>

// A line of a tile is 64 terms, which are eight vectors. A ninth spreads the lines over the banks.
const int line_vectors = 9;
const int a_tile = 0;
const int b_tile = 128 * line_vectors;
shared uvec4 tiles[2 * 128 * line_vectors];
shared float staged[8 * 256];

void main() {
  const uint squares_across = (COLUMNS + 127) / 128;
  uint first_row = gl_WorkGroupID.x / squares_across * 128;
  uint first_column = gl_WorkGroupID.x % squares_across * 128;
  int own_row = int(gl_SubgroupID % 2 * 64);
  int own_column = int(gl_SubgroupID / 2) * 32;
  int line = int(gl_LocalInvocationID.x / 8);
  int part = int(gl_LocalInvocationID.x % 8);

  Sums sums[4][2];
  [[unroll]] for (int i = 0; i < 8; i++) sums[i % 4][i / 4] = Sums(0.0);

  uvec4 a_ahead[4];
  uvec4 b_ahead[4];
  [[unroll]] for (int i = 0; i < 4; i++) {
    a_ahead[i] = a[(first_row + line + 32 * i) * (DEPTH / 8) + part];
    b_ahead[i] = b[(first_column + line + 32 * i) * (DEPTH / 8) + part];
  }

  // Each turn stores the tiles that it has, starts to fetch the next, and sums meanwhile.
  for (uint start = 0; start < DEPTH / 8; start += 8) {
    barrier();
    [[unroll]] for (int i = 0; i < 4; i++) {
      tiles[a_tile + (line + 32 * i) * line_vectors + part] = a_ahead[i];
      tiles[b_tile + (line + 32 * i) * line_vectors + part] = b_ahead[i];
    }
    barrier();

    uint next = min(start + 8, DEPTH / 8 - 8) + part;
    [[unroll]] for (int i = 0; i < 4; i++) {
      a_ahead[i] = a[(first_row + line + 32 * i) * (DEPTH / 8) + next];
      b_ahead[i] = b[(first_column + line + 32 * i) * (DEPTH / 8) + next];
    }

    [[unroll]] for (int step = 0; step < 8; step += 2) {
      Halves left[4];
      [[unroll]] for (int i = 0; i < 4; i++)
        coopMatLoadNV(left[i], tiles, a_tile + (own_row + 16 * i) * line_vectors + step, line_vectors, false);
      [[unroll]] for (int j = 0; j < 2; j++) {
        Halves right;
        coopMatLoadNV(right, tiles, b_tile + (own_column + 16 * j) * line_vectors + step, line_vectors, true);
        [[unroll]] for (int i = 0; i < 4; i++) sums[i][j] = coopMatMulAddNV(left[i], right, sums[i][j]);
      }
    }
  }

  bool is_plain = HAS_BIAS == 0 && BETA == 0.0 && SLOPE == 1.0;
  if (is_plain && first_row + 128 <= ROWS && first_column + 128 <= COLUMNS) {
    [[unroll]] for (int block = 0; block < 8; block++) {
      uint corner = (first_row + own_row + block % 4 * 16) * C_STRIDE + first_column + own_column + block / 4 * 16;
      coopMatStoreNV(sums[block % 4][block / 4] * ALPHA, c, corner, C_STRIDE, false);
    }
    return;
  }

  // Only shared memory tells which lane holds which sum.
  [[unroll]] for (int block = 0; block < 8; block++) {
    subgroupBarrier();
    coopMatStoreNV(sums[block % 4][block / 4], staged, gl_SubgroupID * 256, 16, false);
    subgroupBarrier();

    [[unroll]] for (uint i = 0; i < 256; i += 32) {
      uint place = i + gl_SubgroupInvocationID;
      uint row = first_row + own_row + block % 4 * 16 + place / 16;
      uint column = first_column + own_column + block / 4 * 16 + place % 16;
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

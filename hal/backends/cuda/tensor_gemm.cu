// The GEMM override on tensor cores, in TF32. tensor_gemm.cpp defines these before compiling it:
//   BLOCKS_DOWN, BLOCKS_ACROSS  the 32 x 32 blocks of C that one warp sums
//   WARPS_DOWN, WARPS_ACROSS    how the warps tile a group's part of C; the rest of WARPS share out the terms
//   A_BY_TERM, B_BY_TERM        whether a line's terms follow each other in memory
//   PRODUCTS                    1, or 2 for a pair
//
// Operands go from global memory straight to registers. A product does not care which rows or terms stand in which of
// the instruction's slots, so each lane takes a 4 x 4 block that it can load as four vectors, whichever way memory
// runs.

struct Lines {
  unsigned count, across, along, aligned;
};

// As hal::backend::GemmPairOverride. blockIdx.y is the product.
struct Gemm {
  Lines rows, columns;
  unsigned depth, c_stride, gate_stride, allow_tf32;
  float alpha, beta, slope, gate_slope;
  unsigned a_hop, b_hop, c_hop, bias_or_gate_hop;
};

constexpr unsigned tiling_warps = WARPS_DOWN * WARPS_ACROSS;
constexpr unsigned teams = WARPS / tiling_warps;

/// Indexed by line, then term.
struct Block {
  float at[4][4];
};

template <bool ByTerm, bool Inside>
__device__ __forceinline__ Block load_block(const float* __restrict__ from, const Lines& lines, unsigned line,
                                            unsigned term, unsigned depth) {
  Block block;
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    const float* run = ByTerm ? from + (line + i) * lines.across + term : from + (term + i) * lines.along + line;
    float values[4];
    if (Inside) {
      *reinterpret_cast<float4*>(values) = __ldg(reinterpret_cast<const float4*>(run));
    } else {
#pragma unroll
      for (unsigned j = 0; j < 4; ++j)
        values[j] = line + (ByTerm ? i : j) < lines.count && term + (ByTerm ? j : i) < depth ? __ldg(run + j) : 0.0f;
    }
#pragma unroll
    for (unsigned j = 0; j < 4; ++j) (ByTerm ? block.at[i][j] : block.at[j][i]) = values[j];
  }
  return block;
}

__device__ __forceinline__ unsigned to_tf32(float value) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return bits;
}

/// Adds 16 terms to a 32 x 32 block, of which lane 4g + t holds rows from 4g and columns from 8t.
__device__ __forceinline__ void multiply_add(float (&sums)[4][8], const Block& a, const Block& b) {
#pragma unroll
  for (unsigned term = 0; term < 4; term += 2)
#pragma unroll
    for (unsigned row = 0; row < 4; row += 2)
#pragma unroll
      for (unsigned column = 0; column < 4; ++column)
        asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sums[row][column]), "+f"(sums[row][column + 4]), "+f"(sums[row + 1][column]),
              "+f"(sums[row + 1][column + 4])
            : "r"(to_tf32(a.at[row][term])), "r"(to_tf32(a.at[row + 1][term])), "r"(to_tf32(a.at[row][term + 1])),
              "r"(to_tf32(a.at[row + 1][term + 1])), "r"(to_tf32(b.at[column][term])),
              "r"(to_tf32(b.at[column][term + 1])));
}

/// One warp's sums, and where its lane's blocks start.
struct Warp {
  const float* a;
  const float* b;
  unsigned row, column, term;
  float sums[BLOCKS_DOWN][BLOCKS_ACROSS][4][8];

  /// Takes `Steps` of the team's runs of 16 terms, issuing every load before the first sum waits for one.
  template <unsigned Steps, bool Inside> __device__ __forceinline__ void advance(const Gemm& gemm) {
    Block left[Steps][BLOCKS_DOWN];
    Block right[Steps][BLOCKS_ACROSS];
#pragma unroll
    for (unsigned step = 0; step < Steps; ++step, term += 16 * teams) {
#pragma unroll
      for (unsigned i = 0; i < BLOCKS_DOWN; ++i)
        left[step][i] = load_block<A_BY_TERM, Inside>(a, gemm.rows, row + 32 * i, term, gemm.depth);
#pragma unroll
      for (unsigned j = 0; j < BLOCKS_ACROSS; ++j)
        right[step][j] = load_block<B_BY_TERM, Inside>(b, gemm.columns, column + 32 * j, term, gemm.depth);
    }
#pragma unroll
    for (unsigned step = 0; step < Steps; ++step)
#pragma unroll
      for (unsigned i = 0; i < BLOCKS_DOWN; ++i)
#pragma unroll
        for (unsigned j = 0; j < BLOCKS_ACROSS; ++j) multiply_add(sums[i][j], left[step][i], right[step][j]);
  }

  /// Goes on for as long as whole turns of `Steps` runs end by `end`.
  template <unsigned Steps, bool Inside> __device__ __forceinline__ void run(const Gemm& gemm, unsigned end) {
#pragma unroll 1
    while (term / 16 * 16 + (Steps - 1) * 16 * teams + 16 <= end) advance<Steps, Inside>(gemm);
  }
};

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    tensor_gemm(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c,
                const float* __restrict__ bias, const float* __restrict__ gate, const Gemm gemm) {
#ifdef K_ON_ENTRY
  K_ON_ENTRY
#endif
  if (PRODUCTS == 2 && blockIdx.y == 1) {
    a += gemm.a_hop;
    b += gemm.b_hop;
    c += gemm.c_hop;
    if (bias) bias += gemm.bias_or_gate_hop;
    if (gate) gate += gemm.bias_or_gate_hop;
  }

  constexpr unsigned warp_rows = 32 * BLOCKS_DOWN;
  constexpr unsigned warp_columns = 32 * BLOCKS_ACROSS;
  const unsigned groups_across = (gemm.columns.count - 1) / (WARPS_ACROSS * warp_columns) + 1;
  const auto first_row = [&](unsigned tile) {
    return (blockIdx.x / groups_across * WARPS_DOWN + tile / WARPS_ACROSS) * warp_rows;
  };
  const auto first_column = [&](unsigned tile) {
    return (blockIdx.x % groups_across * WARPS_ACROSS + tile % WARPS_ACROSS) * warp_columns;
  };
  const unsigned warp_index = threadIdx.x / 32;
  const unsigned own_tile = warp_index % tiling_warps;
  const unsigned g = threadIdx.x % 32 / 4;
  const unsigned t = threadIdx.x % 4;

  Warp warp{a, b, first_row(own_tile) + 4 * g, first_column(own_tile) + 4 * g, warp_index / tiling_warps * 16 + 4 * t};
  constexpr unsigned most_steps = BLOCKS_DOWN * BLOCKS_ACROSS == 1 ? 4 : 2;
  if (gemm.rows.aligned && gemm.columns.aligned && first_row(own_tile) + warp_rows <= gemm.rows.count &&
      first_column(own_tile) + warp_columns <= gemm.columns.count) {
    warp.run<most_steps, true>(gemm, gemm.depth);
    if (most_steps > 2) warp.run<2, true>(gemm, gemm.depth);
    warp.run<1, true>(gemm, gemm.depth);
  } else if (BLOCKS_DOWN * BLOCKS_ACROSS == 1) {
    warp.run<2, false>(gemm, gemm.depth + 15);
  }
  warp.run<1, false>(gemm, gemm.depth + 15);

  // One block of each warp at a time goes through shared memory, where the teams' sums meet.
  __shared__ __align__(16) float staged[WARPS][32][36];
#pragma unroll
  for (unsigned part = 0; part < BLOCKS_DOWN * BLOCKS_ACROSS; ++part) {
    if (part != 0) __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < 8; ++i) {
      const float* four = &warp.sums[part / BLOCKS_ACROSS][part % BLOCKS_ACROSS][i / 2][i % 2 * 4];
      *reinterpret_cast<float4*>(&staged[warp_index][4 * g + i / 2][8 * t + i % 2 * 4]) =
          make_float4(four[0], four[1], four[2], four[3]);
    }
    __syncthreads();
#pragma unroll 4
    for (unsigned turn = 0; turn < 32 / teams; ++turn) {
      const unsigned line = turn * WARPS + warp_index;
      const unsigned tile = line / 32;
      const unsigned row = first_row(tile) + part / BLOCKS_ACROSS * 32 + line % 32;
      const unsigned column = first_column(tile) + part % BLOCKS_ACROSS * 32 + threadIdx.x % 32;
      const bool inside = row < gemm.rows.count && column < gemm.columns.count;
      const float offset = inside && bias ? __ldg(bias + column) : 0.0f;
      const float opening = inside && gate ? __ldg(gate + row * gemm.gate_stride + column) : 1.0f;
      float value = 0;
#pragma unroll
      for (unsigned team = 0; team < teams; ++team)
        value += staged[team * tiling_warps + tile][line % 32][threadIdx.x % 32];
      value = gemm.alpha * value + offset;
      if (inside && gemm.beta != 0) value += gemm.beta * c[row * gemm.c_stride + column];
      if (value < 0) value = gemm.slope != 0 ? value * gemm.slope : 0.0f;
      if (!(opening > 0)) value *= gemm.gate_slope;
      if (inside) c[row * gemm.c_stride + column] = value;
    }
  }
}

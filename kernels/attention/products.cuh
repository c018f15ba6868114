/// @file
/// Attention's two matrix products, for one warpgroup's 64 queries. Needs sm_90a.
#pragma once

#include "attention/tile.cuh"
#include "warp_matrix.cuh"
#include "wgmma.cuh"

namespace attention {

/// One thread's share of a 64×128 float32 matrix. Element `i` is in the thread's row `i / 2 % 2`.
using Sums = float[64];

/// One thread's share of a 64×128 bfloat16 matrix. Word `[k][j]` holds the two elements that are
/// at `8 k + 2 j` in Sums, so a result becomes an operand without leaving its thread.
using Operand = uint32_t[8][4];

// Inline PTX has no arrays: an instruction names each of its accumulator's registers.
#define ATTENTION_WGMMA                                                                \
  "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"                            \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, "   \
  "%18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, "   \
  "%34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, "   \
  "%50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}"
#define ATTENTION_4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define ATTENTION_16(i) ATTENTION_4(i), ATTENTION_4(i + 4), ATTENTION_4(i + 8), ATTENTION_4(i + 12)
#define ATTENTION_64 ATTENTION_16(0), ATTENTION_16(16), ATTENTION_16(32), ATTENTION_16(48)

/// Starts `d += A @ B.T` for a 64×128×16 product, with both operands in shared memory.
/// @param accumulate If false, `d` is overwritten.
__device__ inline void wgmma(Sums& d, uint64_t a, uint64_t b, bool accumulate) {
  asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %66, 0;\n\t" ATTENTION_WGMMA
               ", %64, %65, p, 1, 1, 0, 0;\n\t}"
               : ATTENTION_64 : "l"(a), "l"(b), "r"(int{accumulate}) : "memory");
}

/// The same, with A in registers.
/// @tparam TransposeB Whether B is stored as 16×128, and not as 128×16.
template <bool TransposeB = false>
__device__ void wgmma(Sums& d, const uint32_t (&a)[4], uint64_t b, bool accumulate) {
  asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %69, 0;\n\t" ATTENTION_WGMMA
               ", {%64, %65, %66, %67}, %68, p, 1, 1, %70;\n\t}"
               : ATTENTION_64
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{accumulate}),
                 "n"(int{TransposeB}) : "memory");
}

#undef ATTENTION_WGMMA
#undef ATTENTION_4
#undef ATTENTION_16
#undef ATTENTION_64

/// The descriptor of 16 columns of a tile, from a given row on.
/// @param slice From 0 to 7. Four slices lie in each half of the tile.
__device__ inline uint64_t columns(Tile<kSide>& tile, int row, int slice) {
  int bytes = slice / 4 * sizeof(tile.halves[0]) + slice % 4 * 32;
  return tiles::wgmma_descriptor<128>(tile.halves[0].elements + row * 64) + bytes / 16;
}

/// Starts `s = q @ k.T` for the 64 rows of `q` from `row` on, as one group of eight instructions.
__device__ inline void start_scores(Sums& s, Tile<kSide>& q, int row, Tile<kSide>& k) {
  tiles::wgmma_fence();
#pragma unroll
  for (int i = 0; i < 8; ++i) wgmma(s, columns(q, row, i), columns(k, 0, i), i > 0);
  tiles::wgmma_commit();
}

/// The same, with `q` in registers.
/// @warning In a loop, call it while start_values is still in flight. Where each product finished
///          before the next began, the ptxas of CUDA 13.0 put `p` in registers that still held `q`.
__device__ inline void start_scores(Sums& s, const Operand& q, Tile<kSide>& k) {
  tiles::wgmma_fence();
#pragma unroll
  for (int i = 0; i < 8; ++i) wgmma(s, q[i], columns(k, 0, i), i > 0);
  tiles::wgmma_commit();
}

/// Starts `o += p @ v`, as one group of eight instructions.
__device__ inline void start_values(Sums& o, const Operand& p, Tile<kSide>& v) {
  // Groups of eight rows are 1024 bytes apart. The last offset leads from one half to the other.
  uint64_t b = tiles::wgmma_descriptor<128>(&v, 1024, sizeof(v.halves[0]));
  tiles::pin(o);  // The softmax has rescaled it, which must come before the fence.
  tiles::wgmma_fence();
#pragma unroll
  for (int i = 0; i < 8; ++i)  // Each takes 16 rows of 128 bytes. A descriptor counts 16 as one.
    wgmma<true>(o, p[i], b + i * 128, true);
  tiles::wgmma_commit();
}

/// Waits until every product that was started has finished, so that `result` may be read.
__device__ inline void finish(Sums& result) {
  tiles::wgmma_wait<0>();
  tiles::pin(result);
}

/// Loads one warp's 16 rows of a tile as an operand. All 32 lanes call it together.
__device__ inline void load_operand(Operand& q, Tile<kSide>& tile, int first_row) {
#pragma unroll
  for (int k = 0; k < 8; ++k) tiles::load_matrices(q[k], tile.square(first_row, 16 * k));
}

}  // namespace attention

/// @file
/// One warp's matrix instructions: `ldmatrix`, `stmatrix` and `mma.sync`, for 16-bit elements.
/// All 32 lanes must make each call together, and the block must be one-dimensional.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cuda/std/type_traits>

namespace tiles {

/// Copies a dense matrix from global to shared memory, 16 bytes a lane. A barrier must follow.
/// @tparam Cols Elements in a row of the matrix: a multiple of 8. The tile's rows may be longer.
template <int Cols, class T, int Rows, int Pitch>
__device__ void stage_matrix(T (&tile)[Rows][Pitch], const T* matrix) {
  for (int i = threadIdx.x % 32 * 8; i < Rows * Cols; i += 32 * 8)
    *reinterpret_cast<uint4*>(&tile[i / Cols][i % Cols]) =
        *reinterpret_cast<const uint4*>(matrix + i);
}

/// Loads four 8×8 matrices, one into each register.
/// @rst
/// Each lane receives two neighbouring elements of every matrix, so writing the registers out in
/// lane order gives the matrices back.
///
/// .. kernel:: cuda
///    :name: matrix-round-trip
///
///    #include "warp_matrix.cuh"
///
///    extern "C" __global__ void round_trip(const half* x, half* y) {
///      __shared__ __align__(16) half tile[32][8];  // Four matrices, one above the other.
///      tiles::stage_matrix<8>(tile, x);
///      __syncwarp();
///      uint32_t r[4];
///      tiles::load_matrices(r, tile[threadIdx.x]);
///      for (int m = 0; m < 4; ++m) reinterpret_cast<uint32_t*>(y)[32 * m + threadIdx.x] = r[m];
///    }
///
/// .. kernel-run:: matrix-round-trip
///
///    x = randn((4, 8, 8), "float16")
///    y = output((4, 8, 8), "float16")
///    round_trip(x, y, grid=1, block=32)
///    check(y, x)
/// @endrst
/// @param row 16 aligned bytes of shared memory: row `lane % 8` of matrix `lane / 8`.
__device__ inline void load_matrices(uint32_t (&r)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "l"(__cvta_generic_to_shared(row)) : "memory");
}

/// Loads two 8×8 matrices, from the rows that lanes 0 to 15 name.
__device__ inline void load_matrices(uint32_t (&r)[2], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(r[0]), "=r"(r[1]) : "l"(__cvta_generic_to_shared(row)) : "memory");
}

/// Loads two 8×8 matrices, and transposes each: a register gets two elements of a column.
__device__ inline void load_transposed(uint32_t (&r)[2], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(r[0]), "=r"(r[1]) : "l"(__cvta_generic_to_shared(row)) : "memory");
}

/// Stores four 8×8 matrices: the reverse of load_matrices. Needs sm_90 or newer.
__device__ inline void store_matrices(void* row, const uint32_t (&r)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               :: "l"(__cvta_generic_to_shared(row)), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3])
               : "memory");
}

#define TILES_MMA(type)                                                  \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type    \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "     \
               "{%0, %1, %2, %3};"                                       \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])          \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// Adds the product of a 16×16 and a 16×8 fragment to a 16×8 accumulator. Needs sm_80 or newer.
/// @tparam T What the words of `a` and `b` hold: `half` or `nv_bfloat16`.
template <class T>
__device__ void warp_multiply(float (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  if constexpr (cuda::std::is_same_v<T, half>) TILES_MMA("f16");
  else TILES_MMA("bf16");
}

#undef TILES_MMA

/// Writes an accumulator to a dense 16×8 matrix, 8 bytes at a time.
__device__ inline void store_accumulator(float* matrix, const float (&d)[4]) {
  float2* pairs = reinterpret_cast<float2*>(matrix) + threadIdx.x % 32;
  pairs[0] = {d[0], d[1]};   // Row lane / 4.
  pairs[32] = {d[2], d[3]};  // Eight rows down.
}

}  // namespace tiles

/// @file
/// Step 2: each thread sums an 8×8 tile of C in registers, with scalar multiply-adds.
#include "gemm/shape.cuh"

using namespace gemm;

/// `C = A @ B.T`. A block of 256 threads computes 128×128 elements.
extern "C" __global__ __launch_bounds__(256, 2) void register_tiles(
    const bf16* A, const bf16* B, bf16* C, int M, int N, int K) {
  // K is the outer index, so that one 16-byte load fetches four rows' values for one k.
  __shared__ __align__(16) float a[16][128], b[16][128];
  int m0 = blockIdx.y * 128, n0 = blockIdx.x * 128;
  Window from_a(A, M, K, m0, 0), from_b(B, N, K, n0, 0);

  // A thread owns rows top..top+3 and the four 64 below them; likewise for columns.
  int top = threadIdx.x / 16 * 4, left = threadIdx.x % 16 * 4;
  auto spread = [](int i) { return i % 4 + i / 4 * 64; };
  float sums[8][8] = {};

  for (int k0 = 0; k0 < K; k0 += 16) {
    // Copy: each thread widens eight elements of one row of A, and of B.
    int row = threadIdx.x % 128, column = threadIdx.x / 128 * 8;
    uint4 next_a = from_a.load8(row, k0 + column), next_b = from_b.load8(row, k0 + column);
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      a[column + k][row] = reinterpret_cast<bf16*>(&next_a)[k];
      b[column + k][row] = reinterpret_cast<bf16*>(&next_b)[k];
    }
    __syncthreads();  // The slices are complete.

#pragma unroll
    for (int k = 0; k < 16; ++k) {
      // An outer product: 16 values from shared memory feed 64 multiply-adds.
      float x[8], y[8];
#pragma unroll
      for (int i = 0; i < 8; ++i) x[i] = a[k][top + spread(i)], y[i] = b[k][left + spread(i)];
#pragma unroll
      for (int i = 0; i < 64; ++i) sums[i / 8][i % 8] += x[i / 8] * y[i % 8];
    }
    __syncthreads();  // The slices may be overwritten.
  }

  Window to(C, M, N, m0, n0);
#pragma unroll
  for (int i = 0; i < 64; i += 2) {
    float* pair = &sums[i / 8][i % 8];
    to.store(top + spread(i / 8), left + spread(i % 8), pair[0], pair[1]);
  }
}

#include "cp_async.cuh"
#include "warp_matrix.cuh"
using namespace tiles;

// 8 elements of padding put the 8 rows of an ldmatrix in different banks.
using Tile = nv_bfloat16[128][64 + 8];

// Each thread copies 16 bytes at a time. What lies outside the matrix becomes zeros.
__device__ void copy_slice(Tile& tile, const nv_bfloat16* x, int top, int rows, int k0, int k) {
  for (int i = threadIdx.x; i < 128 * 8; i += 256) {
    int row = i / 8, column = i % 8 * 8;
    bool inside = top + row < rows && k0 + column < k;
    size_t at = inside ? size_t(top + row) * k + k0 + column : 0;
    cp_async_16(&tile[row][column], x + at, inside ? 16 : 0);
  }
}

__global__ void __launch_bounds__(256, 2)
matmul(const nv_bfloat16* a, const nv_bfloat16* b, nv_bfloat16* c, int m, int n, int k) {
  __shared__ __align__(16) Tile as, bs;
  int top = 128 * blockIdx.x, left = 128 * blockIdx.y, lane = threadIdx.x % 32;
  int down = threadIdx.x / 128 * 64, across = threadIdx.x / 32 % 4 * 32;  // A warp's 64 × 32.
  float sum[4][4][4] = {};

  for (int k0 = 0; k0 < k; k0 += 64) {
    copy_slice(as, a, top, m, k0, k);
    copy_slice(bs, b, left, n, k0, k);
    cp_async_commit();
    cp_async_wait<0>();
    __syncthreads();  // Every thread's copies have landed.
    for (int at = 0; at < 64; at += 16) {
      uint32_t af[4][4], bf[4][2];
      for (int i = 0; i < 4; ++i) {
        load_matrices(af[i], &as[down + 16 * i + lane % 16][at + lane / 16 * 8]);
        load_matrices(bf[i], &bs[across + 8 * i + lane % 8][at + lane / 8 % 2 * 8]);
      }
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) warp_multiply<nv_bfloat16>(sum[i][j], af[i], bf[j]);
    }
    __syncthreads();  // Every warp has read the slice, so the next one may replace it.
  }

  for (int i = 0; i < 8; ++i)  // A lane holds two neighbours in each 8 × 8 part of the sum.
    for (int j = 0; j < 4; ++j) {
      int row = top + down + 8 * i + lane / 4, column = left + across + 8 * j + lane % 4 * 2;
      float* pair = &sum[i / 2][j][i % 2 * 2];
      if (row < m && column < n)
        *(nv_bfloat162*)&c[size_t(row) * n + column] = __floats2bfloat162_rn(pair[0], pair[1]);
    }
}

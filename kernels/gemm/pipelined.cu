/// @file
/// Step 4: `cp.async` fills a ring of swizzled stages while the warps multiply.
#include "gemm/shared_tile.cuh"
#include "gemm/warp_mma.cuh"

using namespace gemm;

/// `C = A @ B.T`. A block of four warps computes 128×128 elements.
template <int Stages, Order Visit = kSerpentine>
__global__ __launch_bounds__(128) void pipelined(
    const bf16* A, const bf16* B, bf16* C, int M, int N, int K) {
  extern __shared__ Stage<128, 128> stages[];
  int m0 = blockIdx.y * 128, n0 = blockIdx.x * 128;
  Window from_a(A, M, K, m0, 0), from_b(B, N, K, n0, 0);

  using Op = Mma<Shape<16, 8, 16>, bf16>;
  WarpMma<Shape<64, 64, kDepth>, Op, Visit> warp;
  int row = threadIdx.x / 32 % 2 * 64, column = threadIdx.x / 64 % 2 * 64;

  // Past the end of K this copies zeros, so every call adds one group and the counts hold.
  auto fetch = [&](int slice) {
    copy_async<128>(stages[slice % Stages].a, from_a, slice * kDepth);
    copy_async<128>(stages[slice % Stages].b, from_b, slice * kDepth);
    copy_commit();
  };
  for (int slice = 0; slice < Stages - 1; ++slice) fetch(slice);

  for (int slice = 0; slice < tiles_in(K, kDepth); ++slice) {
    copy_wait<Stages - 2>();  // This thread's share of the slice has arrived.
    __syncthreads();          // So has everyone's, and nobody still reads the slice before.
    fetch(slice + Stages - 1);
    warp.multiply(stages[slice % Stages].a, stages[slice % Stages].b, row, column);
  }

  copy_wait<0>();
  warp.store(Window(C, M, N, m0, n0), row, column);
}

/// @file
/// Step 3: each warp sums a 64×64 tile of C with a WarpMma.
#include "gemm/shared_tile.cuh"
#include "gemm/warp_mma.cuh"

using namespace gemm;

/// `C = A @ B.T`. A block of four warps for each partition of K computes 128×128 elements.
template <class Instruction, Order Visit = kSerpentine, Major Storage = kColumnMajor,
          int PartitionsK = 1, int PartitionsN = 1>
__global__ __launch_bounds__(128 * PartitionsK, 2 / PartitionsK) void warp_tiles(
    const bf16* A, const bf16* B, bf16* C, int M, int N, int K) {
  __shared__ PaddedTile<128> a, b;
  int m0 = blockIdx.y * 128, n0 = blockIdx.x * 128;
  Window from_a(A, M, K, m0, 0), from_b(B, N, K, n0, 0);

  using Op = Mma<Instruction, bf16>;
  WarpMma<Shape<64, 64, kDepth>, Op, Visit, Storage, PartitionsK, PartitionsN> warp;
  int row = threadIdx.x / 32 % 2 * 64, column = threadIdx.x / 64 % 2 * 64;
  int partition = threadIdx.x / 128;

  for (int k0 = 0; k0 < K; k0 += kDepth) {
    copy<128 * PartitionsK>(a, from_a, k0);
    copy<128 * PartitionsK>(b, from_b, k0);
    __syncthreads();  // The slices are complete.
    warp.multiply(a, b, row, column, partition);
    __syncthreads();  // The slices may be overwritten.
  }

  add_partitions<128>(warp);
  if (partition == 0) warp.store(Window(C, M, N, m0, n0), row, column);
}

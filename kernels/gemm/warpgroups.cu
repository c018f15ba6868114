/// @file
/// Step 5: TMA fills the stages, and two warpgroups multiply them with `wgmma`.
#include "gemm/warpgroup_mma.cuh"
#include "timeline.cuh"

using namespace gemm;

/// The phases of a traced block.
enum Phase { kWait, kLoad, kMultiply, kStore };

/// `C = A @ B.T`. A block of two warpgroups computes 128×256 elements.
template <bool Traced>
__global__ __launch_bounds__(256, 1) void warpgroups(
    const __grid_constant__ CUtensorMap A, const __grid_constant__ CUtensorMap B, bf16* C,
    int M, int N, int K, tiles::Stamp* stamps) {
  constexpr int kStages = 4;
  extern __shared__ Stage<128, 256> stages[];
  auto* full = reinterpret_cast<tiles::Mbarrier*>(stages + kStages);
  int m0 = blockIdx.y * 128, n0 = blockIdx.x * 256, slices = tiles_in(K, kDepth);
  int group = warp_index() / 4;
  tiles::Timeline<Traced> timeline(stamps, 160, group, threadIdx.x % 128 == 0 && m0 + n0 == 0);

  auto fetch = [&](int slice) {
    if (threadIdx.x != 0 || slice >= slices) return;
    int s = slice % kStages;
    full[s].arrive_expect_tx(sizeof(stages[s]));
    tiles::tma_load(&stages[s].a, A, slice * kDepth, m0, full[s]);
    tiles::tma_load(&stages[s].b, B, slice * kDepth, n0, full[s]);
  };
  if (threadIdx.x < kStages) full[threadIdx.x].init(1);
  tiles::fence_proxy_async();
  __syncthreads();
  for (int slice = 0; slice < kStages; ++slice) fetch(slice);

  WarpgroupMma<256> tile;
  for (int slice = 0; slice < slices; ++slice) {
    timeline.begin(kWait);
    full[slice % kStages].wait(slice / kStages % 2);
    timeline.begin(kMultiply);
    tile.start(stages[slice % kStages], group * 64, slice > 0);
    tile.finish();
    timeline.begin(kWait);
    __syncthreads();  // Both warpgroups have read the stage.
    timeline.begin(kLoad);
    fetch(slice + kStages);
  }

  timeline.begin(kStore);
  tile.store(Window(C, M, N, m0 + group * 64, n0));
  timeline.end();
}

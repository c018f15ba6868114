/// @file
/// Step 6: one warpgroup only loads, and two only multiply.
#include "gemm/ring.cuh"
#include "gemm/warpgroup_mma.cuh"
#include "timeline.cuh"

using namespace gemm;

/// The phases of a traced block.
enum Phase { kWait, kLoad, kMultiply, kStore };

/// `C = A @ B.T`. A block of one producer and two consumer warpgroups computes 128×256 elements.
template <bool Traced>
__global__ __launch_bounds__(384, 1) void specialised(
    const __grid_constant__ CUtensorMap A, const __grid_constant__ CUtensorMap B, bf16* C,
    int M, int N, int K, tiles::Stamp* stamps) {
  constexpr int kStages = 4;
  extern __shared__ Ring<Stage<128, 256>, kStages> shared[];
  auto& ring = shared[0];
  int m0 = blockIdx.y * 128, n0 = blockIdx.x * 256, slices = tiles_in(K, kDepth);
  int group = warp_index() / 4;
  tiles::Timeline<Traced> timeline(stamps, 160, group, threadIdx.x % 128 == 0 && m0 + n0 == 0);

  ring.init(8);
  Cursor<kStages> at;

  if (group == 0) {  // The producer. One thread does all its work.
    shrink_registers<40>();
    if (threadIdx.x != 0) return;
    for (int slice = 0; slice < slices; ++slice, at.advance()) {
      timeline.begin(kWait);
      ring.wait_empty(at);
      timeline.begin(kLoad);
      auto& full = ring.expect(at);
      tiles::tma_load(&ring.stages[at.stage].a, A, slice * kDepth, m0, full);
      tiles::tma_load(&ring.stages[at.stage].b, B, slice * kDepth, n0, full);
    }
    timeline.end();
  } else {  // The consumers.
    grow_registers<232>();
    int row = (group - 1) * 64;
    WarpgroupMma<256> tile;
    for (int slice = 0; slice < slices; ++slice, at.advance()) {
      timeline.begin(kWait);
      ring.wait_full(at);
      timeline.begin(kMultiply);
      tile.start(ring.stages[at.stage], row, slice > 0);
      tiles::wgmma_wait<1>();  // The slice before is done. This one keeps the tensor cores busy.
      if (slice > 0) ring.release(at.previous());
    }
    tile.finish();
    timeline.begin(kStore);
    tile.store(Window(C, M, N, m0 + row, n0));
    timeline.end();
  }
}

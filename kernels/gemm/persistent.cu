/// @file
/// Step 7: blocks stay on their SMs, share B in clusters, and store while they multiply.
#include "gemm/epilogue.cuh"
#include "gemm/ring.cuh"
#include "gemm/schedule.cuh"
#include "timeline.cuh"

using namespace gemm;

/// The phases of a traced block.
enum Phase { kWait, kLoad, kMultiply, kStore };

/// A block's shared memory: as many stages as fit in 192 KiB, and two buffers for each warp.
template <int Width, int Cluster>
struct Shared {
  static constexpr int kStages = 192 * 1024 / sizeof(Stage<128, Width>);  ///< The ring's length.
  Piece buffers[8][2];                                                    ///< C on its way out.
  Ring<Stage<128, Width>, kStages, Cluster> ring;                         ///< A and B coming in.
};

/// `C = A @ B.T`. Each block computes one tile of 128×`Width` elements after another.
/// @tparam Cluster Blocks whose tiles lie one above the other, and so need the same rows of B.
/// @tparam Band The height of the Schedule's bands, in clusters' tiles.
template <int Width, int Cluster, int Band, bool Traced = false>
__global__ __launch_bounds__(384, 1) __cluster_dims__(Cluster, 1, 1) void persistent(
    const __grid_constant__ CUtensorMap A, const __grid_constant__ CUtensorMap B,
    const __grid_constant__ CUtensorMap C, int M, int N, int K, tiles::Stamp* stamps) {
  extern __shared__ __align__(1024) char memory[];
  auto& [buffers, ring] = *reinterpret_cast<Shared<Width, Cluster>*>(memory);
  Schedule<Band> schedule{tiles_in(M, 128 * Cluster), tiles_in(N, Width)};
  int first = blockIdx.x / Cluster, stride = gridDim.x / Cluster, rank = blockIdx.x % Cluster;
  int slices = tiles_in(K, kDepth), warp = warp_index();
  tiles::Timeline<Traced> timeline(stamps, 160, warp / 4, threadIdx.x % 128 + blockIdx.x == 0);

  ring.init(8);
  Cursor<Shared<Width, Cluster>::kStages> at;
  // The launch may overlap the kernel before it, up to here: no global memory is touched yet.
  asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");

  if (warp < 4) {  // The producer. One thread does all its work.
    shrink_registers<40>();
    if (threadIdx.x != 0) return;
    constexpr int kShare = Width / Cluster;  // The rows of B that this block fetches for all.
    for (int number = first; number < schedule.size(); number += stride) {
      auto [x, y] = schedule[number];
      int m0 = (y * Cluster + rank) * 128, n0 = x * Width + rank * kShare;
      bool backwards = number / stride % 2;  // Start with what the last wave left in L2.
      for (int slice = 0; slice < slices; ++slice, at.advance()) {
        timeline.begin(kWait);
        ring.wait_empty(at);
        timeline.begin(kLoad);
        auto& full = ring.expect(at);
        auto& [a, b] = ring.stages[at.stage];
        int k0 = (backwards ? slices - 1 - slice : slice) * kDepth;
        if constexpr (Cluster == 1) tiles::tma_load(&b, B, k0, n0, full);
        else tiles::tma_load_multicast(b.at(rank * kShare, 0), B, k0, n0, full, (1 << Cluster) - 1);
        tiles::tma_load(&a, A, k0, m0, full);
      }
    }
    timeline.end();
    ring.drain(at);
  } else {  // The consumers.
    grow_registers<232>();
    warp -= 4;
    WarpgroupMma<Width> tile;
    Epilogue<Width> finished;
    auto multiply = [&](bool accumulate) {
      timeline.begin(kWait);
      ring.wait_full(at);
      timeline.begin(kMultiply);
      tile.start(ring.stages[at.stage], warp / 4 * 64, accumulate);
      if (accumulate) {
        tiles::wgmma_wait<1>();
        ring.release(at.previous());
      }
      at.advance();
    };

    for (int number = first; number < schedule.size(); number += stride) {
      // Behind each of this tile's first slices, one piece of the tile before goes out.
#pragma unroll
      for (int piece = 0; piece < finished.kPieces; ++piece) {
        if (piece == 0 || piece < slices) multiply(piece > 0);
        timeline.begin(kStore);
        finished.store(C, buffers[warp], piece);
      }
#pragma unroll 1
      for (int slice = finished.kPieces; slice < slices; ++slice) multiply(true);
      auto [x, y] = schedule[number];
      tile.finish();
      ring.release(at.previous());
      timeline.begin(kStore);
      finished.take(tile, (y * Cluster + rank) * 128 + warp * 16, x * Width);
    }

    // The last tile has nothing to hide behind.
#pragma unroll
    for (int piece = 0; piece < finished.kPieces; ++piece) finished.store(C, buffers[warp], piece);
    tiles::bulk_wait_read<0>();
    timeline.end();
  }
}

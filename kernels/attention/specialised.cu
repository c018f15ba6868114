/// @file
/// Step 3: a producer fetches tiles with TMA, and two consumers multiply them with `wgmma`.
#include "attention/softmax.cuh"
#include "gemm/ring.cuh"
#include "gemm/warpgroup_mma.cuh"
#include "timeline.cuh"

using namespace attention;

/// The phases of a traced block.
enum Phase { kWait, kMultiply, kSoftmax, kStore };

/// A block's shared memory.
struct Shared {
  Tile<16> buffers[8];              ///< O on its way out: one buffer for each consumer warp.
  Tile<kSide> q;                    ///< The block's queries, which stay to the end.
  gemm::Ring<Tile<kSide>, 4> ring;  ///< Tiles of K and of V, in turn.
  tiles::Mbarrier q_full;           ///< Completes when the queries have arrived.
};

/// `O = softmax(Q @ K.T / sqrt(128)) @ V`. A block computes 128 rows of one head.
template <bool Traced>
__global__ __launch_bounds__(384, 1) void specialised(
    const __grid_constant__ CUtensorMap Q, const __grid_constant__ CUtensorMap K,
    const __grid_constant__ CUtensorMap V, const __grid_constant__ CUtensorMap O,
    int length, bool causal, tiles::Stamp* stamps) {
  extern __shared__ __align__(1024) char memory[];
  auto& [buffers, q, ring, q_full] = *reinterpret_cast<Shared*>(memory);
  int head = blockIdx.y, row = blockIdx.x * kSide, warp = gemm::warp_index() - 4;
  int steps = causal ? blockIdx.x + 1 : gridDim.x;  // The tiles of keys that these queries see.
  if (threadIdx.x == 0) q_full.init(1);
  ring.init(8);
  gemm::Cursor<4> at;

  if (warp < 0) {  // The producer. One thread does all its work.
    gemm::shrink_registers<24>();
    if (threadIdx.x != 0) return;
    q_full.arrive_expect_tx(sizeof(q));
    q.load(Q, head, row, q_full);
    for (int i = 0; i < 2 * steps; ++i, at.advance()) {
      ring.wait_empty(at);
      ring.stages[at.stage].load(i % 2 ? V : K, head, i / 2 * kSide, ring.expect(at));
    }
  } else {  // The consumers. Each warpgroup has 64 queries, and each warp 16 of those.
    gemm::grow_registers<240>();
    tiles::Timeline<Traced> timeline(stamps, 80, warp / 4, threadIdx.x % 128 + head + row == 0);
    auto next_tile = [&]() -> Tile<kSide>& {
      timeline.begin(kWait);
      ring.wait_full(at);
      timeline.begin(kMultiply);
      return ring.stages[at.stage];
    };
    auto release_tile = [&] { ring.release(at.stage), at.advance(); };
    Sums s;
    Operand p;
    Softmax softmax;

    timeline.begin(kWait);
    q_full.wait(0);
    for (int step = 0; step < steps; ++step) {
      start_scores(s, q, warp / 4 * 64, next_tile());
      finish(s);
      release_tile();
      timeline.begin(kSoftmax);
      if (step == steps - 1) mask(s, row + 16 * warp, step * kSide, length, causal);
      softmax.update(s, p);
      start_values(softmax.o, p, next_tile());
      finish(softmax.o);
      release_tile();
    }
    timeline.begin(kStore);
    softmax.store(O, head, row + 16 * warp, buffers[warp]);
    tiles::bulk_wait_read<0>();  // The buffer must outlive the copy.
    timeline.end();
  }
}

/// @file
/// Step 4: one consumer's softmax runs while the tensor cores multiply for the other.
#include "attention/softmax.cuh"
#include "gemm/ring.cuh"
#include "gemm/warpgroup_mma.cuh"
#include "timeline.cuh"

using namespace attention;

/// The phases of a traced block.
enum Phase { kWait, kMultiply, kSoftmax, kStore };

/// 128 queries of one head. The host gives each block a list of these; see `schedule.py`.
struct alignas(16) Job {
  int head;     ///< Counted through all sequences of the batch.
  int row;      ///< The first query.
  int steps;    ///< The tiles of keys that the queries see. A zero ends the list.
  int fetched;  ///< The tiles that the cluster fetches: one more, if the other block needs it.
};

/// A block's shared memory.
template <int Cluster>
struct Shared {
  Tile<16> buffers[8];                       ///< O on its way out, from each consumer warp.
  gemm::Ring<Tile<kSide>, 6, Cluster> ring;  ///< For each job, Q and then K and V in turn.
};

/// Makes the two consumers start their products in turn. Each has a named barrier, 1 or 2.
template <bool Enabled>
struct Turn {
  int group;  ///< This consumer: 0 or 1.

  /// Waits until the other consumer has called pass.
  __device__ void take() {
    if (Enabled) asm volatile("bar.sync %0, 256;" :: "r"(1 + group) : "memory");
  }

  /// Lets the other consumer go, and does not wait.
  __device__ void pass() {
    if (Enabled) asm volatile("bar.arrive %0, 256;" :: "r"(2 - group) : "memory");
  }
};

/// `O = softmax(Q @ K.T / sqrt(128)) @ V`. Each block stays on its SM and works through its jobs.
/// @tparam Turns,Lazy Can be switched off, to measure what the turns and the lazy shift give.
/// @tparam Cluster 2 if pairs of blocks share their tiles of K and V, and otherwise 1.
/// @param jobs Job `i` of block `b` is at `i * gridDim.x + b`.
template <bool Turns, bool Lazy, int Cluster, bool Traced = false>
__global__ __launch_bounds__(384, 1) __cluster_dims__(Cluster, 1, 1) void overlapped(
    const __grid_constant__ CUtensorMap Q, const __grid_constant__ CUtensorMap K,
    const __grid_constant__ CUtensorMap V, const __grid_constant__ CUtensorMap O,
    int length, bool causal, tiles::Stamp* stamps, const Job* __restrict__ jobs) {
  extern __shared__ __align__(1024) char memory[];
  auto& [buffers, ring] = *reinterpret_cast<Shared<Cluster>*>(memory);
  int warp = gemm::warp_index() - 4;
  Job job = *(jobs += blockIdx.x);
  ring.init(8);
  gemm::Cursor<6> at;

  if (warp < 0) {  // The producer. One thread does all its work.
    gemm::shrink_registers<24>();
    if (threadIdx.x != 0) return;
    auto fetch = [&](const CUtensorMap& map, int row, bool together) {
      ring.wait_empty(at);
      if (together) ring.stages[at.stage].load_together(map, job.head, row, ring.expect(at));
      else ring.stages[at.stage].load(map, job.head, row, ring.expect(at));
      at.advance();
    };
    for (; job.steps; job = *(jobs += gridDim.x)) {
      fetch(Q, job.row, false);
#pragma unroll 1
      for (int row = 0; row < job.fetched * kSide; row += kSide)
        fetch(K, row, Cluster == 2), fetch(V, row, Cluster == 2);
    }
    ring.drain(at);
  } else {  // The consumers. Each warpgroup has 64 queries, and each warp 16 of those.
    gemm::grow_registers<240>();
    tiles::Timeline<Traced> timeline(stamps, 80, warp / 4, threadIdx.x % 128 + blockIdx.x == 0);
    Turn<Turns> turn{warp / 4};
    Sums s;
    Operand q, p;
    Softmax softmax;
    int v = 0, k = 0;  // The stages that the next turn reads.

    // Waits for the ring's next tile, and returns its stage.
    auto next_stage = [&] {
      int stage = at.stage;
      ring.wait_full(at);
      at.advance();
      return stage;
    };
    // One turn on the tensor cores: this step's `o += p @ v`, and the next step's `s = q @ k.T`.
    // While they work, it waits for the `ahead` tiles that the turn after this one will read.
    auto multiply = [&](bool values, bool scores, int ahead) {
      timeline.begin(kWait);
      turn.take();
      timeline.begin(kMultiply);
      if (values) start_values(softmax.o, p, ring.stages[v]);
      if (scores) start_scores(s, q, ring.stages[k]);
      turn.pass();
      if (values && scores) tiles::wgmma_wait<1>(), ring.release(v);
      int busy = scores ? k : v;
      if (ahead > 0) v = next_stage();
      if (ahead > 1) k = next_stage();
      if (values) finish(softmax.o);
      if (scores) finish(s);
      ring.release(busy);
    };
    auto weigh = [&](int step) {
      timeline.begin(kSoftmax);
      if (Lazy && step > 0) softmax.update_lazily(s, p);
      else softmax.update(s, p);
    };

    if (turn.group == 1) turn.pass();  // Consumer 0 goes first.
    while (job.steps) {
      int row = job.row + 16 * warp, last = job.steps - 1;
      timeline.begin(kWait);
      int queries = next_stage();
      load_operand(q, ring.stages[queries], 16 * warp);
      k = next_stage();
      multiply(false, true, last > 0 ? 2 : 1);
      ring.release(queries);  // Only a product that has used `q` proves that the loads are done.
      softmax = {};
#pragma unroll 1
      for (int step = 0; step < last; ++step) {
        weigh(step);
        multiply(true, true, step + 1 < last ? 2 : 1);
      }
      if (causal || length % kSide) mask(s, row, last * kSide, length, causal);
      weigh(last);
      Job following = *(jobs += gridDim.x);
      multiply(true, false, 0);
      // Only the other block needs these two tiles, but its ring waits for this block too.
      if (job.fetched > job.steps) ring.release(next_stage()), ring.release(next_stage());
      timeline.begin(kStore);
      softmax.store(O, job.head, row, buffers[warp]);
      job = following;
    }
    timeline.end();
    if (turn.group == 0) turn.take();  // This answers the other consumer's last pass.
    tiles::bulk_wait_read<0>();        // The buffer must outlive the copy.
  }
}

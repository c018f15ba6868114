/// @file
/// A ring of stages between one producer and its consumer warps. Needs sm_90a.
#pragma once

#include "gemm/shared_tile.cuh"

namespace gemm {

/// One role's place in a Ring.
template <int Stages>
struct Cursor {
  int stage = 0;     ///< The stage that the role uses next.
  uint32_t lap = 0;  ///< The parity of the laps that it has finished.

  /// Moves to the next stage.
  __device__ void advance() {
    if (++stage == Stages) stage = 0, lap ^= 1;
  }

  /// The stage before this one.
  __device__ int previous() const { return (stage ? stage : Stages) - 1; }
};

/// Stages in shared memory, each with a barrier in either direction.
///
/// In a cluster every producer writes to every block's stage, so a stage is empty only when the
/// consumers of all the blocks have released it.
/// @tparam Slices What a stage holds: a Stage.
/// @tparam Stages The length of the ring.
/// @tparam Cluster The blocks in a cluster.
template <class Slices, int Stages, int Cluster = 1>
struct Ring {
  Slices stages[Stages];          ///< The data.
  tiles::Mbarrier full[Stages];   ///< Completes when all of a stage's bytes have arrived.
  tiles::Mbarrier empty[Stages];  ///< Completes when every consumer warp has released a stage.

  /// Sets the barriers up. Every thread of the cluster calls it, and waits for the others.
  /// @param warps The consumer warps in one block.
  __device__ void init(int warps) {
    if (threadIdx.x < Stages) {
      full[threadIdx.x].init(1);
      empty[threadIdx.x].init(warps * Cluster);
      tiles::fence_mbarrier_init();
    }
    if constexpr (Cluster > 1) tiles::cluster_sync();
    else __syncthreads();
  }

  /// Producer: waits until a stage is empty. On the first lap, every stage is.
  __device__ void wait_empty(Cursor<Stages> at) { empty[at.stage].wait(at.lap ^ 1); }

  /// Producer: announces a whole stage of bytes.
  /// @return The barrier to which the copies must report.
  __device__ tiles::Mbarrier& expect(Cursor<Stages> at) {
    full[at.stage].arrive_expect_tx(sizeof(Slices));
    return full[at.stage];
  }

  /// Producer: waits for the last releases, so that no other block signals one that has exited.
  __device__ void drain(Cursor<Stages> at) {
    for (int i = 0; i < Stages; ++i, at.advance()) wait_empty(at);
  }

  /// Consumer: waits until a stage is full.
  __device__ void wait_full(Cursor<Stages> at) { full[at.stage].wait(at.lap); }

  /// Consumer: tells every producer that this warp has read a stage. Lane `r` tells block `r`.
  ///
  /// The warp has written nothing that a producer reads, so this arrival leaves out the
  /// cluster-wide fence that tiles::Mbarrier::arrive_at pays for.
  __device__ void release(int stage) {
    uint32_t lane = threadIdx.x % 32;
    if (lane >= Cluster) return;
    if constexpr (Cluster == 1) empty[stage].arrive();
    else asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];"
                      :: "r"(tiles::peer_address(&empty[stage], lane)) : "memory");
  }
};

/// Returns a warpgroup's registers to its block's pool, down to `Count` a thread.
template <int Count>
__device__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" :: "n"(Count));
}

/// Waits until the block's pool can raise a warpgroup's registers to `Count` a thread.
template <int Count>
__device__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" :: "n"(Count));
}

}  // namespace gemm

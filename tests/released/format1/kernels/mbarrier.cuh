/// @file
/// Barriers and fences for asynchronous work: the `mbarrier`, the proxy fence, and the cluster
/// barrier. Needs sm_90 or newer.
#pragma once

#include <cstdint>

namespace tiles {

/// The 32-bit address that instructions on the `.shared` state space take.
/// @param pointer Points into this CTA's shared memory.
__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// The `.shared::cluster` address of another CTA's copy of a shared variable.
/// @param pointer This CTA's copy.
/// @param rank The other CTA's rank in the cluster.
__device__ inline uint32_t peer_address(const void* pointer, uint32_t rank) {
  uint32_t address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address) : "r"(shared_address(pointer)), "r"(rank));
  return address;
}

/// This CTA's rank in its cluster, from 0.
__device__ inline uint32_t cluster_rank() {
  uint32_t rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

/// Waits for every thread of the cluster, and makes their earlier writes visible.
__device__ inline void cluster_sync() {
  asm volatile("barrier.cluster.arrive;\n\tbarrier.cluster.wait;" ::: "memory");
}

/// Orders this thread's ordinary accesses to shared memory with those of the async proxy: TMA,
/// `wgmma` and `tcgen05.mma`. Every writer calls it, before the barrier that releases the issuer.
__device__ inline void fence_proxy_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Releases this thread's Mbarrier::init calls to the cluster. A cluster barrier follows it.
__device__ inline void fence_mbarrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

/// A barrier in shared memory that counts both arrivals and bytes.
///
/// A phase completes when no arrival and no byte is pending. The barrier then resets itself for
/// the next phase. Phases are told apart by parity: 0, 1, 0, and so on.
struct Mbarrier {
  uint64_t state;  ///< Opaque: only `mbarrier` instructions may touch it.

  /// Starts phase 0. One thread calls it; a barrier must follow before any other thread's use.
  /// @param arrivals The arrivals that each phase needs, from 1 to 2^20 - 1.
  __device__ void init(uint32_t arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                 :: "r"(shared_address(this)), "r"(arrivals) : "memory");
  }

  /// Arrives once, releasing this thread's earlier accesses to the CTA.
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];"
                 :: "r"(shared_address(this)) : "memory");
  }

  /// Arrives once on another CTA's copy of this barrier, releasing to the cluster.
  /// @param rank That CTA's rank in the cluster.
  /// @note A release at this scope compiles to a memory barrier, which a hot loop will notice.
  __device__ void arrive_at(uint32_t rank) {
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];"
                 :: "r"(peer_address(this, rank)) : "memory");
  }

  /// Adds to the bytes that this phase waits for, then arrives once.
  /// @param bytes The total of the copies that will report to this barrier, below 2^20.
  __device__ void arrive_expect_tx(uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :: "r"(shared_address(this)), "r"(bytes) : "memory");
  }

  /// Waits for a phase, for at most a time that the hardware chooses.
  /// @param parity 0 for phases 0, 2, 4; 1 for phases 1, 3, 5.
  /// @return Whether that phase has completed.
  __device__ bool try_wait(uint32_t parity) {
    uint32_t done;
    asm volatile("{\n\t.reg .pred p;\n\t"
                 "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\n\t"
                 "selp.u32 %0, 1, 0, p;\n\t}"
                 : "=r"(done) : "r"(shared_address(this)), "r"(parity) : "memory");
    return done;
  }

  /// Waits until a phase has completed. What it counted is then visible to this thread.
  /// @param parity 0 for phases 0, 2, 4; 1 for phases 1, 3, 5.
  /// @note On a new barrier, `wait(1)` returns at once.
  __device__ void wait(uint32_t parity) {
    while (!try_wait(parity)) {}
  }

  /// Like wait, but acquires at the scope of the cluster: for data that another CTA sent.
  __device__ void wait_cluster(uint32_t parity) {
    for (uint32_t done = 0; !done;)
      asm volatile("{\n\t.reg .pred p;\n\t"
                   "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], %2;\n\t"
                   "selp.u32 %0, 1, 0, p;\n\t}"
                   : "=r"(done) : "r"(shared_address(this)), "r"(parity) : "memory");
  }
};

}  // namespace tiles

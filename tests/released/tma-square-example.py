"""Compiles, runs and checks the example "tma-square". It needs an NVIDIA GPU.

    pip install "tiledoc[gpu]"
    python tma-square-example.py
"""

from tiledoc.standalone import Example

example = Example("tma-square")

example.kernel(r"""
#include "tma.cuh"
using namespace tiles;

extern "C" __global__ void square_boxes(const __grid_constant__ CUtensorMap X,
                                        const __grid_constant__ CUtensorMap Y) {
  __shared__ alignas(128) float tile[32 * 32];
  __shared__ Mbarrier full;
  int t = threadIdx.x, row = 32 * blockIdx.y, column = 32 * blockIdx.x;
  if (t == 0) full.init(1);
  __syncthreads();  // nobody waits on the barrier before it exists

  if (t == 0) {
    full.arrive_expect_tx(sizeof tile);    // 4096 bytes, at an edge too
    tma_load(tile, X, column, row, full);  // coordinates are innermost first
  }
  full.wait(0);

  for (int i = t; i < 32 * 32; i += 128) tile[i] *= tile[i];
  fence_proxy_async();  // each writer hands its stores to TMA
  __syncthreads();      // and all have done so

  if (t == 0) {
    tma_store(Y, column, row, tile);
    bulk_commit();
    bulk_wait_read<0>();  // the tile must outlive the store's reads
  }
}
""", name="tma-square", language="cuda", arch=["sm_90"], folders=[".", "kernels"])

example.file("kernels/mbarrier.cuh", r"""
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
""")

example.file("kernels/tma.cuh", r"""
/// @file
/// The Tensor Memory Accelerator: bulk copies of 2-D boxes, and the swizzled layouts that they
/// make. One thread issues each copy. Needs sm_90 or newer.
#pragma once

#include <cuda.h>

#include "mbarrier.cuh"

namespace tiles {

/// Where an element lies in a swizzled tile whose rows are as wide as the swizzle.
///
/// The number of each 16-byte chunk is XORed with the low bits of the number of its 128-byte line.
/// The tile must be aligned to `8 * Bytes`, the pattern's period.
/// @tparam Bytes The swizzle's width: 32, 64 or 128.
/// @tparam T The element type.
/// @return The offset from the start of the tile, in elements.
template <int Bytes, class T>
__device__ constexpr int swizzled(int row, int column) {
  static_assert(Bytes == 32 || Bytes == 64 || Bytes == 128);
  constexpr int size = sizeof(T);
  int offset = row * Bytes + column * size;
  return (offset ^ (offset >> 3 & (Bytes - 16))) / size;
}

/// Starts loading a box. Elements outside the tensor arrive as the map's fill value.
/// @param tile The destination in shared memory, aligned to 128 bytes.
/// @param map A `__grid_constant__` parameter.
/// @param column,row The box's first element, innermost first. Either may be negative.
///                   `column` must fall on a multiple of 16 bytes.
/// @param barrier Is credited with the whole box's bytes.
__device__ inline void tma_load(void* tile, const CUtensorMap& map, int column, int row,
                                Mbarrier& barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
               " [%0], [%1, {%2, %3}], [%4];"
               :: "r"(shared_address(tile)), "l"(&map), "r"(column), "r"(row),
                  "r"(shared_address(&barrier)) : "memory");
}

/// Like tma_load, but delivers the box to the same address in several CTAs of the cluster, and
/// credits each one's own copy of `barrier`.
/// @param ranks Bit `r` selects the CTA of rank `r`.
__device__ inline void tma_load_multicast(void* tile, const CUtensorMap& map, int column, int row,
                                          Mbarrier& barrier, uint16_t ranks) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
               ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
               :: "r"(shared_address(tile)), "l"(&map), "r"(column), "r"(row),
                  "r"(shared_address(&barrier)), "h"(ranks) : "memory");
}

/// Starts storing a box, as part of the next bulk group. Elements outside the tensor are dropped.
/// @param column,row The box's first element, innermost first. Neither may be negative.
/// @param tile The source in shared memory. Its writers have called fence_proxy_async.
__device__ inline void tma_store(const CUtensorMap& map, int column, int row, const void* tile) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               :: "l"(&map), "r"(column), "r"(row), "r"(shared_address(tile)) : "memory");
}

/// Like tma_store, but adds each element to the tensor atomically, in the map's element type.
__device__ inline void tma_reduce_add(const CUtensorMap& map, int column, int row,
                                      const void* tile) {
  asm volatile("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group"
               " [%0, {%1, %2}], [%3];"
               :: "l"(&map), "r"(column), "r"(row), "r"(shared_address(tile)) : "memory");
}

/// Starts copying contiguous bytes of this CTA's shared memory into another CTA's.
/// @param rank The receiver, which must not be this CTA.
/// @param to,barrier This CTA's copies of the destination, and of the barrier to be credited.
/// @param from Its writers have called fence_proxy_async.
/// @param bytes A multiple of 16, as are both addresses.
__device__ inline void bulk_copy_to_peer(uint32_t rank, void* to, const void* from, uint32_t bytes,
                                         Mbarrier& barrier) {
  asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
               " [%0], [%1], %2, [%3];"
               :: "r"(peer_address(to, rank)), "r"(shared_address(from)), "r"(bytes),
                  "r"(peer_address(&barrier, rank)) : "memory");
}

/// Closes a bulk group, which holds this thread's stores and reductions since the last call.
__device__ inline void bulk_commit() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// Waits until this thread's bulk groups have finished writing.
/// @tparam Pending How many of the newest groups may still be in flight.
template <int Pending>
__device__ void bulk_wait() {
  asm volatile("cp.async.bulk.wait_group %0;" :: "n"(Pending) : "memory");
}

/// Waits only until this thread's bulk groups have read their sources, which may then be reused.
/// @tparam Pending How many of the newest groups may still be reading.
template <int Pending>
__device__ void bulk_wait_read() {
  asm volatile("cp.async.bulk.wait_group.read %0;" :: "n"(Pending) : "memory");
}

}  // namespace tiles
""")

example.run(r"""
x, y = randn((100, 72), "float32"), output((100, 72), "float32")
maps = [tensor_map(array, box=(32, 32)) for array in (x, y)]
square_boxes(*maps, grid=(3, 4), block=128)
check(y, x * x)
""")

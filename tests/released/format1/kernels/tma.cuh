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

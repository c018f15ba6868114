/// @file
/// Tiles of Q, K, V and O in shared memory, and the TMA copies that move them. Needs sm_90a.
#pragma once

#include "gemm/shared_tile.cuh"

namespace attention {

/// The number of elements in a head. A tile of Q, K or V has as many rows.
constexpr int kSide = 128;

/// Rows of one head. The 128-byte swizzle spans 64 elements, so the rows are kept in two halves.
template <int Height>
struct Tile {
  gemm::SwizzledTile<Height> halves[2];  ///< Columns 0 to 63, and columns 64 to 127.

  /// The address that this lane gives `ldmatrix` or `stmatrix`, to move 16×16 elements.
  /// @param row,column The first of those elements. Both are multiples of 16.
  __device__ gemm::bf16* square(int row, int column) {
    int lane = threadIdx.x % 32;
    return halves[column / 64].at(lane % 16, column % 64 + lane / 16 * 8) + row * 64;
  }

  /// Starts loading both halves. Rows past the end of the sequence arrive as zeros.
  /// @param map Describes a (heads, length, 128) array, with a box of 1×`Height`×64.
  /// @param full Is credited with the whole tile's bytes.
  __device__ void load(const CUtensorMap& map, int head, int row, tiles::Mbarrier& full) {
    for (int half = 0; half < 2; ++half)
      asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                   " [%0], [%1, {%2, %3, %4}], [%5];"
                   :: "r"(tiles::shared_address(&halves[half])), "l"(&map), "r"(64 * half),
                      "r"(row), "r"(head), "r"(tiles::shared_address(&full)) : "memory");
  }

  /// Like load, for a cluster of two blocks that both call it. Each fetches one half for both.
  __device__ void load_together(const CUtensorMap& map, int head, int row, tiles::Mbarrier& full) {
    int half = tiles::cluster_rank();
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;"
                 :: "r"(tiles::shared_address(&halves[half])), "l"(&map), "r"(64 * half), "r"(row),
                    "r"(head), "r"(tiles::shared_address(&full)), "h"(uint16_t{0b11}) : "memory");
  }

  /// Starts storing both halves, as one bulk group. Rows past the end of the sequence are dropped.
  __device__ void store(const CUtensorMap& map, int head, int row) {
    for (int half = 0; half < 2; ++half)
      asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                   :: "l"(&map), "r"(64 * half), "r"(row), "r"(head),
                      "r"(tiles::shared_address(&halves[half])) : "memory");
    tiles::bulk_commit();
  }
};

}  // namespace attention

/// @file
/// Writes a finished tile with TMA, a piece at a time, while the next tile is multiplied.
#pragma once

#include "gemm/warpgroup_mma.cuh"

namespace gemm {

/// Where a piece of C waits for TMA: one warp's 16 rows, by 64 columns.
using Piece = SwizzledTile<16>;

/// One warp's 16 rows of a finished tile, rounded to bfloat16 and held in registers.
///
/// Rounding halves the tile, so it fits beside the next tile's sums. Each warp stores its own
/// rows, and so waits for no other.
/// @tparam N The tile's columns.
template <int N>
struct Epilogue {
  static constexpr int kPieces = N / 64;  ///< Calls of store that write the whole tile.

  uint32_t pairs[N / 4];  ///< Two neighbouring elements in each.
  int row = -1;           ///< The first row in C; negative while no tile is held.
  int column;             ///< The first column in C.

  /// Takes over a finished tile, whose accumulator is then free.
  __device__ void take(const WarpgroupMma<N>& tile, int first_row, int first_column) {
    row = first_row, column = first_column;
#pragma unroll
    for (int i = 0; i < N / 4; ++i)
      asm volatile("cvt.rn.bf16x2.f32 %0, %1, %2;"
                   : "=r"(pairs[i]) : "f"(tile.sums[2 * i + 1]), "f"(tile.sums[2 * i]));
  }

  /// Starts writing one piece, if a tile is held. All 32 lanes call it together.
  /// @param C A tensor map with a box of 16×64 and the 128-byte swizzle. TMA clips at its edges.
  /// @param buffers This warp's own two buffers, which the pieces use in turn.
  /// @param piece From 0 to `kPieces - 1`, in order, and known at compile time.
  __device__ void store(const CUtensorMap& C, Piece (&buffers)[2], int piece) {
    if (row < 0) return;
    int lane = threadIdx.x % 32;
    Piece& buffer = buffers[piece % 2];
    tiles::bulk_wait_read<(kPieces > 1)>();  // TMA has read this buffer's last piece.
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 4; ++i) {  // 16×16 elements at a time.
      const uint32_t* p = pairs + 16 * piece + 4 * i;
      asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                   :: "r"(tiles::shared_address(buffer.at(lane % 16, 16 * i + lane / 16 * 8))),
                      "r"(p[0]), "r"(p[1]), "r"(p[2]), "r"(p[3]) : "memory");
    }
    tiles::fence_proxy_async();
    __syncwarp();
    if (lane == 0) {
      tiles::tma_store(C, column + 64 * piece, row, &buffer);
      tiles::bulk_commit();
    }
  }
};

}  // namespace gemm

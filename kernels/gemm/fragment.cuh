/// @file
/// Fragments: one lane's share of a warp's operand, and the loaders that fill them.
#pragma once

#include "gemm/mma.cuh"
#include "mbarrier.cuh"

namespace gemm {

/// One lane's registers for a strip of A or B: `Count` operands of one instruction, stacked.
/// @tparam Operand The instruction's `A` or `B`.
/// @tparam Rows Rows that one operand covers.
/// @tparam Count Operands in the strip.
template <class Operand, int Rows, int Count>
struct Fragment {
  Operand operands[Count];  ///< Operand `i` starts `i * Rows` rows down the strip.
};

/// Loads a fragment for the scalar instruction, one element at a time.
/// @param tile A tile in shared memory, such as a PaddedTile.
/// @param row The row of this lane's element in the first operand.
/// @param k The column.
template <int Rows, int Count, class Tile>
__device__ void load(Fragment<float[1], Rows, Count>& fragment, Tile& tile, int row, int k) {
#pragma unroll
  for (int i = 0; i < Count; ++i) fragment.operands[i][0] = *tile.at(row + i * Rows, k);
}

/// Loads a fragment for a tensor-core instruction, four 8×8 blocks at a time.
///
/// All 32 lanes call it together. Lanes `8 j` to `8 j + 7` give the addresses of block `j`'s
/// rows, and every lane receives two elements of each block.
/// @param tile A tile in shared memory, such as a PaddedTile or a SwizzledTile.
/// @param row,k The strip's first element. Both are multiples of 8.
template <int Words, int Rows, int Count, class Tile>
__device__ void load(Fragment<uint32_t[Words], Rows, Count>& fragment, Tile& tile, int row, int k) {
  static_assert(Count * Words % 4 == 0, "a fragment must hold a multiple of four 8x8 blocks");
  constexpr int kDown = Rows / 8;  // An operand's blocks run down first, then along K.
  int block = threadIdx.x % 32 / 8;
  row += block / Words * Rows + block % kDown * 8 + threadIdx.x % 8;
  k += block % Words / kDown * 8;
#pragma unroll
  for (int i = 0; i < Count; i += 4 / Words) {
    auto word = [&](int j) -> uint32_t& { return fragment.operands[i + j / Words][j % Words]; };
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(word(0)), "=r"(word(1)), "=r"(word(2)), "=r"(word(3))
                 : "r"(tiles::shared_address(tile.at(row + i * Rows, k))) : "memory");
  }
}

}  // namespace gemm

/// @file
/// Slices of A and B in shared memory, and the copies that threads fill them with.
#pragma once

#include "gemm/shape.cuh"
#include "tma.cuh"

namespace gemm {

/// Elements along K in a slice. Its rows are 128 bytes long: one word in every bank.
constexpr int kDepth = 64;

/// A slice whose rows are padded by 16 bytes, so that each starts four banks after the last.
template <int Rows>
struct alignas(16) PaddedTile {
  static constexpr int kRows = Rows;  ///< Rows of A or of B.
  bf16 elements[Rows][kDepth + 8];    ///< The last eight of each row are unused.

  /// The address of an element.
  __device__ bf16* at(int row, int k) { return &elements[row][k]; }
};

/// A slice in the 128-byte swizzle, which TMA writes and `wgmma` reads. It has no padding.
template <int Rows>
struct alignas(1024) SwizzledTile {
  static constexpr int kRows = Rows;  ///< Rows of A or of B.
  bf16 elements[Rows * kDepth];       ///< Chunk `c` of row `r` is at chunk `c ^ r % 8`.

  /// The address of an element. Runs of eight, from a multiple of 8, stay together.
  __device__ bf16* at(int row, int k) {
    return elements + row / 8 * 8 * kDepth + tiles::swizzled<128, bf16>(row % 8, k);
  }
};

/// One slice of A and one of B: all that a block needs for `kDepth` terms of each sum.
template <int RowsA, int RowsB>
struct Stage {
  SwizzledTile<RowsA> a;  ///< The block's rows of A.
  SwizzledTile<RowsB> b;  ///< The block's rows of B.
};

/// Copies a slice through registers, 16 bytes at a time. Beyond the matrix's edge it writes zeros.
/// @tparam Threads The block's size. All its threads call this.
/// @param k0 The slice's first column.
template <int Threads, class Tile>
__device__ void copy(Tile& tile, const Window<const bf16>& from, int k0) {
  int first = threadIdx.x / 8, k = threadIdx.x % 8 * 8;
  constexpr int kStride = Threads / 8, kCount = Tile::kRows / kStride;
  uint4 chunks[kCount];  // All the loads come first, so that they are in flight together.
#pragma unroll
  for (int i = 0; i < kCount; ++i) chunks[i] = from.load8(first + i * kStride, k0 + k);
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    *reinterpret_cast<uint4*>(tile.at(first + i * kStride, k)) = chunks[i];
}

/// Starts the same copy with `cp.async`, which passes through no register and does not wait.
/// @tparam Threads The block's size. All its threads call this.
/// @param k0 The slice's first column.
template <int Threads, class Tile>
__device__ void copy_async(Tile& tile, const Window<const bf16>& from, int k0) {
  int first = threadIdx.x / 8, k = threadIdx.x % 8 * 8;
#pragma unroll
  for (int i = 0; i < Tile::kRows; i += Threads / 8) {
    int bytes = from.holds(first + i, k0 + k) ? 16 : 0;  // With 0, it reads nothing: all zeros.
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :: "r"(tiles::shared_address(tile.at(first + i, k))),
                    "l"(from.at(first + i, k0 + k)), "r"(bytes) : "memory");
  }
}

/// Closes a group, which holds this thread's copies since the last call. It may be empty.
__device__ inline void copy_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for this thread's groups of copies.
/// @tparam Pending How many of the newest groups may still be in flight.
template <int Pending>
__device__ void copy_wait() {
  asm volatile("cp.async.wait_group %0;" :: "n"(Pending) : "memory");
}

}  // namespace gemm

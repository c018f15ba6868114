/// @file
/// The warp operator: one instruction, repeated over a larger tile.
#pragma once

#include "gemm/fragment.cuh"

namespace gemm {

/// The order in which a warp visits its grid of instructions, a column at a time.
enum Order {
  kSerpentine,  ///< Down one column and up the next: neighbours always share an operand.
  kRaster       ///< Down every column: both operands change at each column's start.
};

/// One warp's tile of C, and the operations that add `A @ B.T` to it.
///
/// ```cuda
/// WarpMma<Shape<64, 64, 32>, Mma<Shape<16, 8, 16>, bf16>> warp;
/// warp.multiply(a, b, row, column);  // once for each slice of K
/// warp.store(to, row, column);
/// ```
///
/// @tparam Tile The warp's Shape. Its K is the depth of one slice in shared memory.
/// @tparam Op A specialisation of Mma.
/// @tparam Visit The Order of the instructions.
/// @tparam Storage Whether the accumulators are stored row by row or column by column.
/// @tparam PartitionsK How many warps share this tile of C. Each multiplies its own part of every
///         slice, and the caller adds their sums together.
/// @tparam PartitionsN How many passes cover the tile's columns. Only one pass's fragment of B is
///         in registers at a time.
template <class Tile, class Op, Order Visit = kSerpentine, Major Storage = kColumnMajor,
          int PartitionsK = 1, int PartitionsN = 1>
struct WarpMma {
  using Step = typename Op::Footprint;  ///< What one instruction covers.
  static_assert(Tile::kM % Step::kM == 0 && Tile::kN % (Step::kN * PartitionsN) == 0 &&
                    Tile::kK % (Step::kK * PartitionsK) == 0,
                "the instruction's shape must divide each partition of the warp's tile");

  static constexpr int kRows = Tile::kM / Step::kM;                 ///< Instructions down M.
  static constexpr int kColumns = Tile::kN / Step::kN;              ///< Instructions along N.
  static constexpr int kPass = kColumns / PartitionsN;              ///< Columns in one pass.
  static constexpr int kSteps = Tile::kK / Step::kK / PartitionsK;  ///< This warp's steps along K.
  static constexpr int kSums = sizeof(typename Op::Sums) / 4;       ///< Sums in an accumulator.
  static constexpr int kPartitionsK = PartitionsK;                  ///< Warps that share the tile.

  using FragmentA = Fragment<typename Op::A, Step::kM, kRows>;  ///< All rows, for one step.
  using FragmentB = Fragment<typename Op::B, Step::kN, kPass>;  ///< One pass, for one step.

  typename Op::Sums accumulators[kRows * kColumns] = {};  ///< This lane's share of the tile.

  /// The accumulator of the instruction in row `m` and column `n` of the grid.
  __device__ typename Op::Sums& at(int m, int n) {
    return accumulators[Storage == kRowMajor ? m * kColumns + n : n * kRows + m];
  }

  /// Multiplies two fragments: one step along K, over one partition of N.
  __device__ void operator()(const FragmentA& a, const FragmentB& b, int partition_n = 0) {
#pragma unroll
    for (int n = 0; n < kPass; ++n) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        int m = Visit == kSerpentine && n % 2 ? kRows - 1 - i : i;
        Op::apply(at(m, partition_n * kPass + n), a.operands[m], b.operands[n]);
      }
    }
  }

  /// Loads fragments from one slice in shared memory, and multiplies them.
  /// @param a,b The block's slices of A and B.
  /// @param row,column Where the warp's tile starts in the block's.
  /// @param partition_k Which of the `PartitionsK` warps this is.
  template <class TileA, class TileB>
  __device__ void multiply(TileA& a, TileB& b, int row, int column, int partition_k = 0) {
    if constexpr (kSums == 1) {  // Scalar lanes each fetch their own row and column.
      row += Op::row(threadIdx.x % 32, 0);
      column += Op::column(threadIdx.x % 32, 0);
    }
#pragma unroll 4
    for (int step = 0; step < kSteps; ++step) {
      int k = (partition_k * kSteps + step) * Step::kK;
      FragmentA from_a;
      load(from_a, a, row, k);
#pragma unroll
      for (int pass = 0; pass < PartitionsN; ++pass) {
        FragmentB from_b;
        load(from_b, b, column + pass * kPass * Step::kN, k);
        (*this)(from_a, from_b, pass);
      }
    }
  }

  /// Rounds the tile to bfloat16 and writes the part of it that is inside C.
  /// @param to The block's window on C.
  /// @param row,column Where the warp's tile starts in the block's.
  __device__ void store(const Window<bf16>& to, int row, int column) {
    int lane = threadIdx.x % 32;
#pragma unroll
    for (int tile = 0; tile < kRows * kColumns; ++tile) {
      int m = tile / kColumns, n = tile % kColumns;
#pragma unroll
      for (int i = 0; i < kSums; i += 2) {
        int y = row + m * Step::kM + Op::row(lane, i);
        int x = column + n * Step::kN + Op::column(lane, i);
        if constexpr (kSums == 1) to.store(y, x, at(m, n)[i]);
        else to.store(y, x, at(m, n)[i], at(m, n)[i + 1]);
      }
    }
  }
};

/// Adds up the tiles of the warps that share one, leaving the total in partition 0.
///
/// The whole block calls it. With one partition it does nothing.
/// @tparam Threads The threads in one partition. Partition `p` is threads `p * Threads` on.
template <int Threads, class Warp>
__device__ void add_partitions(Warp& warp) {
  if constexpr (Warp::kPartitionsK > 1) {
    __shared__ float partial[Warp::kPartitionsK][Warp::kSums][Threads];
    int partition = threadIdx.x / Threads, thread = threadIdx.x % Threads;
#pragma unroll
    for (auto& sums : warp.accumulators) {
      for (int i = 0; i < Warp::kSums; ++i) partial[partition][i][thread] = sums[i];
      __syncthreads();
      if (partition == 0)
        for (int other = 1; other < Warp::kPartitionsK; ++other)
          for (int i = 0; i < Warp::kSums; ++i) sums[i] += partial[other][i][thread];
      __syncthreads();
    }
  }
}

}  // namespace gemm

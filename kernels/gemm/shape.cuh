/// @file
/// The vocabulary of the matrix multiplication series: shapes, orders and the element type.
#pragma once

#include <cuda_bf16.h>

#include <cstdint>

namespace gemm {

/// The type of A, B and C. Sums are kept in `float`.
using bf16 = __nv_bfloat16;

/// The extents of a product `C = A @ B.T`, in elements: A is M×K, B is N×K and C is M×N.
template <int M, int N, int K>
struct Shape {
  static constexpr int kM = M;  ///< Rows of A and of C.
  static constexpr int kN = N;  ///< Rows of B, and columns of C.
  static constexpr int kK = K;  ///< Products in each sum.
};

/// Which index of a grid of tiles runs fastest in storage.
enum Major {
  kRowMajor,    ///< The tiles of a row are neighbours.
  kColumnMajor  ///< The tiles of a column are neighbours.
};

/// The number of tiles that cover an extent. The last may hang over the edge.
__device__ constexpr int tiles_in(int extent, int tile) { return (extent + tile - 1) / tile; }

/// One block's window on a row-major matrix in global memory.
/// @tparam T `const bf16` for an input, `bf16` for the output.
template <class T>
struct Window {
  T* corner;    ///< The window's first element.
  int pitch;    ///< Elements in a row of the matrix: a multiple of 8.
  int rows;     ///< Rows from the corner to the matrix's edge.
  int columns;  ///< Columns from the corner to the matrix's edge.

  /// The window whose corner is (`row`, `column`) of a `height`×`width` matrix.
  __device__ Window(T* matrix, int height, int width, int row, int column)
      : corner(matrix + int64_t{row} * width + column),
        pitch(width),
        rows(height - row),
        columns(width - column) {}

  /// Whether an element, counted from the corner, is inside the matrix.
  __device__ bool holds(int row, int column) const { return row < rows && column < columns; }

  /// The address of an element, counted from the corner.
  __device__ T* at(int row, int column) const { return corner + int64_t{row} * pitch + column; }

  /// Eight elements in one 16-byte load, or zeros beyond the edge.
  /// @param column A multiple of 8.
  __device__ uint4 load8(int row, int column) const {
    return holds(row, column) ? *reinterpret_cast<const uint4*>(at(row, column)) : uint4{};
  }

  /// Rounds one sum and stores it, unless it is beyond the edge.
  __device__ void store(int row, int column, float x) const {
    if (holds(row, column)) *at(row, column) = __float2bfloat16(x);
  }

  /// The same for two neighbouring sums, in one 4-byte store.
  /// @param column An even number.
  __device__ void store(int row, int column, float x, float y) const {
    if (holds(row, column))
      *reinterpret_cast<__nv_bfloat162*>(at(row, column)) = __floats2bfloat162_rn(x, y);
  }
};

}  // namespace gemm

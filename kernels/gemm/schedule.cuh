/// @file
/// The order in which a persistent grid takes the tiles of C.
#pragma once

#include "gemm/shape.cuh"

namespace gemm {

/// Numbers a grid of tiles so that those in flight together form a near-square patch.
///
/// The grid is cut into bands of `Band` rows. Numbers run down each column of a band, and the
/// bands run left to right and right to left in turn. A patch of `r`×`c` tiles reads `r + c`
/// strips of A and B from device memory, which is least when it is square.
template <int Band>
struct Schedule {
  int rows;     ///< Tiles down C.
  int columns;  ///< Tiles across C.

  /// The number of tiles.
  __device__ int size() const { return rows * columns; }

  /// The tile with a given number: its column in `x`, and its row in `y`.
  __device__ int2 operator[](int number) const {
    int band = number / (Band * columns), within = number % (Band * columns);
    int height = min(Band, rows - band * Band);  // The last band may be short.
    int column = within / height;
    return {band % 2 ? columns - 1 - column : column, band * Band + within % height};
  }
};

}  // namespace gemm

/// @file
/// One multiply-add instruction, behind an interface that is the same for every shape.
#pragma once

#include "gemm/shape.cuh"

namespace gemm {

/// One instruction that computes `d += a @ b.T`, with `float` sums.
///
/// Only the specialisations are defined. Each has these members:
///
/// - `Footprint`: the Shape that a warp covers when its 32 lanes execute the instruction.
/// - `A`, `B` and `Sums`: one lane's registers for each operand.
/// - `row(lane, i)` and `column(lane, i)`: where in the footprint that lane's sum `i` lies.
/// - `apply(d, a, b)`: the instruction.
///
/// @tparam Instruction The Shape of the instruction.
/// @tparam Element The type of A and B in memory.
template <class Instruction, class Element>
struct Mma;

/// The scalar case: each lane does its own `fma`. The lanes form a grid of 4×8.
/// @tparam Element Any type that converts to `float`.
template <class Element>
struct Mma<Shape<1, 1, 1>, Element> {
  using Footprint = Shape<4, 8, 1>;  ///< One element of C for each lane.
  using A = float[1];                ///< One element, widened.
  using B = float[1];                ///< One element, widened.
  using Sums = float[1];             ///< One sum.

  /// The row of a lane's sum.
  __device__ static int row(int lane, int) { return lane / 8; }
  /// The column of a lane's sum.
  __device__ static int column(int lane, int) { return lane % 8; }

  /// Adds one product to `d`.
  __device__ static void apply(Sums& d, const A& a, const B& b) {
    asm volatile("fma.rn.f32 %0, %1, %2, %0;" : "+f"(d[0]) : "f"(a[0]), "f"(b[0]));
  }
};

/// What the tensor-core instructions with a 16×8 result have in common.
/// @tparam K The instruction's depth, in 16-bit elements.
template <int K>
struct Mma16x8 {
  using Footprint = Shape<16, 8, K>;  ///< The lanes execute one instruction together.
  using A = uint32_t[K / 4];          ///< A register for each 8×8 block: down first, then along K.
  using B = uint32_t[K / 8];          ///< A register for each 8×8 block.
  using Sums = float[4];              ///< Two neighbours in a row, and the two eight rows below.

  /// The row of a lane's sum `i`.
  __device__ static int row(int lane, int i) { return lane / 4 + i / 2 * 8; }
  /// The column of a lane's sum `i`.
  __device__ static int column(int lane, int i) { return lane % 4 * 2 + i % 2; }
};

/// A 16×8×8 product of bfloat16 on the tensor cores. Needs sm_80 or newer.
template <>
struct Mma<Shape<16, 8, 8>, bf16> : Mma16x8<8> {
  /// Adds the product to `d`. All 32 lanes call it together.
  __device__ static void apply(Sums& d, const A& a, const B& b) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32"
                 " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(b[0]));
  }
};

/// A 16×8×16 product of bfloat16 on the tensor cores. Needs sm_80 or newer.
template <>
struct Mma<Shape<16, 8, 16>, bf16> : Mma16x8<16> {
  /// Adds the product to `d`. All 32 lanes call it together.
  __device__ static void apply(Sums& d, const A& a, const B& b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }
};

}  // namespace gemm

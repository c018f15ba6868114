/// @file
/// The online softmax, on the registers in which `wgmma` leaves its results. Needs sm_90a.
#pragma once

#include "attention/products.cuh"

namespace attention {

/// Turns a product of Q and K into a power of two: log2(e) / sqrt(128).
constexpr float kScale = 1.4426950408889634 / 11.313708498984761;

/// The score of a key that a query may not see.
__device__ inline float minus_infinity() { return __int_as_float(0xff800000); }

/// Computes 2 to the power of `x` with one instruction.
__device__ inline float power_of_two(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// Rounds two neighbouring elements to bfloat16, and packs them into one word.
__device__ inline uint32_t pack(float first, float second) {
  uint32_t word;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
  return word;
}

/// Hides the keys that lie past the end of the sequence or, if `causal`, after their query.
/// @param row The first of this warp's 16 queries.
/// @param column The first of the tile's 128 keys.
__device__ inline void mask(Sums& s, int row, int column, int length, bool causal) {
  int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    int query = row + lane / 4 + i / 2 % 2 * 8;
    int last = causal ? min(query, length - 1) : length - 1;
    if (i / 4 * 8 + i % 2 > last - column - lane % 4 * 2) s[i] = minus_infinity();
  }
}

/// What a warp remembers of its 16 queries from one tile of keys to the next.
///
/// Four neighbouring lanes share a row, and each lane has a part of two rows. All 32 lanes make
/// each call together.
struct Softmax {
  float shift[2] = {minus_infinity(), minus_infinity()};  ///< Is subtracted from each exponent.
  float total[2] = {};  ///< The sum of this lane's weights so far.
  Sums o = {};          ///< The sum of the rows of V so far, each times its weight.

  /// Raises each row's shift to its largest score in `s`, and rescales the sums to match.
  __device__ void raise_shift(const Sums& s) {
    float top[2] = {s[0], s[2]}, factor[2];
#pragma unroll
    for (int i = 0; i < 64; ++i) top[i / 2 % 2] = fmaxf(top[i / 2 % 2], s[i]);
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      top[r] = fmaxf(top[r], __shfl_xor_sync(~0u, top[r], 1));
      top[r] = fmaxf(top[r], __shfl_xor_sync(~0u, top[r], 2));
      float raised = fmaxf(shift[r], top[r] * kScale);
      factor[r] = power_of_two(shift[r] - raised);
      shift[r] = raised;
      total[r] *= factor[r];
    }
#pragma unroll
    for (int i = 0; i < 64; ++i) o[i] *= factor[i / 2 % 2];
  }

  /// Turns the scores `s` into the weights `p`, with the shifts as they are.
  /// @return The totals of this lane's two rows, with these weights added.
  __device__ float2 weigh(const Sums& s, Operand& p) const {
    float sum[2] = {total[0], total[1]};
#pragma unroll
    for (int i = 0; i < 64; i += 2) {
      int r = i / 2 % 2;
      float first = power_of_two(fmaf(s[i], kScale, -shift[r]));
      float second = power_of_two(fmaf(s[i + 1], kScale, -shift[r]));
      p[i / 8][i / 2 % 4] = pack(first, second);
      sum[r] += first + second;
    }
    return {sum[0], sum[1]};
  }

  /// One step of the online softmax: turns the scores `s` into weights `p` of at most 1.
  __device__ void update(const Sums& s, Operand& p) {
    raise_shift(s);
    float2 sums = weigh(s, p);
    total[0] = sums.x, total[1] = sums.y;
  }

  /// The same, but keeps the old shifts unless a total would then pass 2^32.
  __device__ void update_lazily(const Sums& s, Operand& p) {
    float2 sums = weigh(s, p);
    if (__all_sync(~0u, sums.x + sums.y < 0x1p32f)) total[0] = sums.x, total[1] = sums.y;
    else update(s, p);
  }

  /// Divides each row by its total, and starts writing the warp's 16 rows to O.
  /// @param buffer This warp's own. TMA reads it after the call has returned.
  __device__ void store(const CUtensorMap& O, int head, int row, Tile<16>& buffer) {
    int lane = threadIdx.x % 32;
    float factor[2];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      float sum = total[r] + __shfl_xor_sync(~0u, total[r], 1);
      factor[r] = __fdividef(1, sum + __shfl_xor_sync(~0u, sum, 2));
    }
    tiles::bulk_wait_read<0>();  // TMA has read what the buffer held before.
    __syncwarp();
#pragma unroll
    for (int k = 0; k < 8; ++k) {  // 16×16 elements at a time.
      uint32_t words[4];
#pragma unroll
      for (int j = 0; j < 4; ++j)
        words[j] = pack(o[8 * k + 2 * j] * factor[j % 2], o[8 * k + 2 * j + 1] * factor[j % 2]);
      tiles::store_matrices(buffer.square(0, 16 * k), words);
    }
    tiles::fence_proxy_async();
    __syncwarp();
    if (lane == 0) buffer.store(O, head, row);
  }
};

}  // namespace attention

/// \file
/// \brief Clock stamps taken inside a kernel, in the form that a timeline figure reads.
#pragma once

namespace tiles {

/// One stamp: the SM's cycle counter, shifted left by 8, above a tag. A zero is an unused slot.
using Stamp = unsigned long long;

/// \brief Records when one warp or role enters each phase of its work.
///
/// Each track has one row of a zeroed `(tracks, capacity)` array of `uint64`, and one thread that
/// writes it. Every SM has its own counter, so take all of an array's tracks from one block.
///
/// \tparam Enabled With `false`, every call compiles to nothing, so that one kernel can be both
///                 timed and traced.
template <bool Enabled = true>
class Timeline {
 public:
  /// Stamps taken back to back at the start. The figure reports their spacing as a stamp's cost.
  static constexpr int kCalibrationStamps = 6;

  /// \param stamps   The array. With a null pointer, nothing is recorded.
  /// \param capacity Slots in a row: one for each `begin` and `end`, and `kCalibrationStamps`.
  /// \param track    The row to write.
  /// \param writer   True in the one thread that stamps for this track.
  __device__ __forceinline__ Timeline(Stamp* stamps, int capacity, int track, bool writer)
      : next_(stamps + track * capacity), left_(stamps && writer ? capacity : 0) {
#pragma unroll
    for (int i = 0; i < kCalibrationStamps; ++i) stamp(kCalibrationTag);
  }

  /// Ends the current phase and begins `phase`, an index below 250 into the figure's `phases`.
  __device__ __forceinline__ void begin(int phase) { stamp(phase + 1); }

  /// Ends the current phase. The track is blank until the next `begin`.
  __device__ __forceinline__ void end() { stamp(kEndTag); }

 private:
  static constexpr int kCalibrationTag = 254;
  static constexpr int kEndTag = 255;

  __device__ __forceinline__ void stamp(int tag) {
    if constexpr (Enabled) {
      // All threads read the clock and only the store is conditional, so the warp stays converged.
      // The clobber keeps the compiler from moving loads and stores to another phase.
      Stamp now;
      asm volatile("mov.u64 %0, %%clock64;" : "=l"(now)::"memory");
      if (left_ > 0) *next_ = now << 8 | tag;
      ++next_;
      --left_;
    }
  }

  Stamp* next_;
  int left_;
};

}  // namespace tiles

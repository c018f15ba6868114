/// @file
/// Hopper's warpgroup matrix multiply. All 128 threads of a warpgroup make each call together.
/// Needs sm_90a.
#pragma once

#include "mbarrier.cuh"

namespace tiles {

/// The 64-bit descriptor of an operand in shared memory.
/// @tparam Swizzle 0 for none, or 32, 64 or 128 bytes. The tile is aligned to eight times that.
/// @param start Where the slice's first element would be without the swizzle.
/// @param stride In a K-major operand, the bytes from one group of eight rows to the next.
/// @param leading In an unswizzled K-major operand, the bytes from one 16-byte column to the next.
///                A swizzled K-major operand does not use it.
template <int Swizzle>
__device__ uint64_t wgmma_descriptor(const void* start, uint32_t stride = 8 * Swizzle,
                                     uint32_t leading = 16) {
  static_assert(Swizzle == 0 || Swizzle == 32 || Swizzle == 64 || Swizzle == 128);
  constexpr uint64_t mode = Swizzle == 128 ? 1 : Swizzle == 64 ? 2 : Swizzle == 32 ? 3 : 0;
  return (shared_address(start) & 0x3ffff) >> 4 | uint64_t{leading >> 4} << 16 |
         uint64_t{stride >> 4} << 32 | mode << 62;
}

/// Orders this thread's earlier register accesses before the `wgmma` instructions that follow.
__device__ inline void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Closes a group, which holds the `wgmma` instructions since the last call.
__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until the groups have read their operands and written their accumulators.
/// @tparam Pending How many of the newest groups may still be in flight.
template <int Pending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" :: "n"(Pending) : "memory");
}

/// Keeps the compiler from moving accesses to an accumulator across this point. A `"memory"`
/// clobber does not, as it says nothing of registers. Emits no instruction.
template <int Count>
__device__ void pin(float (&registers)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(registers[i]) :: "memory");
}

// An accumulator of 32 registers: as operands 0 to 31, and as their constraints.
#define TILES_D32                                                           \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}"
#define TILES_F4(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define TILES_F16(d, i) TILES_F4(d, i), TILES_F4(d, i + 4), TILES_F4(d, i + 8), TILES_F4(d, i + 12)

/// Starts `d += A @ B.T`, for float16 A (64×16) and B (64×16) in shared memory.
/// @tparam TransposeB Whether B is N-major, which means stored as K×N.
/// @param d This thread's 32 elements of the 64×64 float32 accumulator.
/// @param a,b From wgmma_descriptor.
/// @param accumulate If false, `d` is overwritten.
template <bool TransposeB = false>
__device__ void wgmma_m64n64k16(float (&d)[32], uint64_t a, uint64_t b, bool accumulate = true) {
  asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %34, 0;\n\t"
               "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " TILES_D32
               ", %32, %33, p, 1, 1, 0, %35;\n\t}"
               : TILES_F16(d, 0), TILES_F16(d, 16)
               : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{TransposeB}) : "memory");
}

/// The same, with A in registers.
/// @param a This thread's eight elements of A. Warp `w` holds rows `16 w` to `16 w + 15`, laid out
///          as for `mma.sync.m16n8k16`.
template <bool TransposeB = false>
__device__ void wgmma_m64n64k16(float (&d)[32], const uint32_t (&a)[4], uint64_t b,
                                bool accumulate = true) {
  asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %37, 0;\n\t"
               "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " TILES_D32
               ", {%32, %33, %34, %35}, %36, p, 1, 1, %38;\n\t}"
               : TILES_F16(d, 0), TILES_F16(d, 16)
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{accumulate}),
                 "n"(int{TransposeB}) : "memory");
}

#undef TILES_D32
#undef TILES_F4
#undef TILES_F16

/// The row of the accumulator that this thread's `d[i]` holds.
__device__ inline int accumulator_row(int i) {
  int warp = threadIdx.x / 32 % 4, lane = threadIdx.x % 32;
  return 16 * warp + lane / 4 + 8 * (i / 2 % 2);
}

/// The column of the accumulator that this thread's `d[i]` holds.
__device__ inline int accumulator_column(int i) {
  return 8 * (i / 4) + 2 * (threadIdx.x % 4) + i % 2;
}

}  // namespace tiles

/// @file
/// Blackwell's tensor cores and their tensor memory (TMEM), for one CTA (`cta_group::1`).
/// Needs sm_100a. These functions have been compiled, and not run.
#pragma once

#include "mbarrier.cuh"

namespace tiles {

/// The 64-bit descriptor of a swizzled, K-major operand whose rows are as wide as the swizzle.
/// @tparam Swizzle 32, 64 or 128 bytes. The tile is aligned to eight times that.
/// @param address From shared_address: where the slice would start without the swizzle.
template <int Swizzle>
__device__ constexpr uint64_t tcgen05_descriptor(uint32_t address) {
  static_assert(Swizzle == 32 || Swizzle == 64 || Swizzle == 128);
  constexpr uint64_t leading = 16, stride = 8 * Swizzle, fixed = 1;
  constexpr uint64_t mode = Swizzle == 128 ? 2 : Swizzle == 64 ? 4 : 6;
  return (address & 0x3ffff) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | fixed << 46 |
         mode << 61;
}

/// The element types that `.kind::f16` multiplies.
enum class Format : uint32_t { float16 = 0, bfloat16 = 1 };

/// The 32-bit instruction descriptor of a dense multiply with K-major operands and a float32
/// accumulator.
/// @param m,n The accumulator's rows and columns.
/// @param format The type of both operands.
__device__ constexpr uint32_t tcgen05_instruction(uint32_t m, uint32_t n,
                                                  Format format = Format::float16) {
  uint32_t float32 = 1, type = static_cast<uint32_t>(format);
  return float32 << 4 | type << 7 | type << 10 | n >> 3 << 17 | m >> 4 << 24;
}

/// Allocates columns in all 128 lanes of TMEM, blocking until they are free. One warp calls it.
/// @param slot A shared variable, which receives the address: the lane in the upper 16 bits, and
///             the column in the lower.
/// @param columns A power of two from 32 to 512.
__device__ inline void tmem_allocate(uint32_t& slot, uint32_t columns) {
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;"
               :: "r"(shared_address(&slot)), "r"(columns) : "memory");
}

/// Gives up this CTA's right to allocate again. One warp calls it.
__device__ inline void tmem_relinquish() {
  asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" ::: "memory");
}

/// Frees what tmem_allocate returned. One warp must call it before the kernel exits.
__device__ inline void tmem_free(uint32_t address, uint32_t columns) {
  asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;"
               :: "r"(address), "r"(columns) : "memory");
}

/// Starts `D += A @ B.T` for a slice of K = 16. One thread calls it.
/// @param d The accumulator's address in TMEM.
/// @param a,b From tcgen05_descriptor.
/// @param instruction From tcgen05_instruction.
/// @param accumulate If false, D is overwritten.
__device__ inline void tcgen05_mma(uint32_t d, uint64_t a, uint64_t b, uint32_t instruction,
                                   bool accumulate) {
  asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %4, 0;\n\t"
               "tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p;\n\t}"
               :: "r"(d), "l"(a), "l"(b), "r"(instruction), "r"(int{accumulate}) : "memory");
}

/// Has `barrier` receive one arrival when all of this thread's earlier tcgen05_mma have finished.
__device__ inline void tcgen05_commit(Mbarrier& barrier) {
  asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];"
               :: "r"(shared_address(&barrier)) : "memory");
}

/// Keeps this thread's earlier `tcgen05` operations before the barrier that follows.
__device__ inline void tcgen05_fence_before_sync() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
}

/// Keeps this thread's later `tcgen05` operations after the barrier that precedes.
__device__ inline void tcgen05_fence_after_sync() {
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

/// Starts loading 16 columns of 32 TMEM lanes, one lane a thread. A whole warp calls it.
/// @param to Sixteen registers, not to be touched until tmem_wait_load.
/// @param address The first lane and column. Warp `w` must start at lane `32 * (w % 4)`.
__device__ inline void tmem_load_x16(float* to, uint32_t address) {
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x16.b32 "
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, [%16];"
               : "=f"(to[0]), "=f"(to[1]), "=f"(to[2]), "=f"(to[3]), "=f"(to[4]), "=f"(to[5]),
                 "=f"(to[6]), "=f"(to[7]), "=f"(to[8]), "=f"(to[9]), "=f"(to[10]), "=f"(to[11]),
                 "=f"(to[12]), "=f"(to[13]), "=f"(to[14]), "=f"(to[15])
               : "r"(address) : "memory");
}

/// Waits for this thread's loads from TMEM. A whole warp calls it.
__device__ inline void tmem_wait_load() {
  asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
}

}  // namespace tiles

/// @file
/// The warpgroup operator: `wgmma` on bfloat16 slices in shared memory. Needs sm_90a.
#pragma once

#include "gemm/shared_tile.cuh"
#include "wgmma.cuh"

namespace gemm {

// Inline PTX has no arrays: an instruction names each of its accumulator's registers.
#define GEMM_FIRST_32 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, " \
  "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define GEMM_NEXT_96 \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, " \
  "%49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, " \
  "%66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, " \
  "%83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, " \
  "%100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, " \
  "%114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define GEMM_4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define GEMM_16(i) GEMM_4(i), GEMM_4(i + 4), GEMM_4(i + 8), GEMM_4(i + 12)
#define GEMM_32(i) GEMM_16(i), GEMM_16(i + 16)

/// Starts `d += A @ B.T` for a 64×64×16 product.
/// @param a,b Descriptors of the operands in shared memory.
/// @param accumulate If false, `d` is overwritten.
__device__ inline void wgmma(float (&d)[32], uint64_t a, uint64_t b, bool accumulate) {
  asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %34, 0;\n\t"
               "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16"
               " {" GEMM_FIRST_32 "}, %32, %33, p, 1, 1, 0, 0;\n\t}"
               : GEMM_32(0) : "l"(a), "l"(b), "r"(int{accumulate}) : "memory");
}

/// The same for a 64×256×16 product, the largest that there is.
__device__ inline void wgmma(float (&d)[128], uint64_t a, uint64_t b, bool accumulate) {
  asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %130, 0;\n\t"
               "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16"
               " {" GEMM_FIRST_32 ", " GEMM_NEXT_96 "}, %128, %129, p, 1, 1, 0, 0;\n\t}"
               : GEMM_32(0), GEMM_32(32), GEMM_32(64), GEMM_32(96)
               : "l"(a), "l"(b), "r"(int{accumulate}) : "memory");
}

#undef GEMM_FIRST_32
#undef GEMM_NEXT_96
#undef GEMM_4
#undef GEMM_16
#undef GEMM_32

/// This thread's warp in the block. The shuffle tells the compiler that all lanes agree, so that
/// it keeps what depends on the answer in uniform registers, where `wgmma` wants its descriptors.
__device__ inline int warp_index() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }

/// One warpgroup's 64×N tile of C. All its 128 threads make each call together.
/// @tparam N The tile's columns: 64 or 256.
template <int N>
struct WarpgroupMma {
  float sums[N / 2];  ///< This thread's share. It may be read only after finish.

  /// Starts multiplying one stage, as one group of four instructions.
  /// @param row Where the warpgroup's tile starts in the block's.
  /// @param accumulate False for a tile's first slice, which overwrites the sums.
  template <int Rows>
  __device__ void start(Stage<Rows, N>& stage, int row, bool accumulate) {
    uint64_t a = tiles::wgmma_descriptor<128>(stage.a.elements + row * kDepth);
    uint64_t b = tiles::wgmma_descriptor<128>(stage.b.elements);
    tiles::wgmma_fence();
#pragma unroll
    for (int step = 0; step < kDepth / 16; ++step)  // 16 elements are two 16-byte address units.
      wgmma(sums, a + 2 * step, b + 2 * step, accumulate || step > 0);
    tiles::wgmma_commit();
  }

  /// Waits for every stage that was started.
  __device__ void finish() {
    tiles::wgmma_wait<0>();
    tiles::pin(sums);
  }

  /// Rounds the tile to bfloat16 and writes the part of it that is inside C.
  /// @param to A window whose corner is this tile's.
  __device__ void store(const Window<bf16>& to) {
#pragma unroll
    for (int i = 0; i < N / 2; i += 2)
      to.store(tiles::accumulator_row(i), tiles::accumulator_column(i), sums[i], sums[i + 1]);
  }
};

}  // namespace gemm

#include <cuda_fp16.h>

#include "wgmma.cuh"

// Row m of A is (m, 1, 0, ...) and column n of B is (32, n, 0, ...), so D[m, n] = 32 m + n.
extern "C" __global__ void probe_wgmma(float* held) {
  __shared__ alignas(128) __half a[64 * 16], b[32 * 16];
  // An unswizzled operand is made of 8x8 blocks: 256 bytes apart along M or N, 128 along K.
  for (int i = threadIdx.x; i < 64 * 16; i += 128) {
    int row = i / 128 * 8 + i / 8 % 8, k = i / 64 % 2 * 8 + i % 8;
    a[i] = __int2half_rn(k == 0 ? row : k == 1);
    if (row < 32) b[i] = __int2half_rn(k == 0 ? 32 : k == 1 ? row : 0);
  }
  tiles::fence_proxy_async();  // wgmma reads through this proxy
  __syncthreads();

  float* d = held + 16 * threadIdx.x;
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, "
      "%16, %17, 0, 1, 1, 0, 0;\n"  // overwrite D; neither negate nor transpose A and B
      "wgmma.commit_group.sync.aligned;\n"
      "wgmma.wait_group.sync.aligned 0;"
      : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3]), "=f"(d[4]), "=f"(d[5]), "=f"(d[6]),
        "=f"(d[7]), "=f"(d[8]), "=f"(d[9]), "=f"(d[10]), "=f"(d[11]), "=f"(d[12]), "=f"(d[13]),
        "=f"(d[14]), "=f"(d[15])
      : "l"(tiles::wgmma_descriptor<0>(a, 256, 128)), "l"(tiles::wgmma_descriptor<0>(b, 256, 128))
      : "memory");
}

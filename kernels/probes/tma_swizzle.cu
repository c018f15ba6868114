#include <cuda.h>

// Loads a 16x64 tile of 16-bit elements in strips of `width` columns, then copies shared memory
// out in address order.
extern "C" __global__ void read_back(const __grid_constant__ CUtensorMap map, int width,
                                     unsigned short* memory) {
  __shared__ alignas(1024) unsigned short tile[16 * 64];  // a swizzle acts on address bits
  __shared__ unsigned long long arrived;
  unsigned barrier = __cvta_generic_to_shared(&arrived);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(barrier) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 2048;" :: "r"(barrier) : "memory");
    for (int column = 0; column < 64; column += width) {
      unsigned strip = __cvta_generic_to_shared(tile + 16 * column);
      asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                   "[%0], [%1, {%2, %3}], [%4];"
                   :: "r"(strip), "l"(&map), "r"(column), "r"(0), "r"(barrier) : "memory");
    }
  }
  __syncthreads();  // no thread may wait on the barrier before it exists
  for (unsigned done = 0; !done;)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                 "  selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(barrier) : "memory");
  for (int i = threadIdx.x; i < 16 * 64; i += blockDim.x) memory[i] = tile[i];
}

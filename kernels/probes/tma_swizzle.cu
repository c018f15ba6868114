#include "tma.cuh"

// Loads a 16x64 tile of 16-bit elements in strips of `width` columns, then copies shared memory
// out in address order.
extern "C" __global__ void read_back(const __grid_constant__ CUtensorMap map, int width,
                                     unsigned short* memory) {
  __shared__ alignas(1024) unsigned short tile[16 * 64];  // a swizzle acts on address bits
  __shared__ tiles::Mbarrier arrived;
  if (threadIdx.x == 0) {
    arrived.init(1);
    tiles::fence_proxy_async();
    arrived.arrive_expect_tx(sizeof(tile));
    for (int column = 0; column < 64; column += width)
      tiles::tma_load(tile + 16 * column, map, column, 0, arrived);
  }
  __syncthreads();  // no thread may wait on the barrier before it exists
  arrived.wait(0);
  for (int i = threadIdx.x; i < 16 * 64; i += blockDim.x) memory[i] = tile[i];
}

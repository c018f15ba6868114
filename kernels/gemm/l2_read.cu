/// @file
/// The sloping roof of the series' roofline: how fast all the SMs together can load from L2.

/// Every block reads the same `count` vectors past its L1 cache, and writes their XOR by thread.
/// Blocks start far apart, since the GPU merges requests that are in flight for the same line.
/// @param count A power of two.
extern "C" __global__ void l2_read(const uint4* data, int count, uint4* sums) {
  uint4 sum = {};
#pragma unroll 8
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    uint4 next = __ldcg(data + (i + 37 * blockIdx.x * blockDim.x & count - 1));
    sum = {sum.x ^ next.x, sum.y ^ next.y, sum.z ^ next.z, sum.w ^ next.w};
  }
  sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

#include "cp_async.cuh"
#include "timeline.cuh"

enum Phase { kIssue, kWait, kCompute };  // the figure's `phases`, in order

// 128 threads stream tiles of 128 float4 through `Buffers` buffers in shared memory.
template <int Buffers>
__global__ void stream_tiles(const float4* x, float4* y, int count, tiles::Stamp* stamps) {
  __shared__ float4 buffer[Buffers][128];
  int t = threadIdx.x;
  tiles::Timeline<> timeline(stamps, 64, t / 32, t % 32 == 0);

  // The copy runs Buffers - 1 tiles ahead of the arithmetic.
  for (int ahead = 0, tile = 1 - Buffers; tile < count; ++ahead, ++tile) {
    timeline.begin(kIssue);
    if (ahead < count) tiles::cp_async_16(&buffer[ahead % Buffers][t], x + 128 * ahead + t);
    tiles::cp_async_commit();
    if (tile < 0) continue;

    timeline.begin(kWait);
    tiles::cp_async_wait<Buffers - 1>();
    __syncthreads();  // each thread reads what another copied

    timeline.begin(kCompute);
    float4 in = buffer[tile % Buffers][127 - t], sum = {};
    for (int i = 0; i < 128; ++i)
      sum = {sum.x * 0.99f + in.x, sum.y * 0.99f + in.y, sum.z * 0.99f + in.z, sum.w * 0.99f + in.w};
    y[128 * tile + t] = sum;

    timeline.begin(kWait);
    __syncthreads();  // all have read this buffer, so the next copy may overwrite it
  }
  timeline.end();
}

// 32 warps repeat one access, four at a time each, so that shared memory is never idle.
// Lane i reads at byte offsets[i]: one word or, with `Matrix`, one row of an ldmatrix.x4.
template <bool Matrix>
__global__ void time_access(const int* offsets, float* cycles, int* sum) {
  constexpr int kRounds = 256, kCopies = 4, kWords = 2048;
  __shared__ alignas(128) unsigned zeros[kCopies][kWords];
  unsigned address[kCopies], drift = 0;
  for (int c = 0; c < kCopies; ++c) {
    for (int i = threadIdx.x; i < kWords; i += blockDim.x) zeros[c][i] = 0;
    address[c] = __cvta_generic_to_shared(zeros[c]) + offsets[threadIdx.x % 32];
    drift -= address[c];
  }
  __syncthreads();

  long long start = clock64();
#pragma unroll 8
  for (int round = 0; round < kRounds; ++round)
    for (unsigned& at : address) {
      unsigned r[4] = {};
      if constexpr (Matrix)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(at) : "memory");
      else
        asm volatile("ld.shared.u32 %0, [%1];" : "=r"(r[0]) : "r"(at) : "memory");
      at += r[0] + r[1] + r[2] + r[3];  // adds zero, but the compiler must keep every load
    }
  __syncthreads();
  if (threadIdx.x == 0) *cycles = float(clock64() - start) / (kRounds * kCopies * blockDim.x / 32);

  for (unsigned at : address) drift += at;
  atomicAdd(sum, drift);
}

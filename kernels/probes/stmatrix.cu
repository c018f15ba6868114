// Each half of each register holds its own number: 8 * lane + 2 * register + half.
extern "C" __global__ void probe_stmatrix(unsigned short* stored) {
  __shared__ alignas(16) unsigned short tile[16][16];
  int lane = threadIdx.x;
  unsigned r[4];
  for (int j = 0; j < 4; ++j) r[j] = (8 * lane + 2 * j) | (8 * lane + 2 * j + 1) << 16;

  unsigned row = __cvta_generic_to_shared(&tile[lane % 16][lane / 16 * 8]);
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               :: "r"(row), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]) : "memory");
  __syncwarp();
  for (int i = lane; i < 256; i += 32) stored[i] = tile[i / 16][i % 16];
}

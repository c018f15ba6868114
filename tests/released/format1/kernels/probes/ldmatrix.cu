// Each 16-bit element holds its own index, so a register shows where its contents came from.
extern "C" __global__ void probe_ldmatrix(unsigned* x1, unsigned* x2, unsigned* x4,
                                          unsigned* trans) {
  __shared__ alignas(16) unsigned short tile[16][16];
  int lane = threadIdx.x;
  for (int i = lane; i < 256; i += 32) tile[i / 16][i % 16] = i;
  __syncwarp();

  // Lanes 8j to 8j + 7 point at the eight rows of matrix j, which register j receives.
  unsigned row = __cvta_generic_to_shared(&tile[lane % 16][lane / 16 * 8]);
  x1 += lane, x2 += 2 * lane, x4 += 4 * lane, trans += 4 * lane;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(x1[0]) : "r"(row) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(x2[0]), "=r"(x2[1]) : "r"(row) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(x4[0]), "=r"(x4[1]), "=r"(x4[2]), "=r"(x4[3]) : "r"(row) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(trans[0]), "=r"(trans[1]), "=r"(trans[2]), "=r"(trans[3])
               : "r"(row) : "memory");
}

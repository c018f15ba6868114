// A slot is half a register: 64 * register + 2 * lane + half. This is register `reg` of an
// operand that is 1.0 in one slot and zero elsewhere.
__device__ unsigned one_hot(unsigned slot, int reg) {
  return slot / 2 == 32 * reg + threadIdx.x ? 0x3c00u << 16 * (slot % 2) : 0;
}

// Block (x, y) multiplies slot y of A by slot x of B, and notes where the product lands in D.
extern "C" __global__ void probe_mma(int k, int* lands) {
  unsigned a = blockIdx.y, b = blockIdx.x;
  float d[4] = {};
  if (k == 8)
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(one_hot(a, 0)), "r"(one_hot(a, 1)), "r"(one_hot(b, 0)));
  else
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(one_hot(a, 0)), "r"(one_hot(a, 1)), "r"(one_hot(a, 2)), "r"(one_hot(a, 3)),
                   "r"(one_hot(b, 0)), "r"(one_hot(b, 1)));
  for (int reg = 0; reg < 4; ++reg)
    if (d[reg] == 1.0f) lands[a * gridDim.x + b] = 32 * reg + threadIdx.x;
}

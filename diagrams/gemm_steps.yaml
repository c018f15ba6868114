kind: chart
title: Seven steps, at 4096³
type: bars
metric: flops
points:
  - {label: 1. Shared memory, run: gemm-shared-memory, bench: ours 4096}
  - {label: 2. Register tiles, run: gemm-register-tiles, bench: ours 4096}
  - {label: 3. Warp tiles, run: gemm-warp-tiles, bench: ours 4096}
  - {label: 4. Pipeline, run: gemm-pipelined, bench: ours 4096}
  - {label: 5. TMA and wgmma, run: gemm-warpgroups, bench: ours 4096}
  - {label: 6. Producer and consumers, run: gemm-specialised, bench: ours 4096}
  - {label: 7. Persistent, run: gemm-final, bench: ours 4096}
versus: cuBLAS
note: >-
  Step 1 is float32; the others, and cuBLAS, are bfloat16. Each step timed cuBLAS anew, so compare
  the steps by their bars.

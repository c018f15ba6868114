kind: chart
title: The steps on a roofline, at 4096³
type: roofline
log: none
counter: l2_bytes
x_label: FLOP for each byte that passes through L2
points:
  - {label: 1. Shared memory, run: gemm-shared-memory, bench: ours 4096}
  - {label: 2. Register tiles, run: gemm-register-tiles, bench: ours 4096}
  - {label: 3. Warp tiles, run: gemm-warp-tiles, bench: ours 4096}
  - {label: 4. Pipeline, run: gemm-pipelined, bench: ours 4096}
  - {label: 5. TMA and wgmma, run: gemm-warpgroups, bench: ours 4096}
  - {label: 6. Producer and consumers, run: gemm-specialised, bench: ours 4096}
  - {label: 7. Persistent, run: gemm-final, bench: ours 4096}
ceilings:
  - {label: cuBLAS bfloat16, run: gemm-final, bench: cuBLAS 4096}
  - {label: cuBLAS float32, run: gemm-ceilings, bench: cuBLAS float32}
  - {label: L2 cache, run: gemm-ceilings, bench: L2 cache, metric: bytes}
  - {label: Device memory, run: gemm-ceilings, bench: device memory, metric: bytes}
note: >-
  A tile of m × n loads m + n elements for every 2 m n operations, so a larger tile lies further right.
  The two blocks of step 7's cluster share their loads of B.

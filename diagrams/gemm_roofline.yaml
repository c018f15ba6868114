kind: chart
title: Larger tiles move right, and fewer waits move up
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
  - {label: Tensor cores' peak, value: 989.4e+12}
  - {label: L2 cache, run: gemm-ceilings, bench: L2 cache, metric: bytes}
note: >-
  The product is 4096³. A tile of m × n loads m + n elements for every 2 m n operations, so a larger tile lies further right.
  The two blocks of step 7's cluster share their loads of B. The peak is from NVIDIA's data sheet.

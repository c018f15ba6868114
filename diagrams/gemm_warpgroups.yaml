kind: dataflow
title: The operands never enter a register
kernel: gemm-warpgroups
scope: One block, 128 × 256 of C
threads: 256
equation: C = A @ B.T

flow:
  - memory: global
    holds:
      - {name: A, shape: M x K, type: bfloat16}
      - {name: B, shape: N x K, type: bfloat16}
  - loop: For each slice of 64 along K
    flow:
      - parallel:
          - {step: Start a box of A, by: Thread 0, lines: "tma_load(&stages[s].a", ptx: cp.async.bulk.tensor.2d}
          - {step: Start a box of B, by: Thread 0, lines: "tma_load(&stages[s].b", ptx: cp.async.bulk.tensor.2d}
      - memory: shared
        note: Four stages, swizzled by TMA.
        holds:
          - {name: a, shape: 128x64, type: bfloat16, per: stage}
          - {name: b, shape: 256x64, type: bfloat16, per: stage}
      - barrier: The stage's bytes have arrived
        guards: [a, b]
        lines: "kStages].wait("
        ptx: mbarrier.try_wait.parity
      - step: Multiply, and wait for the result
        by: Two warpgroups, 64 × 256 each
        lines: {text: tile.start(, through: tile.finish()}
        ptx: [wgmma.mma_async.m64n256k16, wgmma.wait_group]
      - memory: registers
        holds:
          - {name: sums, shape: 128, type: float32, per: thread}
      - barrier: The stage may be refilled
        guards: [a, b]
        lines: Both warpgroups have read
        ptx: bar.sync
  - step: Round and store
    lines: tile.store(
    ptx: st.global
  - memory: global
    holds:
      - {name: C, shape: M x N, type: bfloat16}

kind: dataflow
title: Two slices travel while a third is multiplied
kernel: gemm-pipelined
scope: One block, 128 × 128 of C
threads: 128
equation: C = A @ B.T

flow:
  - memory: global
    holds:
      - {name: A, shape: M x K, type: bfloat16}
      - {name: B, shape: N x K, type: bfloat16}
  - loop: For each slice of 64 along K
    flow:
      - parallel:
          - {step: "Start copying A, two slices ahead", lines: "Stages].a, from_a", ptx: cp.async.cg}
          - {step: "Start copying B, two slices ahead", lines: "Stages].b, from_b", ptx: cp.async.cg}
      - memory: shared
        note: Three stages, swizzled.
        holds:
          - {name: a, shape: 128x64, type: bfloat16, per: stage}
          - {name: b, shape: 128x64, type: bfloat16, per: stage}
      - barrier: The oldest slice has arrived
        lines: {text: "copy_wait<Stages - 2>", through: __syncthreads()}
        ptx: [cp.async.wait_group, bar.sync]
      - step: Load fragments and multiply
        by: Four warps, 64 × 64 each
        lines: warp.multiply(
        ptx: [ldmatrix.x4, mma.sync.m16n8k16]
      - memory: registers
        holds:
          - {name: accumulators, shape: 32x4, type: float32, per: lane}
  - step: Round and store
    lines: warp.store(
    ptx: st.global
  - memory: global
    holds:
      - {name: C, shape: M x N, type: bfloat16}

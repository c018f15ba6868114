kind: dataflow
title: Two slices travel while a third is multiplied
kernel: gemm-pipelined
scope: One block, 128 × 128 of C
threads: 128
equation: C = A @ B.T

flow:
  - loop: For each slice k of 64 along K
    flow:
      - memory: shared
        title: Three stages
        note: Each stage holds 128 × 64 of A and of B, swizzled.
        holds:
          - {name: slice k+1, note: still in flight, color: c}
          - {name: slice k−1, note: used up, color: neutral}
          - {name: slice k, note: asked for two turns ago, color: c}
      - barrier: Slice k has arrived, and nobody still reads slice k−1
        guards: [slice k, slice k−1]
        lines: {text: "copy_wait<Stages - 2>", through: __syncthreads()}
        ptx: [cp.async.wait_group, bar.sync]
      - memory: global
        holds:
          - {name: A, shape: M x K, type: bfloat16, color: a}
          - {name: B, shape: N x K, type: bfloat16, color: b}
      - parallel:
          - step: Start copying slice k+2
            note: The threads do not wait for it.
            from: [A, B]
            to: slice k+2
            lines: ["Stages].a, from_a", "Stages].b, from_b", "fetch(slice + Stages - 1)"]
            ptx: cp.async.cg
          - step: Multiply slice k
            by: Four warps, 64 × 64 each
            note: Two copies are in flight meanwhile.
            from: slice k
            to: accumulators
            lines: warp.multiply(
            ptx: [ldmatrix.x4, mma.sync.m16n8k16]
      - memory: shared
        holds:
          - {name: slice k+2, note: "in flight, into the stage of slice k−1", color: c}
      - memory: registers
        holds:
          - {name: accumulators, shape: 32x4, type: float32, per: lane, color: d}
  - step: Round and store
    lines: warp.store(
    ptx: st.global
  - memory: global
    holds:
      - {name: C, shape: M x N, type: bfloat16}

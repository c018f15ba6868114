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
  - loop: For each slice k of 64 along K
    flow:
      - barrier: Slice k has arrived, and nobody still reads slice k−1
        guards: [slice k+2, slice k]
        lines: {text: "copy_wait<Stages - 2>", through: __syncthreads()}
        ptx: [cp.async.wait_group, bar.sync]
      - step: Start copying slice k+2
        note: The threads do not wait for it.
        from: [A, B]
        to: slice k+2
        lines: ["Stages].a, from_a", "Stages].b, from_b", "fetch(slice + Stages - 1)"]
        ptx: cp.async.cg
      - memory: shared
        title: A ring of three stages
        ring: true
        note: A used stage is filled again.
        holds:
          - {name: slice k+2, note: replaces slice k−1, color: c}
          - {name: slice k+1, note: in flight, color: c}
          - {name: slice k, note: has arrived, color: c}
      - step: Multiply slice k
        by: Four warps, 64 × 64 each
        from: slice k
        lines: warp.multiply(
        ptx: [ldmatrix.x4, mma.sync.m16n8k16]
      - memory: registers
        holds:
          - {name: accumulators, shape: 32x4, type: float32, per: lane, color: d}
  - step: Round and store
    lines: warp.store(
    ptx: st.global
  - memory: global
    holds:
      - {name: C, shape: M x N, type: bfloat16}
note: Each stage holds 128 × 64 of A and of B, swizzled. In every turn it takes the next role; its data does not move.

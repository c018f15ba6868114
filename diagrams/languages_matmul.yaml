kind: dataflow
title: One block computes one tile
kernel: [six-cuda, six-tirx, six-cutedsl]
scope: One block
threads: 256
equation: C = A @ B.T

flow:
  - memory: global
    holds:
      - {name: A, shape: M x K, type: bfloat16}
      - {name: B, shape: N x K, type: bfloat16}
  - step: Copy a slice of A and one of B
    by: All 256 threads
    note: What lies outside the matrix arrives as zeros.
    lines:
      cuda: ["copy_slice(as,", "copy_slice(bs,", cp_async_16]
      tirx: ["copy_slice(a,", "copy_slice(b,", cp.async.cg]
      cutedsl: ["copy_slice(copier, a,", "copy_slice(copier, b,", cute.copy(copier]
    ptx: cp.async
  - memory: shared
    holds:
      - {name: a, shape: 128x64, type: bfloat16, note: Slice of A}
      - {name: b, shape: 128x64, type: bfloat16, note: Slice of B}
  - barrier: Wait, then CTA barrier
    guards: [a, b]
    lines:
      cuda: [cp_async_wait<0>, copies have landed]
      tirx: [wait_group(0), copies have landed]
      cutedsl: [wait_group(0), copies have landed]
    ptx: [cp.async.wait_group, bar.sync]
  - step: Load fragments and multiply
    by: Each of 8 warps
    note: A second barrier follows, and the block goes on to the next slice of K.
    lines: {cuda: for (int at, tirx: for at in, cutedsl: for k in}
    ptx: [ldmatrix, mma.sync.m16n8k16]
  - memory: registers
    holds:
      - {name: sum, shape: 64, type: float32, per: thread}
  - step: Round and store what lies inside C
    lines: {cuda: if (row < m, tirx: if row < M, cutedsl: "if cute.elem_less(at[i]"}
    ptx: st.global
  - memory: global
    holds:
      - {name: C, shape: M x N, type: bfloat16}

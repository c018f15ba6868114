kind: dataflow
title: One warp multiplies two tiles
kernel: [warp-mma, warp-mma-tirx]
scope: One warp
threads: 32
equation: Out = A @ B.T

flow:
  - memory: global
    holds:
      - {name: A, shape: 16x16, type: float16}
      - {name: B, shape: 8x16, type: float16}
  - parallel:
      - step: Copy A
        by: All 32 lanes
        lines: {tirx: for i in range(8), cuda: "= A[i]"}
        ptx: [ld.global, st.shared]
      - step: Copy B
        by: All 32 lanes
        lines: {tirx: for i in range(4), cuda: "= B[i]"}
        ptx: [ld.global, st.shared]
  - memory: shared
    holds:
      - {name: a, shape: 16x16, type: float16, note: Copy of A}
      - {name: b, shape: 8x16, type: float16, note: Copy of B}
  - barrier: CTA barrier
    guards: [a, b]
    by: All 32 lanes
    note: Every store lands before any lane loads.
    lines: {tirx: cta_sync(), cuda: __syncthreads()}
    ptx: bar.sync
  - parallel:
      - step: Load four 8×8 matrices
        lines: {tirx: m8n8.x4, cuda: [size_t a_row, m8n8.x4]}
        ptx: ldmatrix.x4
      - step: Load two 8×8 matrices
        lines: {tirx: m8n8.x2, cuda: [size_t b_row, m8n8.x2]}
        ptx: ldmatrix.x2
  - memory: registers
    title: Input fragments
    note: Each uint32 word packs two float16 elements.
    holds:
      - {name: ar, shape: 4, type: uint32, per: lane, note: A's fragment}
      - {name: br, shape: 2, type: uint32, per: lane, note: B's fragment}
  - step: Multiply on the tensor cores
    by: All 32 lanes, together
    note: The accumulator starts at zero.
    lines: {tirx: mma.sync.aligned, cuda: ["float dr[4]", mma.sync.aligned]}
    ptx: mma.sync.m16n8k16
  - memory: registers
    title: Output fragment
    note: 32 lanes × 4 values make one 16 × 8 tile.
    holds:
      - {name: dr, shape: 4, type: float32, per: lane}
  - step: Each lane stores its four results
    lines: {tirx: [mine = dr, for r in], cuda: [int row =, for (int r]}
    ptx: st.global
  - memory: global
    holds:
      - {name: Out, shape: 16x8, type: float32}

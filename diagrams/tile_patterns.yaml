kind: dataflow
title: Load, compute, store
kernel: [patterns-affine, patterns-affine-tirx]
scope: One block for each tile
threads: 64
equation: Y = a * X + 1

flow:
  - memory: global
    holds:
      - {name: X, shape: n x 24 x 32, type: float32}
  - step: Load 3 atoms of 4 words
    by: 2 warps × 32 lanes
    note: One instruction of a warp covers 512 consecutive bytes.
    lines: {tirx: ld.global.v4, cuda: "r[i] = X["}
    ptx: ld.global.v4
  - memory: registers
    holds:
      - {name: r, shape: 3x4, type: float32, per: thread, note: Repeat × atom}
  - step: Compute on each register
    by: Every thread, on its own
    lines: {tirx: [tile.ewise, return a], cuda: "v : r)"}
    ptx: fma
  - memory: registers
    holds:
      - {name: r, shape: 3x4, type: float32, per: thread, note: In place, color: d}
  - step: Store 3 atoms of 4 words
    by: The threads that loaded them
    lines: {tirx: st.global.v4, cuda: "= r[i]"}
    ptx: st.global.v4
  - memory: global
    holds:
      - {name: Y, shape: n x 24 x 32, type: float32}

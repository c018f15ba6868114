kind: dataflow
title: A transpose turns each tile in shared memory
kernel: [movement-transpose, movement-transpose-tirx]
scope: One block for each 32 × 32 tile
threads: 256
equation: Y = X.T

flow:
  - memory: global
    holds:
      - {name: X, shape: m x n, type: float32}
  - step: Copy four rows a warp
    by: 8 warps, lanes along a row
    note: 128 consecutive bytes an instruction. Past an edge the load is skipped.
    lines:
      tirx: [for i in, {text: rows = tile, through: st.shared}]
      cuda: for (int i
    ptx: [ld.global, st.shared]
  - memory: shared
    holds:
      - {name: tile, shape: 32x33, type: float32, note: One column is padding}
  - barrier: CTA barrier
    guards: tile
    by: All 256 threads
    note: Every row is written before any column is read.
    lines: {tirx: cta_sync(), cuda: __syncthreads()}
    ptx: bar.sync
  - step: Copy four columns a warp
    by: 8 warps, lanes down a column
    note: The padding puts each lane in its own bank. In `Y` the column is a row.
    lines:
      tirx: [{text: columns = tile, through: ld.shared}, for j in]
      cuda: for (int j
    ptx: [ld.shared, st.global]
  - memory: global
    holds:
      - {name: Y, shape: n x m, type: float32}

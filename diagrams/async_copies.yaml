kind: dataflow
title: A tile reaches shared memory without passing through registers
kernel: [async-tile, async-tile-tirx]
scope: One CTA
threads: 128
equation: Sums = X.sum(axis=0)

flow:
  - memory: global
    holds:
      - {name: X, shape: 16x128, type: float32}
  - step: Start the copies
    by: All 128 threads
    note: Four chunks of 16 bytes each. The thread carries on at once.
    lines: {cuda: "for (int row = t / 32", tirx: T.cuda.tile.apply}
    ptx: cp.async.cg.shared.global
  - step: Commit them as a group
    from: none
    to: none
    by: Each thread, for its own copies
    lines: commit_group
    ptx: cp.async.commit_group
  - fence: Wait for the group
    guards: tile
    by: Each thread, for its own copies
    lines: wait_group
    ptx: cp.async.wait_group
  - barrier: CTA barrier
    guards: tile
    by: All 128 threads
    note: Now each may read what the others copied.
    lines: {cuda: __syncthreads(), tirx: cta_sync()}
    ptx: bar.sync
  - memory: shared
    holds:
      - {name: tile, shape: 16x128, type: float32}
  - step: Sum one column
    by: Each thread
    note: The column's 16 rows were copied by four different warps.
    lines:
      cuda: {text: "float total", through: "total +="}
      tirx: {text: "total: T.float32", through: "total +="}
    ptx: [ld.shared, add.f32]
  - memory: registers
    holds:
      - {name: total, shape: 1, type: float32, per: thread, color: d}
  - step: Store the sum
    by: Each thread
    lines: "Sums[t] = total"
    ptx: st.global
  - memory: global
    holds:
      - {name: Sums, shape: 128, type: float32}

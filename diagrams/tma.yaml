kind: dataflow
title: TMA loads a box, and stores it back
kernel: [tma-square, tma-square-tirx]
scope: One CTA a box
threads: 128
equation: Y = X * X

setup:
  - step: Initialise the barrier
    by: Thread 0, then a CTA barrier
    note: "`full` expects one arrival."
    lines:
      cuda: {text: full.init, through: __syncthreads()}
      tirx: {text: mbarrier.init, through: cta_sync()}
    ptx: [mbarrier.init, bar.sync]

flow:
  - memory: global
    holds:
      - {name: X, shape: 100x72, type: float32, note: through a tensor map}
  - step: Expect 4096 bytes, and start the load
    by: Thread 0
    note: Elements outside X arrive as zeros, and are counted too.
    lines:
      cuda: {text: arrive_expect_tx, through: tma_load}
      tirx: {text: arrive.expect_tx, through: "T.ptx[LOAD]"}
    ptx: [mbarrier.arrive.expect_tx, "cp.async.bulk.tensor.2d.mbarrier::complete_tx::bytes"]
  - barrier: Wait for phase 0 of `full`
    guards: tile
    by: All 128 threads
    lines: {cuda: full.wait, tirx: mbarrier_wait}
    ptx: mbarrier.try_wait.parity
  - memory: shared
    holds:
      - {name: tile, shape: 32x32, type: float32, note: as loaded}
  - step: Square in place
    by: All 128 threads
    note: Eight elements each.
    lines: {cuda: "tile[i] *=", tirx: "for i in range(8)"}
    ptx: [ld.shared, mul.f32, st.shared]
  - memory: shared
    holds:
      - {name: tile, shape: 32x32, type: float32, note: squared, color: d}
  - fence: Proxy fence, then a CTA barrier
    guards: tile
    by: All 128 threads
    note: TMA may now read what they wrote.
    lines:
      cuda: {text: fence_proxy_async, through: __syncthreads()}
      tirx: {text: fence.proxy, through: cta_sync()}
    ptx: [fence.proxy.async, bar.sync]
  - step: Start the store, and commit it
    by: Thread 0
    note: Elements outside Y are dropped.
    lines:
      cuda: {text: tma_store, through: bulk_commit}
      tirx: {text: "T.ptx[STORE]", through: commit_group}
    ptx: [cp.async.bulk.tensor.2d.bulk_group, cp.async.bulk.commit_group]
  - memory: global
    holds:
      - {name: Y, shape: 100x72, type: float32, note: through a tensor map}

release:
  - fence: Wait until the store has read the tile
    guards: tile
    by: Thread 0
    note: Only then may the CTA exit.
    lines: {cuda: bulk_wait_read, tirx: wait_group.read}
    ptx: cp.async.bulk.wait_group.read

kind: timeline
title: The main loop of one tile, before and after
phases: [wait, load, multiply, store]
start: multiply
stop: store
unit: {name: slice, phase: multiply}
waits: [no multiply in flight]
traces:
  - name: Step 5, in lockstep
    run: gemm-warpgroups
    emitted: stamps
    tracks: [warpgroup 0, warpgroup 1]
    rename: {wait: no multiply in flight, load: no multiply in flight}
  - name: Step 6, specialised
    run: gemm-specialised
    emitted: stamps
    tracks: [producer, consumer 0, consumer 1]
    hide: producer
    rename: {wait: "wait for the next stage, with a multiply in flight"}
note: >-
  Block 0 of a 4096 × 4096 × 768 product. A multiply is in flight from when it is issued until its
  warpgroup has waited for it. At their peak rate, the tensor cores need 1,024 cycles for a slice.

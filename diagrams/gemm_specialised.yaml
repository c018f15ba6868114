kind: timeline
title: One tile of twelve slices, before and after
phases: [wait, load, multiply, store]
waits: [wait]
traces:
  - name: Step 5, in lockstep
    run: gemm-warpgroups
    emitted: stamps
    tracks: [warpgroup 0, warpgroup 1]
  - name: Step 6, specialised
    run: gemm-specialised
    emitted: stamps
    tracks: [producer, consumer 0, consumer 1]
note: Block 0 of a 4096 × 4096 × 768 product. "Load" is the time to issue the copies, not to complete them.

kind: timeline
title: One block's tiles, before and after
phases: [wait, load, multiply, store]
waits: [wait]
traces:
  - name: Step 6, one tile
    run: gemm-specialised
    emitted: stamps
    tracks: [producer, consumer 0, consumer 1]
  - name: Step 7, four tiles
    run: gemm-final
    emitted: stamps
    tracks: [producer, consumer 0, consumer 1]
note: Block 0 of a 4096 × 4096 × 768 product. Step 6 pays for the wait and the store at each tile's ends.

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
note: Block 0 of a 4096 × 4096 × 768 product. In step 7 the tensor cores go on working while a consumer stores a piece.

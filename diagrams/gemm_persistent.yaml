kind: timeline
title: What one block does in the same time, before and after
phases: [wait, load, main loop, store]
unit: {name: tile, phase: main loop, every: 12}
axis: shortest
traces:
  - name: Step 6
    run: gemm-specialised
    emitted: stamps
    tracks: [producer, consumer 0, consumer 1]
    hide: producer
    rename: &loop {wait: main loop}
  - name: Step 7
    run: gemm-final
    emitted: stamps
    tracks: [producer, consumer 0, consumer 1]
    hide: producer
    rename: *loop
note: >-
  Block 0 of a 4096 × 4096 × 768 product, drawn until step 6 has finished its one tile. In step 7 a
  consumer stores each tile in pieces, while its multiplies for the next tile are in flight.

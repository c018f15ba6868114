kind: timeline
title: Eight tiles of keys, before and after
phases: [wait, multiply, softmax, store]
waits: [wait]
traces:
  - name: Step 3
    run: attention-specialised
    emitted: stamps
    tracks: [consumer 0, consumer 1]
  - name: Step 4, in turns
    run: attention-final
    emitted: stamps
    tracks: [consumer 0, consumer 1]
note: Block 0, with 1024 tokens. The long wait at the start is for its first tiles. "Multiply" lasts from starting a product until it is done, so it includes any time in the queue behind the other consumer's. Where neither consumer multiplies, the tensor cores are idle.

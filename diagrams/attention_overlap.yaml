kind: timeline
title: One consumer multiplies while the other does softmax
phases: [wait, multiply, softmax, store]
waits: [wait]
start: multiply
stop: store
resource: {name: tensor cores, phase: multiply}
traces:
  - name: Step 3
    run: attention-specialised
    emitted: stamps
    tracks: [consumer 0, consumer 1]
  - name: Step 4, in turns
    run: attention-final
    emitted: stamps
    tracks: [consumer 0, consumer 1]
note: >-
  Block 0 works through eight tiles of keys. "Multiply" lasts from starting a product until the consumer
  sees it done, so the tensor cores are idle for at least the time that is marked.

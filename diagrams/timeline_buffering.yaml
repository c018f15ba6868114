kind: timeline
title: One buffer against two
run: probe-buffering
phases: [issue copy, wait, compute]
waits: [wait]
traces:
  - {name: Single-buffered, emitted: single}
  - {name: Double-buffered, emitted: double}
note: One block streams six tiles from device memory. A wait is for a copy, or at a barrier.

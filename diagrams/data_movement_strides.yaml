kind: chart
title: Useful bandwidth of a strided read
type: bars
metric: bytes
run: movement-strides
note: Counts only the floats that were wanted, once read and once written. The writes are always consecutive.
points:
  - {label: Every float, bench: stride 1}
  - {label: Every 2nd, bench: stride 2}
  - {label: Every 4th, bench: stride 4}
  - {label: Every 8th, bench: stride 8}
  - {label: Every 16th, bench: stride 16}
  - {label: Every 32nd, bench: stride 32}

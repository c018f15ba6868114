kind: chart
title: Transposing 8192 × 8192 floats
type: bars
metric: bytes
run: movement-variants
note: Counts the bytes read plus the bytes written.
points:
  - {label: No shared memory, bench: direct}
  - {label: Plain tile, bench: staged<plain>}
  - {label: Padded tile, bench: staged<padded>}
  - {label: Swizzled tile, bench: staged<swizzled>}
baseline: {label: Copy, bench: copy}

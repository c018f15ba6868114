kind: chart
title: Transposing 4096 × 4096 floats
type: bars
metric: bytes
run: movement-direct
note: Counts the bytes read plus the bytes written.
points:
  - {label: No shared memory, bench: direct}
  - {label: Plain tile, run: movement-staged(LAYOUT=plain), bench: staged}
  - {label: Padded tile, run: movement-staged(LAYOUT=padded), bench: staged}
  - {label: Swizzled tile, run: movement-staged(LAYOUT=swizzled), bench: staged}
baseline: {label: Copy, bench: copy}

kind: banks
title: TMA's swizzles, read back from shared memory
run: probe-tma-swizzle
shape: [16, 64]
element_bytes: 2
layouts:
  - {name: none, emitted: offsets_0}
  - padded
  - {name: 32 B, swizzle: 32, emitted: offsets_32}
  - {name: 64 B, swizzle: 64, emitted: offsets_64}
  - {name: 128 B, swizzle: 128, emitted: offsets_128}
accesses: [ldmatrix, row, column]
cycles: cycles
note: >-
  The 32 and 64-byte swizzles store this tile as four and as two strips, one box each. TMA cannot
  pad, so that layout is only for comparison.

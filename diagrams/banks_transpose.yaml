kind: banks
title: A transpose reads a column of floats
run: probe-transpose
shape: [32, 32]
element_bytes: 4
layouts:
  - none
  - {name: padded, pad: 4}
  - {name: XOR, formula: 128 * row + 4 * (col ^ row)}
accesses: [column, row]
cycles: cycles
note: Cycles are those for which one warp's access occupies shared memory, among 32 busy warps.

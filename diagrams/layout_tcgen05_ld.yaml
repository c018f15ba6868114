kind: layout
title: Who receives each word of `tcgen05.ld`
tiles:
  - name: "`.32x32b.x8`"
    shape: [32, 8]
    formula: {lane: row, reg: col}
  - name: "`.16x256b.x2`"
    shape: [16, 16]
    formula:
      lane: row % 8 * 4 + col % 8 // 2
      reg: col // 8 * 4 + row // 8 * 2 + col % 2
note: >-
  Rows are lanes of tensor memory, counted from the address given; columns are 32 bits wide. Warp w of
  a warpgroup can reach only rows 32 w to 32 w + 31.

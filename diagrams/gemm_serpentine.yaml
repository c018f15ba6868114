kind: layout
title: The order of a warp's 32 instructions
run: gemm-order
tiles:
  - name: Serpentine
    detail: each cell is 16 × 8 of C
    shape: [4, 8]
    axes: [m, n]
    emitted: {order: serpentine}
    formula:
      order: 4 * n + (3 - m if n % 2 else m)
    path: order
  - name: Raster
    detail: each cell is 16 × 8 of C
    shape: [4, 8]
    axes: [m, n]
    emitted: {order: raster}
    formula:
      order: 4 * n + m
    path: order
note: Cells in one row share an operand from A, and cells in one column an operand from B.

kind: layout
title: 64 threads divide a 24 × 32 tile
run: patterns-owners
note: An atom is four neighbouring elements. Each repeat covers eight rows, four for each warp.
tiles:
  - name: X
    detail: float32
    shape: [24, 32]
    emitted: {warp: warp, lane: lane, reg: reg}
    formula:
      warp: row // 4 % 2
      lane: row % 4 * 8 + col // 4
      reg: row // 8 * 4 + col % 4

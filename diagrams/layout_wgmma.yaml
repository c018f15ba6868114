kind: layout
title: The accumulator of `wgmma.m64n32k16`
run: probe-wgmma
tiles:
  - name: D
    detail: f32
    fragment: d
    shape: [64, 32]
    axes: [m, n]
    emitted: {warp: d_warp, lane: d_lane, reg: d_reg}
    formula:
      warp: m // 16
      lane: m % 8 * 4 + n % 8 // 2
      reg: n // 8 * 4 + m % 16 // 8 * 2 + n % 2
note: A wider N continues the pattern, with four more registers for every eight columns.

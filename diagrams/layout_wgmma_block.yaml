kind: layout
title: A 128 × 256 accumulator in two warpgroups
tiles:
  - name: D
    detail: f32
    shape: [128, 256]
    axes: [m, n]
    layout: S[(8,2,8,32,4,2):(1@warpid,2,4@laneid,4,1@laneid,1)]
note: Each warpgroup holds 64 rows, as one `wgmma.m64n256k16` leaves them, in 128 registers a thread.

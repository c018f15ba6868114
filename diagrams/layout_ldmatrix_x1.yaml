kind: layout
title: Who receives each element of `ldmatrix.x1`
run: probe-ldmatrix
tiles:
  - name: Tile
    detail: 16-bit elements
    shape: [8, 8]
    emitted: {lane: x1_lane, reg: x1_reg, half: x1_half}
    layout: "S[(8,4,2):(4@laneid,1@laneid,1)]"
    pack: 2
note: >-
  Lanes 0 to 7 give the addresses of the rows. All 32 lanes receive data.

kind: layout
title: Who receives each element of `ldmatrix.x4.trans`
run: probe-ldmatrix
tiles:
  - name: Tile
    detail: 16-bit elements
    shape: [16, 16]
    emitted: {lane: trans_lane, reg: trans_reg, half: trans_half}
    layout: "S[(2,4,2,2,8):(2,1@laneid,1,4,4@laneid)]"
    pack: 2
note: >-
  Each 8 × 8 matrix is dealt out by columns, and keeps its place. Lane i gives the address of row
  i % 16, column 8 × (i / 16).

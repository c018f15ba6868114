kind: layout
title: Who receives each element of `ldmatrix.x4`
run: probe-ldmatrix
tiles:
  - name: Tile
    detail: 16-bit elements
    shape: [16, 16]
    emitted: {lane: x4_lane, reg: x4_reg, half: x4_half}
    layout: "S[(2,8,2,4,2):(2,4@laneid,4,1@laneid,1)]"
    pack: 2
note: >-
  Lane i gives the address of row i % 16, column 8 × (i / 16). Other addresses would put the four
  matrices elsewhere.

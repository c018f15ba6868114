kind: layout
title: Who receives each element of `ldmatrix.x2`
run: probe-ldmatrix
tiles:
  - name: Tile
    detail: 16-bit elements
    shape: [16, 8]
    emitted: {lane: x2_lane, reg: x2_reg, half: x2_half}
    layout: "S[(2,8,4,2):(2,4@laneid,1@laneid,1)]"
    pack: 2
note: >-
  Lanes 0 to 15 give the addresses of the rows. Register j receives matrix j.

kind: access
title: Reading a column of the tile
run: movement-staged
lines: tile[at(x, y + i)]
space: shared
warp: 5

kind: access
title: One warp reads a column of the tile
lines: tile[lane][col]
space: shared
compare:
  - {label: Rows of 32 words, run: slow-staged}
  - {label: Rows of 33 words, run: slow-padded}

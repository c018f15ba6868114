kind: access
title: The stores that Triton makes
run: slow-triton
space: global
compare:
  - {launch: by rows, lines: "row, piece)"}
  - {launch: by tiles, lines: "row, tile)"}

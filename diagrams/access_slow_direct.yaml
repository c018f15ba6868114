kind: access
title: One warp reads a row, and writes a column
run: slow-direct
compare:
  - {label: The load, lines: "float value ="}
  - {label: The store, lines: "= value"}

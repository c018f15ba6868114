kind: access
title: Reading a column of the tile, in three layouts
run: movement-variants
lines: tile[at(x, y + i)]
space: shared
warp: 5
compare:
  - {label: "Plain, `32*row + col`", launch: staged<plain>}
  - {label: "Padded, `33*row + col`", launch: staged<padded>}
  - {label: "Swizzled, `32*row + (col ^ row)`", launch: staged<swizzled>}

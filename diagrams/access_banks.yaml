kind: access
title: Reading a column of the tile, in three layouts
run: movement-variants
lines: tile[at(x, y + i)]
space: shared
compare:
  - {label: Plain, launch: staged<plain>}
  - {label: Padded, launch: staged<padded>}
  - {label: Swizzled, launch: staged<swizzled>}

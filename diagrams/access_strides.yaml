kind: access
title: The sectors of a strided read
run: movement-strides
lines: r[i] = x[
compare:
  - {label: Every float, launch: stride 1}
  - {label: Every 2nd float, launch: stride 2}

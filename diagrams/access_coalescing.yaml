kind: access
title: Writing Y without shared memory, and with it
space: global
operation: store
compare:
  - {run: movement-direct, lines: "Y[col * n"}
  - {run: movement-staged(LAYOUT=padded), lines: "Y[(left"}

kind: access
title: Writing Y without shared memory, and with it
run: movement-variants
space: global
operation: store
compare:
  - {launch: direct, lines: "Y[col * n"}
  - {launch: staged<padded>, lines: "Y[(left"}

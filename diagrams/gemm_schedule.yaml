kind: layout
title: The four waves of a 4096 × 4096 result
run: gemm-schedule
tiles:
  - name: C
    detail: each cell is one cluster's 256 × 256
    shape: [16, 16]
    axes: [y, x]
    emitted: {wave: wave, cluster: cluster}
    formula:
      wave: (y // 8 * 128 + (15 - x if y >= 8 else x) * 8 + y % 8) // 64
      cluster: (y // 8 * 128 + (15 - x if y >= 8 else x) * 8 + y % 8) % 64
    label: cluster
    colour: wave
    owner: [wave, cluster]
note: The number is the cluster, of 64, that computes the cell. Cells of one colour are in flight together.

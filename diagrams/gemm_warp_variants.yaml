kind: chart
title: One choice changed at a time, at 4096³
type: bars
metric: flops
run: gemm-warp-tiles
points:
  - {label: Raster order, bench: raster order}
  - {label: Row-major accumulators, bench: row-major}
  - {label: 2 partitions of K, bench: 2 partitions of K}
  - {label: 2 partitions of N, bench: 2 partitions of N}
  - {label: m16n8k8, bench: m16n8k8}
  - {label: Scalar, bench: scalar}
versus: the default
note: The default is m16n8k16 in serpentine order, column-major, with no partitions.

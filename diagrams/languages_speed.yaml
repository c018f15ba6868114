kind: chart
title: Six short kernels, at 4096³
type: bars
metric: flops
points:
  - {label: CUDA C++, run: six-cuda, bench: 4096³}
  - {label: TIRx, run: six-tirx, bench: 4096³}
  - {label: CuTe DSL, run: six-cutedsl, bench: 4096³}
  - {label: Gluon, run: six-gluon, bench: 4096³}
  - {label: Triton, run: six-triton, bench: 4096³}
  - {label: cuTile, run: six-cutile, bench: 4096³}
versus: cuBLAS
note: >-
  The first three use mma.sync with one buffer, and Gluon uses wgmma with one buffer. The compilers
  of Triton and cuTile use wgmma and add a pipeline. Only CuTe DSL's kernel has its sizes compiled in.

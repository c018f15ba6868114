kind: dataflow
title: A softmax that never leaves the registers
kernel: [arithmetic-softmax, arithmetic-softmax-tirx]
scope: One warp for each row
threads: 32
equation: Y = exp(X - top) / total

flow:
  - memory: global
    holds:
      - {name: X, shape: n x 128, type: float32}
  - step: Load four neighbours a lane
    lines: {tirx: ld.global.v4, cuda: {text: float4 v, through: "float x[4]"}}
    ptx: ld.global.v4
  - memory: registers
    holds:
      - {name: x, shape: 4, type: float32, per: lane}
  - step: Find the row's maximum
    makes: top
    by: Each lane, then the warp
    note: Five shuffles leave it in every lane.
    lines: {tirx: [max.f32, warp_max], cuda: [float top, "top = fmaxf(top"]}
    ptx: [max.f32, shfl.sync.bfly]
  - step: Subtract it and exponentiate
    from: [x, top]
    by: Each lane
    lines: {tirx: [fma.rn.f32, ex2.approx], cuda: "e : x)"}
    ptx: [fma.rn.f32, ex2.approx]
  - memory: registers
    holds:
      - {name: x, shape: 4, type: float32, per: lane, note: Now the exponentials, color: d}
  - step: Find the row's sum
    makes: total
    by: Each lane, then the warp
    lines: {tirx: warp_sum, cuda: [float total, total +=]}
    ptx: [add.f32, shfl.sync.bfly]
  - step: Scale, round, pack and store
    from: [x, total]
    note: Two float16 results share a word.
    lines:
      tirx: {text: tile.ewise, through: y.view(2)}
      cuda: [float scale, reinterpret_cast]
    ptx: [cvt.rn.f16x2.f32, st.global]
  - memory: global
    holds:
      - {name: Y, shape: n x 128, type: float16}

kind: layout
title: The fragments of `mma.sync.m16n8k8`
run: probe-mma
product: true
tiles:
  - shape: [16, 8]
    detail: f16
    fragment: a
    emitted: {lane: k8_a_lane, reg: k8_a_reg, half: k8_a_half}
    layout: ((4,8),(2,2)):((32,1),(16,8))
    pack: 2
  - shape: [8, 8]
    detail: f16
    fragment: b
    emitted: {lane: k8_b_lane, reg: k8_b_reg, half: k8_b_half}
    layout: ((4,8),2):((2,8),1)
    pack: 2
  - shape: [16, 8]
    detail: f32
    fragment: d
    emitted: {lane: k8_d_lane, reg: k8_d_reg}
    layout: ((4,8),(2,2)):((32,1),(16,8))
note: The probe establishes which slots share an m, an n or a k. Hardware fixes their numbering only up
  to a permutation, since reordering k alike in A and B leaves D unchanged. These follow register order.

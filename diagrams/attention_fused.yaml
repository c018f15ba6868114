kind: dataflow
title: The scores never leave the registers
kernel: attention-fused
scope: One block, 128 queries
threads: 256
equation: Out = softmax(Q @ K.T / √128) @ V

flow:
  - memory: global
    holds:
      - {name: Q, shape: B x H x S x 128, type: bfloat16}
      - {name: K, shape: B x H x S x 128, type: bfloat16}
      - {name: V, shape: B x H x S x 128, type: bfloat16}
  - step: Load the queries, once
    from: Q
    to: q
    lines: q = tl.load(
  - loop: For each tile of 128 keys
    flow:
      - parallel:
          - {step: Load keys, from: K, to: k, lines: k = tl.load(, ptx: cp.async}
          - {step: Load values, from: V, to: v, lines: v = tl.load(, ptx: cp.async}
      - memory: shared
        note: Triton puts these here by itself.
        holds:
          - {name: q, shape: 128x128, type: bfloat16}
          - {name: k, shape: 128x128, type: bfloat16, per: stage}
          - {name: v, shape: 128x128, type: bfloat16, per: stage}
      - step: Multiply and mask
        from: [q, k]
        lines: {text: s = tl.dot(, through: s = tl.where(}
        ptx: wgmma.mma_async
      - memory: registers
        holds:
          - {name: s, shape: 128x128, type: float32}
      - step: Raise the shift, and weigh
        lines: {text: raised = tl.maximum(, through: "shift, total = raised"}
        ptx: ex2.approx
      - memory: registers
        holds:
          - {name: p, shape: 128x128, type: float32}
          - {name: factor, shape: 128, type: float32}
          - {name: total, shape: 128, type: float32}
      - step: Rescale, and add the weighted values
        from: [p, factor, v]
        lines: o = tl.dot(
        ptx: wgmma.mma_async
      - memory: registers
        holds:
          - {name: o, shape: 128x128, type: float32}
  - step: Divide and store
    from: [o, total]
    lines: tl.store(
    ptx: st.global
  - memory: global
    holds:
      - {name: Out, shape: B x H x S x 128, type: bfloat16}

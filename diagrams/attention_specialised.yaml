kind: dataflow
title: One product's result is the next one's operand
kernel: attention-specialised
scope: One block, 128 queries
threads: 384
equation: O = softmax(Q @ K.T / √128) @ V

flow:
  - memory: global
    holds:
      - {name: Q, shape: H x S x 128, type: bfloat16}
      - {name: K, shape: H x S x 128, type: bfloat16}
      - {name: V, shape: H x S x 128, type: bfloat16}
  - step: Fetch the queries, once
    by: The producer
    from: Q
    to: q
    lines: q.load(Q
    ptx: cp.async.bulk.tensor.3d
  - loop: For each tile of 128 keys
    flow:
      - parallel:
          - {step: Fetch keys, by: The producer, from: K, to: k, lines: "i % 2 ? V : K", ptx: cp.async.bulk.tensor.3d}
          - {step: Fetch values, by: The producer, from: V, to: v, lines: "i % 2 ? V : K", ptx: cp.async.bulk.tensor.3d}
      - memory: shared
        note: K and V take the ring's four stages in turn.
        holds:
          - {name: q, shape: 128x128, type: bfloat16}
          - {name: k, shape: 128x128, type: bfloat16, per: stage}
          - {name: v, shape: 128x128, type: bfloat16, per: stage}
      - barrier: The queries and the keys have arrived
        guards: [q, k]
        lines: [q_full.wait(0), start_scores(]
        ptx: mbarrier.try_wait.parity
      - step: Multiply, and release K
        by: Two consumers, 64 queries each
        from: [q, k]
        lines: {text: start_scores(, through: release_tile()}
        ptx: [wgmma.mma_async.m64n128k16, mbarrier.arrive]
      - memory: registers
        holds:
          - {name: s, shape: 64, type: float32, per: thread}
      - step: Online softmax
        note: It also rescales `o`, the sums of the earlier tiles.
        from: [s, o]
        lines: {text: mask(s, through: softmax.update(}
        ptx: [shfl.sync.bfly, ex2.approx, cvt.rn.bf16x2.f32]
      - memory: registers
        holds:
          - {name: p, shape: 64, type: bfloat16, per: thread}
          - {name: o, shape: 64, type: float32, per: thread, note: rescaled}
          - {name: total, shape: 2, type: float32, per: thread}
      - barrier: The values have arrived
        guards: v
        lines: start_values(
        ptx: mbarrier.try_wait.parity
      - step: Multiply from registers, and release V
        from: [p, o, v]
        lines: {text: start_values(, through: release_tile()}
        ptx: [wgmma.mma_async.m64n128k16, mbarrier.arrive]
      - memory: registers
        holds:
          - {name: o, shape: 64, type: float32, per: thread}
  - step: Divide, and store through shared memory
    by: Each warp, 16 rows
    from: [o, total]
    lines: softmax.store(
    ptx: [stmatrix, cp.async.bulk.tensor.3d]
  - memory: global
    holds:
      - {name: O, shape: H x S x 128, type: bfloat16}

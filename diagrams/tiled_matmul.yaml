kind: dataflow
title: A block shares each tile that it fetches
kernel: tiled-matmul
scope: One block of 16 × 16
threads: 256
equation: C = A @ B.T

flow:
  - memory: global
    holds:
      - {name: A, shape: M x K, type: float32}
      - {name: B, shape: N x K, type: float32}
  - loop: For each slice of 16 along K
    flow:
      - parallel:
          - step: Fetch a tile of A
            note: One element a thread; zero past an edge.
            lines: [{text: "mov.f32 a, 0.0", through: "ld.global.f32 a"}, "st.shared.f32 [a_put]"]
            ptx: [ld.global, st.shared]
          - step: Fetch a tile of B
            note: One element a thread; zero past an edge.
            lines: [{text: "mov.f32 b, 0.0", through: "ld.global.f32 b"}, "st.shared.f32 [b_put]"]
            ptx: [ld.global, st.shared]
      - memory: shared
        holds:
          - {name: a_tile, shape: 16x16, type: float32}
          - {name: b_tile, shape: 16x17, type: float32, note: One column is padding}
      - barrier: Both tiles are written
        guards: [a_tile, b_tile]
        by: All 256 threads
        lines: {text: bar.sync, after: "[b_put]"}
        ptx: bar.sync
      - step: Add 16 products
        by: Thread (x, y)
        note: Row `y` of `a_tile` times row `x` of `b_tile`.
        lines: {text: "[a_get+0]", through: "[a_get+60]"}
        ptx: [ld.shared, fma.rn.f32]
      - memory: registers
        holds:
          - {name: sum, shape: 1, type: float32, per: thread}
      - barrier: Both tiles are read
        guards: [a_tile, b_tile]
        by: All 256 threads
        note: Only now may the next slice overwrite them.
        lines: {text: bar.sync, after: "[a_get+60]"}
        ptx: bar.sync
  - step: Store, if inside C
    lines: st.global.f32
    ptx: st.global
  - memory: global
    holds:
      - {name: C, shape: M x N, type: float32}

kind: dataflow
title: Sixteen loaded values feed 64 multiply-adds
kernel: gemm-register-tiles
scope: One block, 128 × 128 of C
threads: 256
equation: C = A @ B.T

flow:
  - memory: global
    holds:
      - {name: A, shape: M x K, type: bfloat16}
      - {name: B, shape: N x K, type: bfloat16}
  - loop: For each slice of 16 along K
    flow:
      - parallel:
          - {step: Widen and transpose A, lines: ["uint4 next_a", "a[column + k][row]"], ptx: [ld.global, st.shared]}
          - {step: Widen and transpose B, lines: ["uint4 next_a", "b[column + k][row]"], ptx: [ld.global, st.shared]}
      - memory: shared
        holds:
          - {name: a, shape: 16x128, type: float32}
          - {name: b, shape: 16x128, type: float32}
      - barrier: The slices are complete
        guards: [a, b]
        lines: The slices are complete
        ptx: bar.sync
      - loop: For each k
        flow:
          - parallel:
              - {step: Load eight rows' values, lines: "x[i] = a[k]", ptx: ld.shared}
              - {step: Load eight columns' values, lines: "y[i] = b[k]", ptx: ld.shared}
          - memory: registers
            holds:
              - {name: x, shape: 8, type: float32, per: thread}
              - {name: y, shape: 8, type: float32, per: thread}
          - step: Add their outer product
            note: Each value is used eight times.
            lines: "+= x[i / 8]"
            ptx: fma.rn.f32
          - memory: registers
            holds:
              - {name: sums, shape: 8x8, type: float32, per: thread}
      - barrier: The slices may be overwritten
        guards: [a, b]
        lines: The slices may be overwritten
        ptx: bar.sync
  - step: Round and store
    lines: to.store(
    ptx: st.global
  - memory: global
    holds:
      - {name: C, shape: M x N, type: bfloat16}

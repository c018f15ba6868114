kind: dataflow
title: The scores pass through global memory six times
kernel: attention-plain
scope: Four kernels, for one head of S tokens
equation: Out = softmax(q @ k.T / √128) @ v

flow:
  - memory: global
    holds:
      - {name: q, shape: S x 128, type: bfloat16, argument: none}
      - {name: k, shape: S x 128, type: bfloat16, argument: none}
      - {name: v, shape: S x 128, type: bfloat16, argument: none}
  - step: Multiply
    from: [q, k]
    lines: scores = q @ k.mT
  - memory: global
    holds:
      - {name: scores, shape: S x S, type: bfloat16, argument: none}
  - step: Scale in place
    lines: scores *=
  - memory: global
    holds:
      - {name: scores, shape: S x S, type: bfloat16, argument: none}
  - step: Softmax of each row
    lines: scores.softmax(
  - memory: global
    holds:
      - {name: weights, shape: S x S, type: bfloat16, argument: none}
  - step: Multiply
    from: [weights, v]
    lines: return weights @ v
  - memory: global
    holds:
      - {name: Out, shape: S x 128, type: bfloat16, argument: none}
note: The causal mask adds one more pass over the scores.

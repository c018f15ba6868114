kind: chart
title: The last kernel against cuDNN
type: bars
run: attention-final
points:
  - {label: 4 × 4096, bench: ours 4096}
  - {label: "4 × 4096, causal", bench: ours 4096 causal}
  - {label: 1 × 16384, bench: ours 16384}
  - {label: "1 × 16384, causal", bench: ours 16384 causal}
versus: cuDNN
note: Sequences × tokens, with 16 heads of 128. With the mask, half of the operations are counted.

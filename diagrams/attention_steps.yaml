kind: chart
title: Four steps, for sequences of 4096 tokens
type: bars
points:
  - {label: 1. Plain PyTorch, run: attention-plain, bench: ours 4096}
  - {label: 2. Fused in Triton, run: attention-fused, bench: ours 4096}
  - {label: 3. Hopper in CUDA C++, run: attention-specialised, bench: ours 4096}
  - {label: 4. Softmax hidden, run: attention-final, bench: ours 4096}
versus: cuDNN
note: The forward pass in bfloat16, with no mask, for 4 sequences and 16 heads of 128.

kind: dataflow
title: The scores never leave the registers
kernel: attention-fused
scope: One block, 128 queries
equation: Out = softmax(Q @ K.T / √128) @ V

steps:
  - {lines: q = tl.load(, title: "Load the queries, once"}
  - {loop: For each start, title: For each tile of 128 keys, note: ""}
  - {lines: {text: s = tl.dot(, through: s = tl.where(}, merge: true, title: Multiply and mask}
  - lines: {text: raised = tl.maximum(, through: "shift, total = raised"}
    merge: true
    title: Raise the shift, and weigh
  - {lines: o = tl.dot(, title: "Rescale, and add the weighted values"}
  - {lines: tl.store(, title: Divide and store}

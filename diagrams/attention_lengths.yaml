kind: chart
title: Four steps and two libraries
run: attention-lengths
sweep: "{series} {x}"
x_label: Tokens in a sequence
note: The forward pass in bfloat16, with no mask. Each problem has 16 heads of 128, and 16384 tokens in all.

kind: layout
title: Where a slice of A lies before it is multiplied
kernel: six-triton
lines: a_slice = tl.load(

kind: banks
title: "`ldmatrix` on a slice of 64 bfloat16 columns"
shape: [16, 64]
element_bytes: 2
layouts: [swizzle128, padded, none]
accesses: [ldmatrix, row]

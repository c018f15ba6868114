kind: chart
title: Copy bandwidth by the width of a thread's load
type: bars
metric: bytes
run: vector-width
points:
  - {bench: char, label: "1 byte, `char`"}
  - {bench: short, label: "2 bytes, `short`"}
  - {bench: int, label: "4 bytes, `int`"}
  - {bench: int2, label: "8 bytes, `int2`"}
  - {bench: int4, label: "16 bytes, `int4`"}
baseline: {bench: device copy, label: the copy ceiling}
note: Each copies 1 GiB, one load and one store a thread. Bytes read and bytes written both count.

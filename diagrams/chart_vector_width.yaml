kind: chart
title: Copy bandwidth by the width of a thread's load
type: bars
metric: bytes
points:
  - {run: vector-width(TYPE=char), bench: kernel, label: "1 byte, `char`"}
  - {run: vector-width(TYPE=short), bench: kernel, label: "2 bytes, `short`"}
  - {run: vector-width(TYPE=int), bench: kernel, label: "4 bytes, `int`"}
  - {run: vector-width(TYPE=int2), bench: kernel, label: "8 bytes, `int2`"}
  - {run: vector-width(TYPE=int4), bench: kernel, label: "16 bytes, `int4`"}
versus: the driver's copy
note: Each copies 1 GiB, one load and one store a thread. Bytes read and bytes written both count.

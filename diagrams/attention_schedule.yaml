kind: layout
title: Twelve causal strips on four clusters
run: attention-schedule
tiles:
  - name: In order
    detail: the last cluster ends at 12
    shape: [4, 12]
    axes: [cluster, time]
    emitted: {size: in_order}
    owner: [size]
  - name: Longest first
    detail: all have ended at 8
    shape: [4, 12]
    axes: [cluster, time]
    emitted: {size: even}
    owner: [size]
note: Three heads of 1024 tokens. A cell is the time for 256 keys, and its number is the size of the strip that the cluster is working on, or 0 if it is idle. This is the host's plan, not a timing.

kind: dataflow
title: A Blackwell multiply accumulates in tensor memory
kernel: [blackwell-tile, blackwell-tile-tirx]
scope: One CTA
threads: 128
equation: Out = A @ B.T

setup:
  - {step: Allocate 64 columns of TMEM, by: Warp 0, ptx: tcgen05.alloc,
     lines: {cuda: tmem_allocate, tirx: tcgen05.alloc}}
  - {step: Initialise the barrier `done`, by: Thread 0, ptx: mbarrier.init,
     lines: {cuda: done.init, tirx: mbarrier.init}}

flow:
  - memory: global
    holds:
      - {name: A, shape: 128x64, type: float16}
      - {name: B, shape: 64x64, type: float16}
  - parallel:
      - {step: Copy A, by: All 128 threads, ptx: [ld.global, st.shared],
         lines: {cuda: "i < 128 * 64", tirx: "i in range(64)"}}
      - {step: Copy B, by: All 128 threads, ptx: [ld.global, st.shared],
         lines: {cuda: "i < 64 * 64", tirx: "i in range(32)"}}
  - memory: shared
    holds:
      - {name: a, shape: 128x64, type: float16, note: "copy of A, swizzled"}
      - {name: b, shape: 64x64, type: float16, note: "copy of B, swizzled"}
  - fence: Proxy fence, then a CTA barrier
    guards: [a, b]
    by: All 128 threads
    note: The tensor cores may now read `a` and `b`.
    lines: {cuda: [fence_proxy_async, publishes], tirx: [fence.proxy, publishes]}
    ptx: [fence.proxy.async, bar.sync]
  - loop: For each of four slices of K = 16
    flow:
      - step: Start a multiply
        by: Thread 0
        note: It reads shared memory directly.
        lines: {cuda: "for (int k = 0", tirx: {text: the repeat axes, through: accum=False}}
        ptx: "tcgen05.mma.cta_group::1.kind::f16"
  - memory: tensor
    note: The first slice overwrites the accumulator, and the other three add to it.
    holds:
      - {name: d, shape: 128x64, type: float32, note: one row a lane}
  - barrier: Wait for the multiplies
    guards: [d, a, b]
    by: Thread 0 commits to `done`. All 128 threads wait, then fence.
    lines:
      cuda: {text: tcgen05_commit, through: fence_after_sync}
      tirx: {text: tcgen05.commit, through: after_thread_sync}
    ptx: [tcgen05.commit, mbarrier.try_wait, "tcgen05.fence::after_thread_sync"]
  - step: Load from TMEM, and wait for the loads
    by: All four warps, 32 lanes each
    lines:
      cuda: {text: "float frag", through: tmem_wait_load}
      tirx: {text: "frag = T.alloc_local", through: "tcgen05.wait::ld"}
    ptx: [tcgen05.ld.32x32b.x16, "tcgen05.wait::ld"]
  - memory: registers
    note: 128 threads × 64 values make the 128 × 64 tile.
    holds:
      - {name: frag, shape: 64, type: float32, per: thread}
  - {step: Store one row, by: Each thread, ptx: st.global,
     lines: {cuda: "Out[64 * t", tirx: T.unroll(64)}}
  - memory: global
    holds:
      - {name: Out, shape: 128x64, type: float32}

release:
  - step: Release TMEM
    by: Warp 0, after a CTA barrier
    note: It gives up the right to allocate, and frees the 64 columns.
    lines:
      cuda: {text: fence_before_sync, through: tmem_free}
      tirx: {text: before_thread_sync, through: tcgen05.dealloc}
    ptx: [tcgen05.relinquish_alloc_permit, tcgen05.dealloc]

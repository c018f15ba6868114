kind: dataflow
title: A warpgroup multiplies two tiles in shared memory
kernel: wgmma-shared
scope: One warpgroup
threads: 128
equation: Out = A @ B.T

flow:
  - memory: global
    holds:
      - {name: A, shape: 64x64, type: float16}
      - {name: B, shape: 64x64, type: float16}
  - parallel:
      - {step: Copy A, by: All 128 threads, lines: "(a + to)", ptx: [ld.global, st.shared]}
      - {step: Copy B, by: All 128 threads, lines: "(b + to)", ptx: [ld.global, st.shared]}
  - memory: shared
    note: Rows of 128 bytes, with the 128-byte swizzle.
    holds:
      - {name: a, shape: 64x64, type: float16}
      - {name: b, shape: 64x64, type: float16}
  - fence: Proxy fence, then a CTA barrier
    guards: [a, b]
    by: All 128 threads
    note: The tensor cores may now read `a` and `b`.
    lines: {text: fence_proxy_async, through: __syncthreads()}
    ptx: [fence.proxy.async, bar.sync]
  - fence: Register fence
    guards: d
    by: All four warps
    note: The zeros in `d` come before the first multiply.
    lines: {text: "float d[32]", through: wgmma_fence}
    ptx: wgmma.fence
  - loop: For each of four slices of K = 16
    flow:
      - step: Start a multiply
        by: All four warps
        note: Two descriptors name the slices. Each starts 32 bytes after the last.
        lines: "for (int k = 0"
        ptx: wgmma.mma_async.m64n64k16.f32.f16.f16
  - fence: Commit, and wait for the group
    guards: [d, a, b]
    by: All four warps
    note: Until then `d` may not be touched, nor `a` and `b` overwritten.
    lines: {text: wgmma_commit, through: wgmma_wait}
    ptx: [wgmma.commit_group, wgmma.wait_group]
  - memory: registers
    note: Warp w holds rows 16 w to 16 w + 15.
    holds:
      - {name: d, shape: 32, type: float32, per: thread}
  - step: Store 32 results
    by: Each thread
    lines: "Out[64 *"
    ptx: st.global
  - memory: global
    holds:
      - {name: Out, shape: 64x64, type: float32}

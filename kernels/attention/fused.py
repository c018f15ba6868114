"""Step 2: one Triton kernel, whose scores never leave the registers."""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["length"])
def fused(Q, K, V, Out, length, CAUSAL: tl.constexpr, ROWS: tl.constexpr, KEYS: tl.constexpr):
    # One program computes ROWS queries of one head.
    first = tl.program_id(0) * ROWS
    rows = first + tl.arange(0, ROWS)[:, None]
    head = tl.program_id(1).to(tl.int64) * length * 128 + tl.arange(0, 128)[None, :]
    q = tl.load(Q + head + rows * 128, mask=rows < length, other=0.0)

    shift = tl.full([ROWS, 1], float("-inf"), tl.float32)
    total = tl.zeros([ROWS, 1], tl.float32)
    o = tl.zeros([ROWS, 128], tl.float32)
    end = tl.minimum(first + ROWS, length) if CAUSAL else length
    for start in range(0, end, KEYS):
        keys = start + tl.arange(0, KEYS)
        tile, inside = head + keys[:, None] * 128, keys[:, None] < length
        k = tl.load(K + tile, mask=inside, other=0.0)
        s = tl.dot(q, k.T) * (1.4426950408889634 / 128**0.5)  # The first factor is log2(e).
        visible = keys[None, :] <= rows if CAUSAL else keys[None, :] < length
        s = tl.where(visible, s, float("-inf"))

        raised = tl.maximum(shift, tl.max(s, 1, keep_dims=True))
        factor, p = tl.exp2(shift - raised), tl.exp2(s - raised)
        shift, total = raised, total * factor + tl.sum(p, 1, keep_dims=True)
        v = tl.load(V + tile, mask=inside, other=0.0)
        o = tl.dot(p.to(tl.bfloat16), v, o * factor)

    tl.store(Out + head + rows * 128, (o / total).to(tl.bfloat16), mask=rows < length)
